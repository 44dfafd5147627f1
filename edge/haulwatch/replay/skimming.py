"""Finding the footage that need not be decoded, by a look at its key frames and at a few pictures soon after them.

One look can miss a fish, as when an arm hides it, so even the briefest fish gets two. Fish also come in hauls, so one
that is seen protects those around it. Only what is far from any sign of a fish is skimmed.
"""

from bisect import bisect
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import pairwise

import av

from haulwatch.detection.background import RunningBackground, view_of
from haulwatch.detection.choice import choose_detector
from haulwatch.detection.detector import Detections, Detector
from haulwatch.detection.rescoring import RescoringDetector
from haulwatch.formats.config import Camera, Config, is_view_of
from haulwatch.inference.model import Model
from haulwatch.replay.ordering import Run
from haulwatch.replay.stretches import Stretch
from haulwatch.replay.survey import Survey
from haulwatch.trip.records import Video
from haulwatch.trip.spans import Spans
from haulwatch.video.batches import read_ahead
from haulwatch.video.chain import Chain, PictureTooLarge
from haulwatch.video.files import UnreadableVideo, VideoFile
from haulwatch.video.frames import Frame

# As shares of the detector's threshold, once the classifier has had its say, with what is decoded on either side.
FISH_SHARE, AROUND_A_FISH_S = 0.9, 60.0
GLIMPSE_SHARE, AROUND_A_GLIMPSE_S = 0.55, 4.0
# After a fish, key frames are passed over for this long, and are taken to show more fish.
UNHEEDED_S = 30.0
# So much of the files on either side of a stretch is looked through.
BEYOND_S = 30.0
# A file's ends show whether it goes on from another. Where one begins or ends inside another, both show more.
AT_AN_END_S, AT_AN_OVERLAP_S = 3.0, 10.0
# Where key frames are too few for two looks, another is this far into each group. A later one gains nothing.
SECOND_LOOK = 1 / 3
# Key frames are few, so it takes longer for the waves to even out in the background.
MEMORY_S = 16.0
Span = tuple[float, float]


def kept_comparable(stretches: Sequence[Stretch], runs: Sequence[Run], logged: Sequence[Video]) -> list[Stretch]:
    """Only decoded pictures can show that two files share footage. One with no time may share any of another's."""
    spans = [(run[0].configured_camera, run[0].unix_s, sum(each.seconds for each in run)) for run in runs]
    given = {(file.fingerprint.head, round(file.seconds)) for run in runs for file in run}
    spans += [(e.camera, e.unix_s, e.seconds) for e in logged if (e.head, round(e.seconds)) not in given]
    ends_s = sorted(start_s + each for _, start_s, seconds in spans if start_s is not None for each in (0, seconds))
    starts_s = {
        camera: [start_s for name, start_s, _ in spans if is_view_of(name, camera)]
        for camera in {run[0].configured_camera for run in runs}
    }
    unplaced = {camera for camera, some in starts_s.items() if len(some) > 1 and None in some}

    def in_full(stretch: Stretch) -> list[Span]:
        if stretch.files[0].configured_camera in unplaced:
            return [(0, stretch.seconds)]
        zero_s = stretch.files[0].unix_s or 0
        inside = ends_s[
            bisect(ends_s, zero_s - AT_AN_OVERLAP_S) : bisect(ends_s, zero_s + stretch.seconds + AT_AN_OVERLAP_S)
        ]
        return [(each - zero_s - AT_AN_OVERLAP_S, each - zero_s + AT_AN_OVERLAP_S) for each in inside]

    return [replace(each, in_full=in_full(each)) for each in stretches]


def checked_detector(model: Model, config: Config) -> Detector | None:
    """One whose every detection is at least a glimpse. None where no key frame could be gone by."""
    manifest, detector = model.bundle.manifest, choose_detector(model, config)
    if not detector.traits.knows_fish or detector.traits.every_frame or (no_fish := manifest.taxonomy.no_fish) is None:
        return None
    return RescoringDetector(detector, GLIMPSE_SHARE, model.classifier, manifest.classifier.crop, no_fish)


def groups_to_skim(stretch: Stretch, camera: Camera, model: Model, config: Config) -> list[set[int]]:
    """For each file, the timestamps of the key frames whose groups can be left out."""
    briefest_s = config.tracking.rules(model.bundle.manifest.tracking).briefest_s
    is_all_wanted = (0, stretch.seconds) in stretch.in_full or stretch.files[0].recording.track_file
    if is_all_wanted or not (briefest_s and (detector := checked_detector(model, config))):
        return [set() for _ in stretch.files]
    return _Skimmer(stretch, detector, camera, briefest_s).skim()


@dataclass
class Lookout:
    """Sees a few of one video's frames, each against those before it."""

    detector: Detector
    _background: RunningBackground | None = None

    def look_at(self, frame: Frame) -> Detections:
        if self._background is None:
            self._background = RunningBackground(self.detector.traits.size_for(frame), memory_s=MEMORY_S)
        earlier, thumbnail = self._background.picture, self._background.take_in(frame)
        view = view_of(frame, earlier if earlier.size else self._background.picture, thumbnail)
        return self.detector.detect([frame], [view])[0]


class _Skimmer:
    """Times are on the stretch's clock."""

    def __init__(self, stretch: Stretch, detector: Detector, camera: Camera, briefest_s: float) -> None:
        self._stretch, self._detector, self._camera, self._briefest_s = stretch, detector, camera, briefest_s
        self._wanted = list(stretch.in_full)
        self._next_look_s = -BEYOND_S

    def skim(self) -> list[set[int]]:
        stretch = self._stretch
        if stretch.before:
            self._look_through(stretch.before, -stretch.before.seconds)
        groups = [self._look_through(*each) for each in zip(stretch.files, stretch.offsets_s, strict=True)]
        if stretch.after:
            self._look_through(stretch.after, stretch.seconds)
        wanted = Spans(self._wanted)
        return [{stamp for stamp, span_s in each.items() if not wanted.touches(*span_s)} for each in groups]

    def _look_through(self, file: Survey, offset_s: float) -> dict[int, Span]:
        """Returns when each group begins and ends, of those that could be left out."""
        groups: dict[int, Span] = {}
        if file.is_restamped or file.is_unfinished or file.recording.closes_jumps or file.path.is_dir():
            return groups
        with suppress(UnreadableVideo, PictureTooLarge, av.FFmpegError), VideoFile(file.path) as video:
            lookout = Lookout(self._detector)
            with closing(read_ahead(self._looks(video, offset_s, groups))) as looks:
                for [frame] in looks:
                    if frame.time_s >= self._next_look_s:
                        self._heed(lookout.look_at(frame), frame.time_s)
            return groups
        return {}

    def _looks(self, video: VideoFile, offset_s: float, groups: dict[int, Span]) -> Iterator[list[Frame]]:
        """On another thread, so it may decode a few that turn out not to be needed."""
        chain, zero_s, due_s, end_s = Chain(self._camera, ""), None, offset_s, offset_s
        self._want(offset_s, AT_AN_END_S)
        for group, later in pairwise(video.groups()):
            zero_s = group.stamps_s[0] - offset_s if zero_s is None else zero_s
            start_s, end_s = round(group.stamps_s[0] - zero_s, 3), round(later.stamps_s[0] - zero_s, 3)
            if start_s > self._stretch.seconds + BEYOND_S:
                break
            if not (group.leads_to(later) and end_s - start_s <= self._briefest_s):
                self._wanted.append((start_s - AROUND_A_GLIMPSE_S, end_s + AROUND_A_GLIMPSE_S))
                continue
            groups[group.key.pts or 0] = start_s, end_s
            if end_s > due_s:
                due_s = start_s + self._briefest_s / 2
                if start_s >= self._next_look_s:
                    frames = video.looks_into(group, chain, start_s, SECOND_LOOK * (end_s - start_s) * (end_s > due_s))
                    if not frames or chain.health.is_in_doubt:
                        self._want(start_s, AROUND_A_GLIMPSE_S)
                    yield from ([each] for each in frames)
        self._want(end_s, AT_AN_END_S)

    def _heed(self, found: Detections, time_s: float) -> None:
        if (found.scores >= FISH_SHARE * self._detector.traits.threshold).any():
            self._next_look_s = time_s + UNHEEDED_S
            self._wanted.append((time_s - AROUND_A_FISH_S, self._next_look_s + AROUND_A_FISH_S))
        elif len(found.scores):
            self._want(time_s, AROUND_A_GLIMPSE_S)

    def _want(self, time_s: float, around_s: float) -> None:
        self._wanted.append((time_s - around_s, time_s + around_s))
