"""Noticing a picture that arrives but shows nothing of the rail."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np

from haulwatch.formats.config import Polygon
from haulwatch.formats.terms import Cause
from haulwatch.video.blur import is_blurred
from haulwatch.video.frames import Frame, Unwatched
from haulwatch.video.timing import GLANCE_INTERVAL_S, Pace

# A wave over the lens, or a moment of stillness, is not yet a fault.
FAULT_AFTER_S = 3.0
# Something sharp that passes beside the mist has not wiped it off.
CLEAR_AFTER_S = 5.0
# With frames farther apart than this, a fish can pass in too few to be followed.
LONGEST_STEP_S = 0.28
SIZE = (160, 90)
# In grey levels. The brightest and darkest few pixels are ignored, as cameras print the time on the picture.
BLACK_BELOW, FLAT_BELOW, NOISE = 20, 10, 4
IGNORED_SHARE, MAX_CHANGED_SHARE = 0.03, 0.002


def fault_in(grey: np.ndarray, earlier: np.ndarray | None) -> Cause | None:
    at_most = cv2.calcHist([grey], [0], None, [256], [0, 256]).cumsum()
    darkest, brightest = at_most.searchsorted([IGNORED_SHARE * grey.size, (1 - IGNORED_SHARE) * grey.size])
    if brightest < BLACK_BELOW:
        return Cause.BLACK
    if brightest - darkest < FLAT_BELOW:
        return Cause.BLOCKED
    if earlier is not None and np.count_nonzero(cv2.absdiff(grey, earlier) > NOISE) <= MAX_CHANGED_SHARE * grey.size:
        return Cause.FROZEN
    return None


class PictureHealth:
    """`fault` is what is wrong now, and `on_gap` hears of it once it is over."""

    def __init__(self, on_gap: Callable[[Unwatched], None], deck: Polygon | None = None) -> None:
        self.fault: Unwatched | None = None
        self._on_gap, self._deck = on_gap, deck
        self._suspected: Unwatched | None = None
        self._earlier: np.ndarray | None = None
        self._blurred_s = 0.0
        self._pace = Pace(GLANCE_INTERVAL_S)
        self._times_s: deque[float] = deque(maxlen=4)

    @property
    def is_in_doubt(self) -> bool:
        """Of the last picture alone."""
        return self._suspected is not None

    def see(self, frame: Frame) -> None:
        self._times_s.append(frame.time_s)
        # These are the frames that the detector glances at, so each is shrunk only once.
        if not self._pace.is_due(frame.time_s):
            return
        grey = frame.grey(*SIZE)
        steps_s = sorted(later_s - earlier_s for earlier_s, later_s in pairwise(self._times_s))
        is_slow = bool(steps_s) and steps_s[(len(steps_s) - 1) // 2] > LONGEST_STEP_S
        cause = fault_in(grey, self._earlier) or self._blur_in(grey, frame.time_s) or (Cause.SLOW if is_slow else None)
        if cause != (self._suspected and self._suspected.cause):
            # Stillness is seen one check late. An outage before that check is no part of it.
            start_s = frame.time_s - GLANCE_INTERVAL_S * (cause == Cause.FROZEN)
            start_s = self._times_s[-2] if cause == Cause.SLOW else start_s
            self._suspected = Unwatched(cause, start_s) if cause else None
        # Comparing with the start of the stillness lets a slow change add up.
        if cause != Cause.FROZEN:
            self._earlier = grey
        self._settle(frame.time_s)

    def _blur_in(self, grey: np.ndarray, time_s: float) -> Cause | None:
        if is_blurred(grey, self._deck):
            self._blurred_s = time_s
            return Cause.BLURRED
        is_clearing = self.fault and self.fault.cause == Cause.BLURRED and time_s - self._blurred_s < CLEAR_AFTER_S
        return Cause.BLURRED if is_clearing else None

    def begin_again(self) -> None:
        """The time since the last frame says nothing of the camera's rate."""
        self._times_s.clear()

    def end(self, time_s: float) -> None:
        """The pictures stop here."""
        self._settle(time_s)
        self._suspected = self._earlier = None
        self.begin_again()
        self._settle(time_s)

    def _settle(self, time_s: float) -> None:
        suspected = self._suspected
        if suspected != self.fault and (suspected is None or time_s - suspected.start_s >= FAULT_AFTER_S):
            if self.fault:
                self._on_gap(replace(self.fault, end_s=suspected.start_s if suspected else time_s))
            self.fault = suspected


# As a standard deviation, in levels. Compression leaves less than this in a picture that had no colour.
GREY_SPREAD = 0.8


def is_grey(frame: Frame) -> bool:
    """Whether all its colours are shades of one, as in infrared, which some cameras tint."""
    spreads = np.linalg.eigvalsh(np.cov(frame.thumbnail(32, 18).reshape(-1, 3).T))
    return bool(spreads[1] < GREY_SPREAD**2)
