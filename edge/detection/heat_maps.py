"""From the learned detector's maps to boxes."""

import cv2
import numpy as np

from edge.boxes import suppress
from edge.detection.detections import Detections

MAX_DETECTIONS = 50
# Fish on neighbouring hooks do overlap, so only near copies are suppressed.
MAX_OVERLAP = 0.6
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def read_maps(heat: np.ndarray, shapes: np.ndarray, looks: np.ndarray, min_score: float) -> Detections:
    """One fish for each peak of `heat` that reaches `min_score`.

    `heat` is (rows, columns). `shapes` is (4, rows, columns): the offset from a cell's centre to the fish's,
    and the log of its width and height, all in cells. `looks` is (D, rows, columns).
    """
    if heat.max() < min_score:
        return Detections(np.empty((0, 4)), np.empty(0), np.empty((0, len(looks))))
    peaks = np.flatnonzero((heat >= min_score) & (heat == cv2.dilate(heat, _NEIGHBOURS)))
    peaks = peaks[np.argsort(-heat.flat[peaks], kind="stable")[:MAX_DETECTIONS]]
    rows, columns = np.divmod(peaks, heat.shape[1])
    shape = shapes[:, rows, columns].T
    centre = np.column_stack([columns, rows]) + 0.5 + shape[:, :2]
    half = np.exp(shape[:, 2:]) / 2
    boxes = (np.hstack([centre - half, centre + half]) / (heat.shape[::-1] * 2)).clip(0, 1)
    inside = np.flatnonzero((boxes[:, 2:] > boxes[:, :2]).all(1))
    kept = inside[suppress(boxes[inside], MAX_OVERLAP)]
    look = looks[:, rows[kept], columns[kept]].T
    look = look / np.maximum(np.linalg.norm(look, axis=1, keepdims=True), 1e-6)
    return Detections(boxes[kept], heat.flat[peaks[kept]], look)
