"""The trained detector, and the reading of its maps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from haulwatch.detection.detector import Detections, Traits
from haulwatch.formats.tuning import TrackingRules
from haulwatch.inference.runner import Runner
from haulwatch.video.boxes import suppress
from haulwatch.video.frames import Frame

MAX_DETECTIONS = 50
# Fish on neighbouring hooks do overlap, so only near copies are suppressed.
MAX_OVERLAP = 0.6
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def read_maps(heat: np.ndarray, shapes: np.ndarray, appearances: np.ndarray, min_score: float) -> Detections:
    """One fish for each peak of `heat` that reaches `min_score`.

    `heat` is (rows, columns). `shapes` is (4, rows, columns): the offset from a cell's centre to the fish's,
    and the log of its width and height, all in cells. `appearances` is (D, rows, columns).
    """
    if heat.max() < min_score:
        return Detections(np.empty((0, 4)), np.empty(0), np.empty((0, len(appearances))))
    peaks = np.flatnonzero((heat >= min_score) & (heat == cv2.dilate(heat, _NEIGHBOURS)))
    peaks = peaks[np.argsort(-heat.flat[peaks], kind="stable")[:MAX_DETECTIONS]]
    rows, columns = np.divmod(peaks, heat.shape[1])
    shape = shapes[:, rows, columns].T
    centre = np.column_stack([columns, rows]) + 0.5 + shape[:, :2]
    half = np.exp(shape[:, 2:]) / 2
    boxes = (np.hstack([centre - half, centre + half]) / (heat.shape[::-1] * 2)).clip(0, 1)
    inside = np.flatnonzero((boxes[:, 2:] > boxes[:, :2]).all(1))
    kept = inside[suppress(boxes[inside], MAX_OVERLAP)]
    appearance = appearances[:, rows[kept], columns[kept]].T
    appearance = appearance / np.maximum(np.linalg.norm(appearance, axis=1, keepdims=True), 1e-6)
    return Detections(boxes[kept], heat.flat[peaks[kept]], appearance)


# A fish's colour parts two dark fish that cross, where the learned appearance may not.
# Tints are angles, this many radians to a unit of log colour, so that they join the appearance as unit vectors.
RADIANS = 4.0
WEIGHT = 0.8
# Added to each level, or the noise in a black fish would pass for colour.
DARK = 12
# In levels, on average over the middle of a box.
LEAST_CHANGE = 2.5


def _middles(found: Detections, view: np.ndarray) -> Iterator[np.ndarray]:
    """The middle of each box in the detector's input, whose first three channels are the picture."""
    for left, top, right, bottom in found.in_pixels(view.shape[1::-1]).tolist():
        rows = slice(int((3 * top + bottom) / 4), int((top + 3 * bottom) / 4) + 1)
        yield view[rows, int((3 * left + right) / 4) : int((left + 3 * right) / 4) + 1]


def without_scenery(found: Detections, view: np.ndarray) -> Detections:
    """What is just as the background has it, such as a coil of rope, has not come up the line."""
    changes = [
        cv2.norm(each[..., :3], each[..., 3:], cv2.NORM_L1) / each[..., :3].size for each in _middles(found, view)
    ]
    return found.where(np.array(changes) >= LEAST_CHANGE)


def with_tints(found: Detections, view: np.ndarray) -> Detections:
    if not len(found.scores):
        return found
    levels = [cv2.mean(np.ascontiguousarray(each[..., :3]))[:3] for each in _middles(found, view)]
    logs = np.log(np.add(levels, DARK))
    angles = RADIANS * (logs - logs.mean(1, keepdims=True))
    appearances = np.hstack([found.appearances, WEIGHT / 3**0.5 * np.cos(angles), WEIGHT / 3**0.5 * np.sin(angles)])
    return Detections(found.boxes, found.scores, appearances / (1 + WEIGHT**2) ** 0.5)


@dataclass(frozen=True)
class LearnedDetector:
    traits: Traits
    runner: Runner
    rules: TrackingRules

    def detect(self, frames: Sequence[Frame], views: Sequence[np.ndarray]) -> list[Detections]:
        faintest, detections = self.rules.faint_share * self.traits.threshold, []
        for view, *maps in zip(views, *self.runner.run(np.stack(views)), strict=True):
            found = read_maps(maps[0], maps[1], maps[2], faintest)
            detections.append(with_tints(without_scenery(found, view) if self.rules.is_at_a_rail else found, view))
        return detections
