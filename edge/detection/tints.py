"""A fish's colour, as part of its look. It parts two dark fish that cross, where the learned look may not."""

import cv2
import numpy as np

from edge.detection.detections import Detections

# Tints are angles, this many radians to a unit of log colour, so that they join the look as unit vectors.
RADIANS = 4.0
WEIGHT = 0.8
# Added to each level, or the noise in a black fish would pass for colour.
DARK = 12


def with_tints(found: Detections, view: np.ndarray) -> Detections:
    """`view` is the detector's input, whose first three channels are the picture."""
    if not len(found.scores):
        return found
    levels = []
    for left, top, right, bottom in found.in_pixels(view.shape[1::-1]).tolist():
        rows = slice(int((3 * top + bottom) / 4), int((top + 3 * bottom) / 4) + 1)
        columns = slice(int((3 * left + right) / 4), int((left + 3 * right) / 4) + 1)
        levels.append(cv2.mean(np.ascontiguousarray(view[rows, columns, :3]))[:3])
    logs = np.log(np.add(levels, DARK))
    angles = RADIANS * (logs - logs.mean(1, keepdims=True))
    looks = np.hstack([found.looks, WEIGHT / 3**0.5 * np.cos(angles), WEIGHT / 3**0.5 * np.sin(angles)])
    return Detections(found.boxes, found.scores, looks / (1 + WEIGHT**2) ** 0.5)
