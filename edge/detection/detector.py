"""What the pipeline asks of a detector."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from edge.capture.frames import Frame
from edge.detection.detections import Detections


class Detector(Protocol):
    """`size` is the width and height of the pictures it wants. A detection at `threshold` may start a track."""

    @property
    def size(self) -> tuple[int, int]: ...

    @property
    def threshold(self) -> float: ...

    def start(self, frames: Sequence[Frame], views: Sequence[np.ndarray]) -> Callable[[], list[Detections]]:
        """Begin on frames and their (H, W, 6) views. The function returned waits for the results."""
