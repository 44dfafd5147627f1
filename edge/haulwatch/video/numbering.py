"""Which picture a label file's frame number means.

DIVE goes by time, so after a hole in a video its numbers run ahead of the count of pictures. It seeks to *ticks* of
the video's mean rate, and shows the picture that is up at each. Where the labels have a lower rate, it takes the next.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import TYPE_CHECKING

import numpy as np

from haulwatch.errors import HaulwatchError
from haulwatch.formats.viame import LabelFile, LabelledTrack

if TYPE_CHECKING:
    from haulwatch.video.frames import Frame

# A stated rate is often rounded: 30 or 29.97 for 30000/1001.
SAME_RATE = 0.005
# Timestamps are rounded too, often to a millisecond.
EARLY_S = 0.0006
# Times that are too rough to give the rate can still show that it is another than the video's.
OTHER_RATE = 1.4
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Numbering:
    """`rate` is in ticks a second. If it is None, a tick is a picture. A label's frame is `step` ticks."""

    rate: float | None
    step: float = 1.0

    @classmethod
    def of(cls, labels: LabelFile, video_fps: float) -> "Numbering":
        if labels.fps:
            step = video_fps / labels.fps
            return cls(video_fps) if abs(step - 1) < SAME_RATE else cls(max(video_fps, labels.fps), max(step, 1))
        if labels.rough_fps and not 1 / OTHER_RATE < labels.rough_fps / video_fps < OTHER_RATE:
            raise HaulwatchError(
                f"{labels.path}: by its times it has about {labels.rough_fps:.0f} frames a second, and its video has "
                f"{video_fps:.4g}. State the rate of its frame numbers in a first line, as `# metadata,fps: 5`"
            )
        return BY_PICTURE

    def ticks(self, numbers: np.ndarray) -> np.ndarray:
        return np.ceil(numbers * self.step - _ROUNDING).astype(int)

    def in_ticks(self, tracks: Iterable[LabelledTrack]) -> list[LabelledTrack]:
        return [replace(track, frames=self.ticks(track.frames)) for track in tracks]

    def covers(self, ticks: np.ndarray) -> np.ndarray:
        """Which of them the labeller saw. The others may hold fish with no box."""
        return self.ticks(np.floor(ticks / self.step + _ROUNDING)) == ticks

    def at_every_tick(self, rows: np.ndarray) -> np.ndarray:
        """Of a path whose rows begin with a picture's number and its time."""
        own = rows[:, 1] * self.rate if self.rate else rows[:, 0]
        ticks = np.arange(round(own[0]), round(own[-1]) + 1)
        return np.column_stack([ticks, *(np.interp(ticks, own, column) for column in rows.T[1:])])

    def joined(self, paths: Iterable[np.ndarray]) -> np.ndarray:
        """Those of one fish, with a row for each tick at which it was in sight."""
        rows = np.vstack([self.at_every_tick(each) for each in paths])
        return rows[np.unique(rows[:, 0], return_index=True)[1]]

    def with_ticks(self, frames: Iterable["Frame"]) -> Iterator[tuple["Frame", list[int]]]:
        """Each with the ticks at which the labeller saw it, if any."""
        for frame, following in pairwise(chain(frames, [None])):
            assert frame is not None
            first = self._first_tick(frame)
            ticks = np.arange(first, self._first_tick(following) if following and self.rate else first + 1)
            yield frame, ticks[self.covers(ticks)].tolist()

    def _first_tick(self, frame: "Frame") -> int:
        return math.ceil((frame.time_s - EARLY_S) * self.rate) if self.rate else frame.index

    def in_pictures(self, tracks: Iterable[LabelledTrack], frames: Iterable["Frame"]) -> list[LabelledTrack]:
        """`frames` are all of the video's. What lies past the last stays past it."""
        if self.rate is None:
            return list(tracks)
        numbers, firsts = np.array([(frame.index, self._first_tick(frame)) for frame in frames]).T
        moved = []
        for track in self.in_ticks(tracks):
            shown = numbers[(firsts.searchsorted(track.frames, "right") - 1).clip(0)]
            frames, rows = np.unique(shown + (track.frames - firsts[-1]).clip(0), return_index=True)
            moved.append(replace(track, frames=frames, boxes=track.boxes[rows]))
        return moved


BY_PICTURE = Numbering(None)
