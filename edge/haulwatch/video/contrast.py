"""Giving back the contrast that fog or failing lights have taken, without which neither net knows a fish."""

from dataclasses import dataclass

import cv2
import numpy as np

# In levels, from a picture's darkest to its brightest. Clear pictures of a rail have more, by day and by night.
LEAST_RANGE, MOST_GAIN = 90, 4
IGNORED_SHARE = 0.01


@dataclass(frozen=True)
class Levels:
    """A picture's darkest level, and how far above that its brightest is."""

    darkest: float
    reach: float

    @classmethod
    def of(cls, picture: np.ndarray) -> "Levels":
        at_most = np.bincount(picture.ravel(), minlength=256).cumsum()
        darkest, brightest = at_most.searchsorted(np.array([IGNORED_SHARE, 1 - IGNORED_SHARE]) * picture.size).tolist()
        return cls(darkest, max(brightest - darkest, 1))

    @property
    def is_faint(self) -> bool:
        return self.reach < LEAST_RANGE

    @property
    def restored(self) -> "Levels":
        gain = min(LEAST_RANGE / self.reach, MOST_GAIN)
        return Levels(self.darkest / gain, self.reach * gain)

    def moved(self, pixels: np.ndarray, to: "Levels") -> np.ndarray:
        """`pixels` are from a picture of these levels."""
        table = (np.arange(256) - self.darkest) * to.reach / self.reach + to.darkest
        return cv2.LUT(np.ascontiguousarray(pixels), table.clip(0, 255).astype(np.uint8))
