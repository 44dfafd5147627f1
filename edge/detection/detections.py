"""What a detector finds in one frame."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Detections:
    """Best first.

    `boxes` is (N, 4) in fractions of the picture, and `scores` is (N,). `looks` is (N, D): unit vectors that
    point the same way for the same fish. D is 0 for a detector that cannot tell fish apart.
    """

    boxes: np.ndarray
    scores: np.ndarray
    looks: np.ndarray

    def in_pixels(self, size: tuple[int, int]) -> np.ndarray:
        return self.boxes * np.array(size * 2)

    def at_least(self, score: float) -> "Detections":
        kept = self.scores >= score
        return Detections(self.boxes[kept], self.scores[kept], self.looks[kept])
