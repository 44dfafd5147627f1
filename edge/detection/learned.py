"""The trained detector."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from edge.capture.frames import Frame
from edge.detection.detections import Detections
from edge.detection.heat_maps import read_maps
from edge.detection.tints import with_tints
from edge.inference.runner import Runner


@dataclass(frozen=True)
class LearnedDetector:
    """Detections down to `faint_share` of the threshold are passed on."""

    runner: Runner
    threshold: float
    faint_share: float

    @property
    def size(self) -> tuple[int, int]:
        height, width, _ = self.runner.graph.input_shape
        return width, height

    def start(self, frames: Sequence[Frame], views: Sequence[np.ndarray]) -> Callable[[], list[Detections]]:
        running = self.runner.submit(np.stack(views))
        faintest = self.faint_share * self.threshold
        return lambda: [
            with_tints(read_maps(heat, shapes, looks, faintest), view)
            for view, heat, shapes, looks in zip(views, *running.result(), strict=True)
        ]
