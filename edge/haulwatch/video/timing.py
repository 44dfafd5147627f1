"""When each frame was taken, and doing something at a steady rate of that time."""

import math

import av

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


class FileClock:
    """Times a file's frames from its first, by their stamps where those run forwards, and else by its rate."""

    def __init__(self, fps: float) -> None:
        self.step_s = 1 / fps
        self.time_s = -self.step_s
        self._stamp_s: float | None = None

    def place(self, stamp_s: float | None) -> float:
        if stamp_s is not None and self._stamp_s is not None and stamp_s > self._stamp_s:
            self.time_s += stamp_s - self._stamp_s
        else:
            self.time_s += self.step_s
        self._stamp_s = stamp_s
        return self.time_s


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
