"""The part of the picture that is aboard."""

import cv2
import numpy as np

from edge.boxes import centres
from edge.config import Polygon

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
