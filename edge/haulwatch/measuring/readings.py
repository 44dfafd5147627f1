"""What the gauge reads in each view of a fish, and which of those views showed all of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

# A view is whole if the fish was also seen this share of its length higher, and as much lower.
ROOM = 0.2
# Any other view is whole too if it is at least this share of their median length.
AS_LONG = 0.85


@dataclass(frozen=True)
class Reading:
    """`spine` is (N, 2) in fractions of the picture, and `outline` in pixels. `up` is a unit vector to the deck.

    `lengths_cm` are as in `counting.lengths`.
    """

    spine: np.ndarray
    outline: np.ndarray
    up: np.ndarray
    lengths_cm: tuple[float, float]


def whole_views_cm(readings: Sequence[Reading]) -> np.ndarray:
    """(N, 2) lengths. Water or a rail may cut off an end, unless the fish was at some time seen beyond that place."""
    views_cm = np.reshape([each.lengths_cm for each in readings], (-1, 2))
    if not readings:
        return views_cm
    up = readings[int(views_cm[:, 0].argmax())].up
    heights = [each.outline @ up for each in readings]
    lows, highs = np.array([(each.min(), each.max()) for each in heights]).T
    room_px = ROOM * np.median([np.ptp(each.outline, axis=0).max() for each in readings])
    # One end alone may have moved because an outline took in a gull.
    is_above = (lows[:, None] - lows > room_px) & (highs[:, None] - highs > room_px)
    is_clear = is_above.any(0) & is_above.any(1)
    if is_clear.sum() < 2:
        return views_cm[:0]
    return views_cm[is_clear | (views_cm[:, 0] >= AS_LONG * np.median(views_cm[is_clear, 0]))]
