"""Doing something at a steady rate of stream time, whatever the frame rate."""

import math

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
