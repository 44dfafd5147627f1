"""Windows around whatever differs from the background: the fast form of SNUMedinfo's chain."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from haulwatch.detection.detector import Detections, Traits
from haulwatch.video.frames import Frame

SIZE = (320, 240)
FOREGROUND = Traits(SIZE, threshold=0.3, background="median", knows_fish=False, temporal_rules=True)
MIN_DIFFERENCE = 22
AREA_BOUNDS = (0.001, 0.4)
MAX_WINDOWS = 20
_SPECK = np.ones((3, 3), np.uint8)


def difference_in(view: np.ndarray) -> np.ndarray:
    """(H, W): how far each pixel of an (H, W, 6) view is from the background, in its farthest colour."""
    channels = cv2.split(view)
    red, green, blue = (cv2.absdiff(channels[n], channels[n + 3]) for n in range(3))
    return cv2.max(cv2.max(red, green), blue)


def blobs_in(difference: np.ndarray) -> Detections:
    """A blob's score is the share of its box that it fills."""
    height, width = difference.shape
    mask = (difference >= MIN_DIFFERENCE).astype(np.uint8)
    solid = cv2.morphologyEx(cv2.morphologyEx(mask, cv2.MORPH_OPEN, _SPECK), cv2.MORPH_CLOSE, _SPECK)
    blobs = np.asarray(cv2.connectedComponentsWithStats(solid)[2][1:], dtype=float)
    shares = blobs[:, 4] / (width * height)
    blobs = blobs[(shares >= AREA_BOUNDS[0]) & (shares <= AREA_BOUNDS[1])]
    scores = blobs[:, 4] / (blobs[:, 2] * blobs[:, 3])
    best = np.argsort(-scores, kind="stable")[:MAX_WINDOWS]
    boxes = np.hstack([blobs[best, :2], blobs[best, :2] + blobs[best, 2:4]]) / (width, height, width, height)
    return Detections(boxes, scores[best], np.empty((len(best), 0)))


def foreground_windows(view: np.ndarray) -> Detections:
    return blobs_in(difference_in(view))


@dataclass(frozen=True)
class ForegroundDetector:
    traits: Traits

    def detect(self, frames: Sequence[Frame], views: Sequence[np.ndarray]) -> list[Detections]:
        return [foreground_windows(view) for view in views]
