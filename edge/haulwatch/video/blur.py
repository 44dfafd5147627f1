"""Noticing salt, mist or lost focus.

Sharpness is how many times less steep a picture's steepest edges become when it is blurred once more. That is 2 to 4
at a rail, whatever the light. Edges that were soft already lose less.
"""

from functools import lru_cache

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from haulwatch.formats.config import Polygon

RE_BLUR_PX, STEEPEST_SHARE = 1.5, 0.03
# The sea and sky may be soft by nature. The deck's edge is hard, and every fish that is kept comes over it.
LEAST_SHARPNESS, LEAST_AT_THE_EDGE = 1.7, 1.75
# The edge is judged in squares of this side, in a picture of 160 x 90. A drop of spray is too small to fill one.
SQUARE_PX = 28
# In grey levels from one pixel to the next. A square with less has no edge to judge by.
LEAST_SLOPE = 10


def _steepest(slopes: np.ndarray) -> np.ndarray:
    """Of each of (..., height, width) pictures."""
    rows = slopes.reshape(*slopes.shape[:-2], slopes.shape[-2] * slopes.shape[-1])
    rank = round((1 - STEEPEST_SHARE) * rows.shape[-1])
    return np.partition(rows, rank)[..., rank]


@lru_cache
def _squares_along(deck: Polygon, width: int, height: int) -> tuple[np.ndarray, ...]:
    """Their tops and their lefts. Where the deck runs out of the picture, it has no edge."""
    corners = np.array(deck) * (width, height)
    sides = zip(corners, np.roll(corners, -1, axis=0), strict=True)
    points = np.vstack([np.linspace(a, b, int(4 * np.hypot(*(b - a)) / SQUARE_PX) + 2) for a, b in sides])
    inside = points[((points > 2) & (points < (width - 2, height - 2))).all(1)]
    starts = (inside - SQUARE_PX / 2).clip(0, (width - SQUARE_PX, height - SQUARE_PX)).astype(int)
    return tuple(np.unique(starts, axis=0).T[::-1])


def is_blurred(grey: np.ndarray, deck: Polygon | None) -> bool:
    """All over, or along some stretch of the deck's edge. `grey` is upright."""
    levels = grey.astype(np.float32)
    both = levels, cv2.GaussianBlur(levels, (0, 0), RE_BLUR_PX)
    slopes = np.array([cv2.morphologyEx(each, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) for each in both])
    now, softened = _steepest(slopes)
    if now < LEAST_SHARPNESS * softened:
        return True
    if deck is None:
        return False
    tops, lefts = _squares_along(deck, *grey.shape[::-1])
    now, softened = _steepest(sliding_window_view(slopes, (SQUARE_PX, SQUARE_PX), (1, 2))[:, tops, lefts])
    return bool(((now >= LEAST_SLOPE) & (now < LEAST_AT_THE_EDGE * softened)).any())
