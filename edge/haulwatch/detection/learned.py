"""The trained detector."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from haulwatch.detection.detector import Detections, Traits
from haulwatch.detection.maps import read_maps
from haulwatch.formats.tuning import TrackingRules
from haulwatch.inference.runner import Runner
from haulwatch.video.contrast import Levels
from haulwatch.video.frames import Frame

# A fish's colour parts two dark fish that cross, where the learned appearance may not.
# Tints are angles, this many radians to a unit of log colour, so that they join the appearance as unit vectors.
RADIANS = 4.0
WEIGHT = 0.8
# Added to each level, or the noise in a black fish would pass for colour.
DARK = 12
# In levels, on average over the middle of a box.
LEAST_CHANGE = 2.5


def with_contrast(view: np.ndarray) -> np.ndarray:
    """The background lags behind a change of light, so it is brought to the same levels as the picture."""
    if not (levels := Levels.of(view[::4, ::4, :3])).is_faint:
        return view
    background = Levels.of(view[::4, ::4, 3:]).moved(view[..., 3:], levels.restored)
    return np.dstack([levels.moved(view[..., :3], levels.restored), background])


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
        views = list(map(with_contrast, views)) if self.rules.is_at_a_rail else views
        fitted = [each if each.shape[1::-1] == self.traits.size else each.swapaxes(0, 1) for each in views]
        for view, given, *maps in zip(views, fitted, *self.runner.run(np.ascontiguousarray(fitted)), strict=True):
            found = read_maps(maps, faintest)
            found = found if given is view else replace(found, boxes=found.boxes[:, [1, 0, 3, 2]])
            detections.append(with_tints(without_scenery(found, view) if self.rules.is_at_a_rail else found, view))
        return detections
