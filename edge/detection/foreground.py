"""Windows around whatever differs from the background, for a bundle with no trained detector."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from edge.detection.detections import Detections

MIN_DIFFERENCE = 25
AREA_BOUNDS = (0.001, 0.4)
MAX_WINDOWS = 20
_SPECK = np.ones((3, 3), np.uint8)


def foreground_windows(view: np.ndarray) -> Detections:
    """A window's score is the share of it that is foreground."""
    height, width = view.shape[:2]
    difference = cv2.absdiff(np.ascontiguousarray(view[..., :3]), np.ascontiguousarray(view[..., 3:]))
    red, green, blue = cv2.split(difference)
    mask = (cv2.max(cv2.max(red, green), blue) >= MIN_DIFFERENCE).astype(np.uint8)
    solid = cv2.morphologyEx(cv2.morphologyEx(mask, cv2.MORPH_OPEN, _SPECK), cv2.MORPH_CLOSE, _SPECK, iterations=2)
    blobs = np.asarray(cv2.connectedComponentsWithStats(solid)[2][1:], dtype=float)
    shares = blobs[:, 4] / (width * height)
    blobs = blobs[(shares >= AREA_BOUNDS[0]) & (shares <= AREA_BOUNDS[1])]
    scores = blobs[:, 4] / (blobs[:, 2] * blobs[:, 3])
    best = np.argsort(-scores, kind="stable")[:MAX_WINDOWS]
    boxes = np.hstack([blobs[best, :2], blobs[best, :2] + blobs[best, 2:4]]) / (width, height, width, height)
    return Detections(boxes, scores[best], np.empty((len(best), 0)))


@dataclass(frozen=True)
class ForegroundDetector:
    threshold: float = 0.35
    size: tuple[int, int] = (320, 192)

    def start(self, views: Sequence[np.ndarray]) -> Callable[[], list[Detections]]:
        return lambda: [foreground_windows(view) for view in views]
