"""The trip's video as pictures, which any browser can show and in which the private areas can be masked."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import takewhile
from pathlib import Path

import numpy as np

from haulwatch.errors import HaulwatchError
from haulwatch.replay.finding import find_footage
from haulwatch.replay.recordings import Recording
from haulwatch.replay.survey import survey
from haulwatch.system.disk import storable
from haulwatch.trip.clock import TripClock
from haulwatch.trip.footage import current_videos
from haulwatch.trip.log import Log
from haulwatch.trip.media import clip_cameras
from haulwatch.trip.privacy import Privacy
from haulwatch.trip.records import Deletion, Reel, StoredFile, Video
from haulwatch.trip.spans import Spans
from haulwatch.video.files import UnreadableVideo, VideoFile
from haulwatch.video.frames import Frame
from haulwatch.video.pictures import blank
from haulwatch.video.seeking import frames_from

MAX_WIDTH_PX = 1280
# One reel follows another by a frame.
JOIN_S = 0.5


@dataclass(frozen=True)
class Shot:
    """`pixels` are RGB, masked, and may be smaller than the `size` that was counted."""

    time_s: float
    pixels: np.ndarray
    size: tuple[int, int]


@dataclass(frozen=True)
class Film:
    """A replayed `video`, or else the daemon's reel at `path` in the trip. Times in two eras do not compare."""

    camera: str
    start_s: float
    end_s: float
    era: int
    video: Video | None = None
    path: str = ""

    @property
    def source(self) -> str:
        return self.video.source if self.video else self.path


def inside(trip: Path, path: str) -> Path:
    """A trip comes from a vessel, so neither its log nor its links may lead out of it."""
    if not (found := (trip / path).resolve()).is_relative_to(trip.resolve()) or not found.is_file():
        raise HaulwatchError(f"{path} is not in the trip")
    return found


class VideoFinder:
    """Finds each replayed video where it was, or else under `folders`, and knows it by its content. For any thread."""

    def __init__(self, folders: Sequence[Path]) -> None:
        for folder in (each for each in folders if not each.exists()):
            raise HaulwatchError(f"{folder}: no such file or folder")
        self._others = [each.path for each in find_footage(folders).recordings] if folders else []
        self._surveyed, self._surveying = cache(survey), threading.Lock()

    def find(self, video: Video) -> Recording:
        """It `closes_jumps` if its own timestamps are not what it was counted by."""
        was = Path(video.path)
        for path in (was, *sorted(self._others, key=lambda each: storable(each.name) != was.name)):
            with suppress(UnreadableVideo, OSError), self._surveying:
                found = self._surveyed(Recording(path, video.fps), video.camera)
                if found.fingerprint.marks == video.fingerprint:
                    is_by_count = found.is_restamped or abs(found.seconds - video.seconds) > 1
                    return replace(found.recording, closes_jumps=is_by_count)
        state = "has changed since it was counted" if was.exists() else f"is no longer at {was}"
        raise HaulwatchError(f"{video.source} {state}. Give its folder with --footage")


class Footage:
    """As the log stood. After that it needs no log, and is for any thread. Times are on the trip's clock."""

    def __init__(self, trip: Path, log: Log, clock: TripClock, finder: VideoFinder) -> None:
        self._trip, self._finder = trip, finder
        self.films = [
            Film(
                each.camera,
                start_s := clock.at(each.id, 0).seconds,
                start_s + each.seconds,
                clock.at(each.id, 0).era,
                each,
            )
            for each in current_videos(log)
        ]
        deleted = {each.file for each in log.find(Deletion, kind="footage")}
        paths = {each.id: each.path for each in log.find(StoredFile, kind="footage") if each.id not in deleted}
        for reel in log.find(Reel):
            if reel.file in paths and (trip / paths[reel.file]).exists():
                start_s, end_s = (clock.at(reel.boot_id, each).seconds for each in (reel.start_s, reel.end_s))
                self.films.append(
                    Film(reel.camera, start_s, end_s, clock.at(reel.boot_id, 0).era, path=paths[reel.file])
                )
        self.films.sort(key=lambda each: each.start_s)
        self._privacy, self._clip_cameras = Privacy(log), clip_cameras(log)

    def spans(self, camera: str) -> Spans:
        """A trip's first reel may have begun before it."""
        return Spans(((max(each.start_s, 0), each.end_s) for each in self.films if each.camera == camera), JOIN_S)

    def require(self, camera: str, first_s: float, last_s: float) -> None:
        for film in self.showing(camera, first_s, last_s):
            if film.video:
                self._finder.find(film.video)

    def shots(self, camera: str, first_s: float, last_s: float, step_s: float) -> Iterator[Shot]:
        """The first picture in each step."""
        for film in self.showing(camera, first_s, last_s):
            span_s = max(first_s - film.start_s, 0), last_s - film.start_s
            for frame in frames_between(self.recording_of(film), *span_s, step_s):
                yield self._shot(frame, camera, film.start_s)
                first_s = film.start_s + frame.time_s + step_s / 2

    def shots_of_a_clip(self, path: str, first_s: float, last_s: float, step_s: float) -> Iterator[Shot]:
        """On the clip's own clock."""
        camera = self._clip_cameras.get(path, "")
        return (self._shot(each, camera, 0) for each in frames_between(self._stored(path), first_s, last_s, step_s))

    def recording_of(self, film: Film) -> Recording:
        return self._finder.find(film.video) if film.video else self._stored(film.path)

    def _stored(self, path: str) -> Recording:
        return Recording(inside(self._trip, path))

    def showing(self, camera: str, first_s: float, last_s: float) -> list[Film]:
        return [each for each in self.films if each.camera == camera and each.start_s < last_s and each.end_s > first_s]

    def _shot(self, frame: Frame, camera: str, zero_s: float) -> Shot:
        scale = min(MAX_WIDTH_PX / frame.size[0], 1)
        width, height = (max(round(side * scale), 1) for side in frame.size)
        pixels = np.array(frame.thumbnail(width, height), order="C")
        blank(pixels, self._privacy.areas(camera))
        return Shot(round(zero_s + frame.time_s, 3), pixels, frame.size)


def frames_between(recording: Recording, first_s: float, last_s: float, step_s: float) -> Iterator[Frame]:
    with recording.open() as file:
        frames = (
            frames_from(file, first_s, step_s, file.fps if file.is_raw or recording.closes_jumps else None)
            if isinstance(file, VideoFile)
            else file.frames_from(first_s, step_s)
        )
        yield from takewhile(lambda frame: frame.time_s < last_s, frames)
