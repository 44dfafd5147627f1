"""Where a fish is on its way from the sea to the deck."""

import math
from typing import Literal

import cv2
import numpy as np

from haulwatch.formats.config import Polygon
from haulwatch.video.boxes import centres

BORDER = 0.01


class Deck:
    def __init__(self, polygon: Polygon, picture_size: tuple[int, int]) -> None:
        # The deck does not end where the picture does, so an edge along the picture's border is moved outside it.
        corners = np.array(polygon)
        ends = np.stack([corners, np.roll(corners, -1, axis=0)])
        after = (ends.min(0) >= 1 - BORDER).astype(float) - (ends.max(0) <= BORDER)
        before = np.roll(after, 1, axis=0)
        outline = np.stack([corners + before, corners + before + after, corners + after], axis=1).reshape(-1, 2)
        self._edges = (outline * picture_size).astype(np.float32)

    def distance(self, box: np.ndarray) -> float:
        """From the box's centre to the deck's edge, in pixels. Negative on deck."""
        return -cv2.pointPolygonTest(self._edges, centres(box).tolist(), True)


Stage = Literal["surfacing", "hanging", "landed", "fallen"]

# In body sizes: how far a fish rises to be out of the sea, how far past the deck's edge it is landed, and how
# far one that has fallen back may bob.
OUT_OF_THE_SEA, ON_DECK, BOBBING = 1.0, 0.3, 0.3
# It has fallen once it has lost this share of its rise.
FALLEN_SHARE = 0.7


class Passage:
    """Height is nearness to the deck, in pixels, so the camera may look from any side.

    With no deck, up is taken to be the way from where the fish appeared to the farthest that it has been.
    `rise` is its longest climb, which began at the height `risen_from`.
    """

    def __init__(self, centre: np.ndarray, to_deck: float | None) -> None:
        self.stage: Stage = "surfacing"
        self._start, self._up, self._reach = centre, np.zeros(2), 0.0
        self.to_deck = to_deck
        self._lowest = self.risen_from = self._sunk_to = self._height(centre, to_deck)
        self.rise = 0.0

    def add(self, centre: np.ndarray, to_deck: float | None, size: float) -> None:
        if to_deck is None and self.stage != "fallen" and (reach := math.dist(centre, self._start)) > self._reach:
            self._up, self._reach = (centre - self._start) / reach, reach
        height, self.to_deck = self._height(centre, to_deck), to_deck
        self._lowest = min(self._lowest, height)
        if height - self._lowest > self.rise:
            self.rise, self.risen_from = height - self._lowest, self._lowest
        self._sunk_to = min(self._sunk_to, height) if self.stage == "fallen" else height
        if to_deck is not None and to_deck < -ON_DECK * size:
            self.stage = "landed"
        elif self.rise > OUT_OF_THE_SEA * size and self.stage != "fallen":
            self.stage = "fallen" if height < self.risen_from + (1 - FALLEN_SHARE) * self.rise else "hanging"

    def rises_again(self, centre: np.ndarray, to_deck: float | None, size: float) -> bool:
        """A fish that has fallen off its hook does not come up again: that is the next hook's, however alike."""
        return self.stage == "fallen" and self._height(centre, to_deck) > self._sunk_to + BOBBING * size

    def _height(self, centre: np.ndarray, to_deck: float | None) -> float:
        return float((centre - self._start) @ self._up) if to_deck is None else -to_deck
