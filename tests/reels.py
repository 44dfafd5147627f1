"""Reels of real video, read as a reviewer's tools would, or made without waiting for a camera."""

from contextlib import closing

import av

from haulwatch.trip.reading import read_log
from haulwatch.trip.records import Deletion, Reel, StoredFile
from haulwatch.trip.reels import begin_reel, close_reel, extend_reel, log_closed_reels
from haulwatch.trip.writing import TripWriter


def kept_reels(trip, **equal):
    """Each with its file."""
    with read_log(trip) as log:
        reels = [each for each in log.find(Reel, **equal) if not log.last(Deletion, file=each.file)]
        return [(reel, trip / log.last(StoredFile, id=reel.file, kind="footage", fish=0).path) for reel in reels]


def picture_times(trip, camera):
    """When each of its pictures was seen, by its reels alone."""
    times_s = []
    for reel, path in kept_reels(trip, camera=camera):
        with av.open(str(path)) as container:
            pictures = [(image.time, image.key_frame, image.is_corrupt) for image in container.decode(video=0)]
        assert pictures[0][1]
        assert not any(is_corrupt for *_, is_corrupt in pictures)
        times_s += [reel.start_s + time_s - pictures[0][0] for time_s, *_ in pictures]
        assert 0 < reel.end_s - times_s[-1] < 0.3
    return times_s


def spool(trip, content, start_s, boot_id="a boot", camera="rail"):
    """As a daemon leaves one that it is writing."""
    extend_reel(reel := begin_reel(trip, camera, boot_id, start_s), content)
    return reel


def add_reels(trip, content, starts_s, **whose):
    for start_s in starts_s:
        close_reel(spool(trip, content, start_s, **whose), may_be_torn=False)
    with closing(TripWriter(trip)) as writer:
        log_closed_reels(writer)
