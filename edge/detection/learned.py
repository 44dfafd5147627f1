"""The trained detector."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from edge.detection.detections import Detections
from edge.detection.heat_maps import read_maps
from edge.inference.runner import Runner

# Detections down to this share of the threshold are passed on: they can carry a track behind the crew.
FAINT_SHARE = 0.45


@dataclass(frozen=True)
class LearnedDetector:
    runner: Runner
    threshold: float

    @property
    def size(self) -> tuple[int, int]:
        height, width, _ = self.runner.graph.input_shape
        return width, height

    def start(self, views: Sequence[np.ndarray]) -> Callable[[], list[Detections]]:
        running = self.runner.submit(np.stack(views))
        faintest = FAINT_SHARE * self.threshold
        return lambda: [
            read_maps(heat, shapes, looks, faintest) for heat, shapes, looks in zip(*running.result(), strict=True)
        ]
