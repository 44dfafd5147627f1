"""What the gauge reads in each view of a fish, and which of those views showed all of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from haulwatch.counting.lengths import AS_LONG

# In lengths of the fish. A view is whole if the fish was also seen this much lower, and as much higher.
ROOM = 0.2
# An outline or two may reach into the sea because they took in a gull.
LOWER_VIEWS = 3
# A long view need not have been passed if it ends this far short of the deck, and the fish then goes back down. One
# that vanishes at its highest has gone behind something.
BELOW_THE_RAIL = 0.5
# A shorter view may be of the bait that its track began on.
LEAST_WITNESS = 0.5


@dataclass(frozen=True)
class Reading:
    """`spine` is (N, 2) in fractions of the picture, and `outline` in pixels. `up` is a unit vector to the deck.

    `to_deck_px` is from the spine's nearer end, or infinite with no deck. `lengths_cm` are as in `counting.lengths`.
    """

    spine: np.ndarray
    outline: np.ndarray
    up: np.ndarray
    to_deck_px: float
    lengths_cm: tuple[float, float]


def _extents(readings: Sequence[Reading], up: np.ndarray) -> np.ndarray:
    """(N, 2): each outline's lowest and highest point. With no deck, up is away from where the fish was first seen."""
    extents = np.array([(heights.min(), heights.max()) for heights in (each.outline @ up for each in readings)])
    is_upside_down = np.isinf(readings[0].to_deck_px) and extents[0].mean() > (extents.min() + extents.max()) / 2
    return -extents[:, ::-1] if is_upside_down else extents


def checked_views_cm(readings: Sequence[Reading]) -> np.ndarray:
    """As in `counting.lengths`. Water or a rail may cut off an end, unless the fish was also seen beyond it."""
    if len(readings) <= LOWER_VIEWS:
        return np.reshape([(*each.lengths_cm, False) for each in readings], (-1, 3))
    views_cm = np.array([each.lengths_cm for each in readings])
    lows, highs = _extents(readings, readings[int(views_cm[:, 0].argmax())].up).T
    sizes_px = np.array([np.ptp(each.outline, axis=0).max() for each in readings])
    usual_px = float(np.median(sizes_px))
    ends_higher, reaches_higher = (each[:, None] - each > ROOM * usual_px for each in (lows, highs))
    is_above, is_witness = ends_higher & reaches_higher, sizes_px >= LEAST_WITNESS * usual_px
    is_earlier = np.tri(len(readings), k=-1, dtype=bool) & is_witness
    # While a fish waits at the surface, most of its outlines end there.
    has_risen = 2 * (ends_higher & is_earlier).sum(1) >= is_earlier.sum(1)
    is_clear_of_the_sea = has_risen & (is_above[:, is_witness].sum(1) >= LOWER_VIEWS)
    is_far_down = np.array([each.to_deck_px > BELOW_THE_RAIL * usual_px for each in readings])
    goes_back_down = is_clear_of_the_sea & is_far_down & np.triu(reaches_higher).any(1)
    is_whole = is_clear_of_the_sea & is_above[is_witness].any(0)
    second_longest_cm = min(np.sort(views_cm[is_whole | goes_back_down, 0])[-2:], default=0)
    return np.column_stack([views_cm, is_whole | (goes_back_down & (views_cm[:, 0] >= AS_LONG * second_longest_cm))])
