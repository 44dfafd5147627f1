"""Noticing a picture that arrives but shows nothing of the rail."""

from dataclasses import dataclass

import cv2
import numpy as np

from haulwatch.video.frames import Frame

CHECK_INTERVAL_S = 0.5
# A wave over the lens, or a moment of stillness, is not yet a fault.
FAULT_AFTER_S = 3.0
FROZEN = "picture frozen"
SIZE = (160, 90)
# In grey levels. The brightest and darkest few pixels are ignored, as cameras print the time on the picture.
BLACK_BELOW, FLAT_BELOW, NOISE = 20, 10, 4
MAX_CHANGED_SHARE = 0.002


@dataclass(frozen=True)
class PictureFault:
    cause: str
    since_s: float


def fault_in(grey: np.ndarray, earlier: np.ndarray | None) -> str | None:
    darkest, brightest = np.percentile(grey, (3, 97))
    if brightest < BLACK_BELOW:
        return "picture black"
    if brightest - darkest < FLAT_BELOW:
        return "picture blocked"
    if earlier is not None and (cv2.absdiff(grey, earlier) > NOISE).mean() <= MAX_CHANGED_SHARE:
        return FROZEN
    return None


class PictureCheck:
    def __init__(self) -> None:
        self.fault: PictureFault | None = None
        self._suspected: PictureFault | None = None
        self._earlier: np.ndarray | None = None
        self._checked_s = -np.inf

    def see(self, frame: Frame) -> None:
        if frame.time_s - self._checked_s < CHECK_INTERVAL_S:
            return
        grey = cv2.cvtColor(frame.thumbnail(*SIZE), cv2.COLOR_RGB2GRAY)
        cause = fault_in(grey, self._earlier)
        if cause != (self._suspected and self._suspected.cause):
            # Stillness is seen one check late. An outage before that check is no part of it.
            since_s = frame.time_s - CHECK_INTERVAL_S * (cause == FROZEN)
            self._suspected = PictureFault(cause, since_s) if cause else None
        # Comparing with the start of the stillness lets a slow change add up.
        if cause != FROZEN:
            self._earlier = grey
        self._checked_s = frame.time_s
        if self._suspected is None or frame.time_s - self._suspected.since_s >= FAULT_AFTER_S:
            self.fault = self._suspected
