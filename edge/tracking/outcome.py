"""Whether a fish came aboard."""

from typing import Literal

import cv2
import numpy as np

from edge.boxes import centres
from edge.config import Polygon
from edge.tracking.track import Sighting, Track

Outcome = Literal["aboard", "dropped", "unknown"]


class Deck:
    def __init__(self, polygon: Polygon, picture_size: tuple[int, int]) -> None:
        self._corners = (np.array(polygon) * picture_size).astype(np.float32)

    def distance(self, sighting: Sighting) -> float:
        """From the fish's centre to the deck's edge, in pixels. Negative on deck."""
        return -cv2.pointPolygonTest(self._corners, centres(sighting.box).tolist(), True)


def outcome_of(track: Track, deck: Deck | None, cut_short: bool) -> Outcome:
    """`cut_short` says that the footage ended while the fish may still have been there."""
    if deck is None:
        return "unknown"
    if deck.distance(track.last) <= 0:
        return "aboard"
    return "unknown" if cut_short else "dropped"
