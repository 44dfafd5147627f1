"""Where a fish is on its way from the sea to the deck.

Height is 0 where fish come out of the sea and 1 at the deck's edge, so the camera may look from any side or distance.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from haulwatch.formats.config import Polygon

BORDER = 0.01
# Of the fish in view lately, this share came out of the sea no farther off than height 0.
SEA_SHARE = 0.7
# With no deck, its edge is taken to lie this share of the way along the fish's usual path.
EDGE_SHARE = 0.6
LEAST_LEAVING = 4
ON_THE_SEA = "fish leave its `deck` and do not come onto it, so the count is wrong. Draw it on the deck, not the sea"


class Deck:
    def __init__(self, polygon: Polygon, picture_size: tuple[float, float]) -> None:
        # The deck does not end where the picture does, so an edge along the picture's border is moved outside it.
        corners = np.array(polygon)
        ends = np.stack([corners, np.roll(corners, -1, axis=0)])
        after = (ends.min(0) >= 1 - BORDER).astype(float) - (ends.max(0) <= BORDER)
        before = np.roll(after, 1, axis=0)
        outline = np.stack([corners + before, corners + before + after, corners + after], axis=1).reshape(-1, 2)
        self._edges = (outline * picture_size).astype(np.float32)

    def distances(self, points: np.ndarray) -> np.ndarray:
        """From each of (N, 2) points to the deck's edge. Negative on deck."""
        return -np.array([cv2.pointPolygonTest(self._edges, point, True) for point in points.tolist()])


@dataclass(frozen=True)
class Slope:
    """One camera's measure of height. `sea` is the distance from height 0 to 1. With a deck, `up` is None."""

    sea: float
    up: np.ndarray | None = None
    edge: float = 0.0

    @classmethod
    def to_a_deck(cls, farthest: Sequence[float], least: float) -> "Slope":
        """`farthest` is how far off the deck each fish has been. The sea is at least `least` away."""
        return cls(max(_usual([each for each in farthest if each > 0] or [least]), least))

    @classmethod
    def along(cls, firsts: np.ndarray, lasts: np.ndarray, least: float) -> "Slope":
        """With no deck, up is the way that fish go on the whole. Both arrays are (N, 2)."""
        way = (lasts - firsts).sum(0)
        up = way / max(np.hypot(*way), 1e-9)
        sea_level = -_usual((-firsts @ up).tolist())
        sea = max(EDGE_SHARE * (_usual((lasts @ up).tolist()) - sea_level), least)
        return cls(sea, up, sea_level + sea)

    def heights(self, points: np.ndarray, to_deck: np.ndarray | None) -> np.ndarray:
        if to_deck is None:
            assert self.up is not None
            to_deck = self.edge - points @ self.up
        return 1 - to_deck / self.sea


def _usual(values: list[float]) -> float:
    return sorted(values)[int(SEA_SHARE * len(values))]


@dataclass
class Crossings:
    """Far more fish come onto a deck than leave it. So one that they mostly leave has been drawn on the sea."""

    onto: int = 0
    off: int = 0

    def add(self, to_deck: np.ndarray) -> None:
        self.onto += bool(to_deck[0] > 0 >= to_deck[-1])
        self.off += bool(to_deck[0] <= 0 < to_deck.max())

    @property
    def is_on_the_sea(self) -> bool:
        return self.off >= 2 * self.onto + LEAST_LEAVING
