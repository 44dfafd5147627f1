"""The classifier's view of a fish. Training, evaluation and the pipeline all cut crops here."""

import cv2
import numpy as np
from pydantic import Field

from edge.documents import Document


class CropStyle(Document):
    """A square around the fish, so that its shape is kept whichever way it hangs."""

    size_px: int = Field(ge=32, le=1024)
    margin: float = Field(default=0.05, ge=0, le=1)

    def cut(self, picture: np.ndarray, box: np.ndarray) -> np.ndarray:
        """An (H, W, 3) RGB picture and a box that overlaps it give a (size, size, 3) crop."""
        left, top, right, bottom = box.tolist()
        side = max(2, round(max(right - left, bottom - top) * (1 + 2 * self.margin)))
        return self._square(picture, (left + right) / 2, (top + bottom) / 2, side)

    def fit(self, image: np.ndarray) -> np.ndarray:
        """The crop for an image that someone has already cut out, with whatever margin they left."""
        height, width = image.shape[:2]
        return self._square(image, width / 2, height / 2, max(height, width))

    def _square(self, picture: np.ndarray, x: float, y: float, side: int) -> np.ndarray:
        height, width = picture.shape[:2]
        left = min(max(round(x - side / 2), 1 - side), width - 1)
        top = min(max(round(y - side / 2), 1 - side), height - 1)
        square = picture[max(top, 0) : top + side, max(left, 0) : left + side]
        if square.shape[:2] != (side, side):
            outside = (-top, top + side - height, -left, left + side - width)
            above, below, before, after = (max(0, length) for length in outside)
            square = cv2.copyMakeBorder(square, above, below, before, after, cv2.BORDER_REPLICATE)
        interpolation = cv2.INTER_AREA if side > self.size_px else cv2.INTER_LINEAR
        return cv2.resize(square, (self.size_px, self.size_px), interpolation=interpolation)
