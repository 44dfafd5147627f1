"""One stretch of footage through the pipeline. Nothing here touches the trip, so it can run anywhere."""

import gc
from bisect import bisect_right
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np

from haulwatch.counting.paths import every_frame, rows_of, shifted
from haulwatch.detection import foreground
from haulwatch.detection.background import clip_median
from haulwatch.formats.config import Config
from haulwatch.inference.model import Model
from haulwatch.pipeline import Fish, Pipeline
from haulwatch.replay.stretches import MAX_RUN_ON_S, Stretch
from haulwatch.replay.survey import Survey
from haulwatch.system.process import Stopwatch, release_freed_memory
from haulwatch.tracking.given import GivenTracks
from haulwatch.trip.videos import MAX_JOIN_S
from haulwatch.video.batches import in_batches, read_ahead
from haulwatch.video.files import Damage, UnreadableVideo
from haulwatch.video.frames import Batch, Break, Frame


@dataclass(frozen=True)
class Caught:
    """A fish first seen in the stretch's file number `file`.

    `path` is on the stretch's clock. `parts` has its path in that file and each later one, in their own numbering.
    """

    fish: Fish
    file: int
    path: np.ndarray
    parts: list[np.ndarray]


@dataclass(frozen=True)
class Ending:
    """`damage` has an entry for each file. `unseen_tracks` counts ready-made tracks that lay past the footage."""

    frames: int
    damage: list[list[Damage]]
    unseen_tracks: int


def play(
    stretch: Stretch, model: Model, config: Config, stopwatch: Stopwatch, on_frame: Callable[[Frame], None]
) -> Iterator[Caught | Ending]:
    """Each fish that begins in the stretch, and then its ending."""
    reel, tracked_s, frames = _Reel(stretch, config.detection.method == "selective_search"), 0.0, 0

    def count(frame: Frame) -> None:
        nonlocal tracked_s, frames
        tracked_s = frame.time_s
        if reel.file_of(frame.index) < len(stretch.files):
            frames += 1
            on_frame(frame)

    def is_needed(_: Batch) -> bool:
        since_s = pipeline.undecided_since_s
        return not stretch.run_on or tracked_s < stretch.seconds or (since_s is not None and since_s < stretch.seconds)

    tracks = stretch.files[0].recording.given_tracks()
    given = None if tracks is None else GivenTracks(tracks)
    pipeline = Pipeline(model, config, stopwatch, count, given)
    with (
        closing(reel.events()) as events,
        closing(read_ahead(in_batches(events, stopwatch))) as batches,
    ):
        for fish in pipeline.watch(takewhile(is_needed, batches)):
            if reel.file_of(fish.path[0].frame) < len(stretch.files):
                yield reel.placed(fish)
    release_freed_memory()
    yield Ending(frames, reel.damage[: len(stretch.files)], len(given.unseen) if given else 0)


class _Reel:
    """The stretch's files as one stream, with frame numbers and times that run on."""

    def __init__(self, stretch: Stretch, with_medians: bool) -> None:
        self.damage: list[list[Damage]] = []
        self._stretch, self._with_medians = stretch, with_medians
        self._first_frames: list[int] = []

    def events(self) -> Generator[Frame | Break, None, None]:
        index, time_s, size = -1, 0.0, None
        for file, offset_s in zip(self._stretch.files + self._stretch.run_on, self._stretch.offsets_s, strict=True):
            if offset_s + file.repeated_s - time_s > MAX_JOIN_S:
                yield Break(file.settings)
            # A closed decoder holds its pictures in a reference cycle, too small in Python's eyes to hurry for.
            gc.collect()
            self._first_frames.append(first := index + 1)
            for frame in self._frames_of(file):
                # Boxes are kept in the pixels of a track's first frame, and each file's must be in its own.
                if frame.index == 0 and size not in (None, frame.size):
                    yield Break(file.settings)
                index, size = first + frame.index, frame.size
                if frame.time_s >= file.repeated_s - 0.5 / file.fps:
                    time_s = max(time_s, offset_s + frame.time_s)
                    if self._stretch.run_on and time_s > self._stretch.seconds + MAX_RUN_ON_S:
                        return
                    yield replace(frame, index=index, time_s=time_s) if first else frame

    def _frames_of(self, file: Survey) -> Iterator[Frame]:
        self.damage.append([])
        try:
            median = None
            if self._with_medians:
                with file.recording.open() as footage:
                    median = clip_median(footage.frames(), foreground.SIZE)
            with file.recording.open() as footage:
                self.damage[-1] = footage.damage
                for frame in footage.frames(file.settings):
                    yield frame if median is None else replace(frame, background=median)
        except UnreadableVideo:
            self.damage[-1] = [Damage(0, file.seconds)]

    def file_of(self, frame: int) -> int:
        return bisect_right(self._first_frames, frame) - 1

    def placed(self, fish: Fish) -> Caught:
        path = rows_of(fish.path)
        first, last = self.file_of(fish.path[0].frame), self.file_of(fish.path[-1].frame)
        rows = path if first == last else every_frame(path)
        parts = np.split(rows, rows[:, 0].searchsorted(self._first_frames[first + 1 : last + 1]))
        offsets_s = self._stretch.offsets_s
        own = [shifted(part, -self._first_frames[n], -offsets_s[n]) for n, part in enumerate(parts, first)]
        return Caught(fish, first, path, own)
