"""What the pipeline asks of a detector, and what a detector answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from haulwatch.video.frames import Frame


@dataclass(frozen=True)
class Detections:
    """Best first.

    `boxes` is (N, 4) in fractions of the picture, and `scores` is (N,). `appearances` is (N, D): unit vectors that
    point the same way for the same fish. D is 0 for a detector that cannot tell fish apart.
    """

    boxes: np.ndarray
    scores: np.ndarray
    appearances: np.ndarray

    def in_pixels(self, size: tuple[int, int]) -> np.ndarray:
        return self.boxes * np.array(size * 2)

    def at_least(self, score: float) -> "Detections":
        kept = self.scores >= score
        return Detections(self.boxes[kept], self.scores[kept], self.appearances[kept])


class Detector(Protocol):
    """`size` is the width and height of the pictures it wants. A detection at `threshold` may start a track."""

    @property
    def size(self) -> tuple[int, int]: ...

    @property
    def threshold(self) -> float: ...

    def start(self, frames: Sequence[Frame], views: Sequence[np.ndarray]) -> Callable[[], list[Detections]]:
        """Begin on frames and their (H, W, 6) views. The function returned waits for the results."""
