"""When each frame was taken, and doing something at a steady rate of that time."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import av
import numpy as np

# No fish that is in view for less than this is counted, so a glance this often misses none.
GLANCE_INTERVAL_S = 0.4
# Timestamps are rounded, and jitter.
EARLY_S = 0.02


class Pace:
    """An interval of 0 makes every frame due."""

    def __init__(self, interval_s: float) -> None:
        self._interval_s = interval_s
        self._due_s = -math.inf

    def is_due(self, time_s: float) -> bool:
        """Ask once for each frame, in order."""
        if self._interval_s and time_s < self._due_s - EARLY_S:
            return False
        behind = time_s - self._due_s >= self._interval_s
        self._due_s = (time_s if behind else self._due_s) + self._interval_s
        return True


# How far timestamps may run ahead of the time that has really passed, or behind it, before that is a jump.
MAX_LEAD_S, MAX_LAG_S = 0.5, 2.0
# Cameras' clocks drift, so each frame moves this share of the way towards the time of its arrival.
PULL = 0.01
SHORTEST_STEP_S = 0.001


# A longer step between a file's frames is a hole, unless it is filmed as slowly as that. Pictures are stored out of
# order, but never by as much as RESTART_S.
LONGEST_STEP_S, RESTART_S = 1.2, 2.0


def is_a_jump(step_s: Any, fps: float) -> Any:
    return step_s > max(LONGEST_STEP_S, 2.5 / fps)


class FileClock:
    """Times a file's frames from its start, by their stamps where those run forwards, and else by its rate.

    It `is_restamped` once it has left the stamps, as it does at a jump if it `closes_jumps`.
    """

    def __init__(self, fps: float, closes_jumps: bool = False) -> None:
        self.step_s = 1 / fps
        self.time_s = -self.step_s
        self.is_restamped = False
        self._closes_jumps = closes_jumps
        self._owed_s = 0.0
        self._stamp_s: float | None = None

    def begin(self, stamp_s: float) -> None:
        """The first picture in the file, which need not be one that can be decoded."""
        self._stamp_s = stamp_s - self.step_s

    def place(self, stamp_s: float | None, lost_s: float = 0) -> float:
        """`lost_s` is the length of the pictures since the last that could not be decoded, for where stamps fail."""
        step_s = 0 if stamp_s is None or self._stamp_s is None else stamp_s - self._stamp_s
        if step_s < -RESTART_S or (self._closes_jumps and is_a_jump(step_s, 1 / self.step_s)):
            self.is_restamped, step_s = True, 0
        # The last pictures from before a loss come out of the decoder after it.
        self._owed_s = max(self._owed_s + lost_s - max(step_s - self.step_s, 0), 0)
        if step_s <= 0:
            self.time_s, self._owed_s = self.time_s + self._owed_s, 0
        self.time_s += step_s if step_s > 0 else self.step_s
        # After a stamp that is a little early, the next must not be credited with making that up.
        self._stamp_s = self._stamp_s + self.step_s if step_s < 0 and self._stamp_s is not None else stamp_s
        return self.time_s


class Length(NamedTuple):
    """`jumped_s` of its `seconds` lie in jumps. It `is_restamped` if its stamps start again, or are missing."""

    seconds: float
    jumped_s: float
    is_restamped: bool


def measure(stamps_s: Sequence[float], frames: int, fps: float) -> Length:
    """What a `FileClock` will make of a file, from its packets' stamps."""
    if not len(stamps_s):
        return Length(frames / fps, 0, True)
    parts = np.split(np.array(stamps_s), np.flatnonzero(np.diff(stamps_s) < -RESTART_S) + 1)
    steps_s = np.concatenate([np.diff(np.sort(part)) for part in parts])
    jumps_s = steps_s[is_a_jump(steps_s, fps)] - 1 / fps
    return Length(float(steps_s.sum() + len(parts) / fps), float(jumps_s.sum()), len(parts) > 1)


def stamp_of(image: av.VideoFrame) -> float | None:
    return None if image.pts is None else image.time


class CameraClock:
    """Keeps the camera's spacing between frames, on the monotonic clock, and never goes backwards."""

    def __init__(self) -> None:
        self._stamp_s: float | None = None
        self._time_s: float | None = None

    def place(self, stamp_s: float | None, arrived_s: float) -> float:
        time_s = arrived_s
        if self._time_s is not None:
            if stamp_s is not None and self._stamp_s is not None and stamp_s > self._stamp_s:
                spaced_s = self._time_s + stamp_s - self._stamp_s
                if arrived_s - MAX_LAG_S <= spaced_s <= arrived_s + MAX_LEAD_S:
                    time_s = spaced_s + PULL * (arrived_s - spaced_s)
            time_s = max(time_s, self._time_s + SHORTEST_STEP_S)
        self._stamp_s, self._time_s = stamp_s, time_s
        return time_s
