"""Reading the trained detector's maps."""

from collections.abc import Sequence

import cv2
import numpy as np

from haulwatch.detection.detector import Detections
from haulwatch.video.boxes import areas, shared_areas, suppress

MAX_DETECTIONS = 50
# Fish on neighbouring hooks do overlap, so only near copies are suppressed.
MAX_OVERLAP = 0.6
# The far maps are of the picture shrunk this many times. They answer for what is at least so many near cells long.
FAR, LARGE_CELLS = 4, 15
# A near box with INSIDE of it in a far one is the same fish, or a part of it. The better one is kept. From a score
# of SURE_FROM_AFAR on, that is the far one, since a part of a fish can look like a whole one.
INSIDE, SURE_FROM_AFAR = 0.7, 0.43
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def read_maps(maps: Sequence[np.ndarray], min_score: float) -> Detections:
    """One frame's outputs: the three near maps, and then any far ones."""
    cells = np.array(maps[0].shape[::-1])
    near = _peaks(maps[:3], cells, min_score)
    if len(maps) == 3 or maps[3].max() < min_score:
        return near
    far = _peaks(maps[3:], cells / FAR, min_score)
    far = far.where(((far.boxes[:, 2:] - far.boxes[:, :2]) * cells).max(1) >= LARGE_CELLS)
    inside = shared_areas(near.boxes[:, None], far.boxes) >= INSIDE * areas(near.boxes)[:, None]
    wins = (far.scores >= SURE_FROM_AFAR) | ~(inside & (near.scores[:, None] > far.scores)).any(0)
    return near.where(~inside[:, wins].any(1)).joined(far.where(wins))


def _peaks(maps: Sequence[np.ndarray], cells: np.ndarray, min_score: float) -> Detections:
    """One fish for each peak of `heat` that reaches `min_score`. The picture is `cells` wide and high.

    `heat` is (rows, columns). `shapes` is (4, rows, columns): the offset from a cell's centre to the fish's,
    and the log of its width and height, all in cells. `appearances` is (D, rows, columns).
    """
    heat, shapes, appearances = maps
    if heat.max() < min_score:
        return Detections(np.empty((0, 4)), np.empty(0), np.empty((0, len(appearances))))
    peaks = np.flatnonzero((heat >= min_score) & (heat == cv2.dilate(heat, _NEIGHBOURS)))
    peaks = peaks[np.argsort(-heat.flat[peaks], kind="stable")[:MAX_DETECTIONS]]
    rows, columns = np.divmod(peaks, heat.shape[1])
    shape = shapes[:, rows, columns].T
    centre = np.column_stack([columns, rows]) + 0.5 + shape[:, :2]
    half = np.exp(shape[:, 2:]) / 2
    boxes = (np.hstack([centre - half, centre + half]) / np.tile(cells, 2)).clip(0, 1)
    inside = np.flatnonzero((boxes[:, 2:] > boxes[:, :2]).all(1))
    kept = inside[suppress(boxes[inside], MAX_OVERLAP)]
    appearance = appearances[:, rows[kept], columns[kept]].T
    appearance = appearance / np.maximum(np.linalg.norm(appearance, axis=1, keepdims=True), 1e-6)
    return Detections(boxes[kept], heat.flat[peaks[kept]], appearance)
