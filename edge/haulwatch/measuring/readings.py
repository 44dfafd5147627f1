"""What the gauge reads in each view of a fish, and which of those views showed all of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

# In lengths of the fish. A view is whole if the fish was also seen this much lower, and as much higher.
ROOM = 0.2
# An outline or two may reach into the sea because they took in a gull.
LOWER_VIEWS = 3
# It need not have been seen higher if it ends this far short of the deck and then goes back down. One that vanishes
# at its highest has gone behind something.
BELOW_THE_RAIL = 0.5
# A shorter view may be of the bait that its track began on.
LEAST_WITNESS = 0.5


@dataclass(frozen=True)
class Reading:
    """`spine` is (N, 2) in fractions of the picture, and `outline` in pixels. `up` is a unit vector to the deck.

    `to_deck_px` is from the spine's nearer end, or 0 with no deck. `lengths_cm` are as in `counting.lengths`.
    """

    spine: np.ndarray
    outline: np.ndarray
    up: np.ndarray
    to_deck_px: float
    lengths_cm: tuple[float, float]


def checked_views_cm(readings: Sequence[Reading]) -> np.ndarray:
    """As in `counting.lengths`. Water or a rail may cut off an end, unless the fish was also seen beyond it."""
    views_cm = np.reshape([each.lengths_cm for each in readings], (-1, 2))
    if not readings:
        return np.empty((0, 3))
    up = readings[int(views_cm[:, 0].argmax())].up
    heights = [each.outline @ up for each in readings]
    lows, highs = np.array([(each.min(), each.max()) for each in heights]).T
    sizes_px = np.array([np.ptp(each.outline, axis=0).max() for each in readings])
    usual_px = float(np.median(sizes_px))
    reaches_higher = highs[:, None] - highs > ROOM * usual_px
    is_above = reaches_higher & (lows[:, None] - lows > ROOM * usual_px)
    is_witness = sizes_px >= LEAST_WITNESS * usual_px
    is_far_down = np.array([each.to_deck_px > BELOW_THE_RAIL * usual_px for each in readings])
    goes_back_down = np.triu(reaches_higher).any(1)
    was_lower = is_above[:, is_witness].sum(1) >= LOWER_VIEWS
    return np.column_stack([views_cm, was_lower & (is_above[is_witness].any(0) | (is_far_down & goes_back_down))])
