"""The classifier's view of a fish. Training, evaluation and the pipeline all make their crops here."""

import numpy as np
from PIL import Image
from pydantic import Field

from edge.documents import Document


class CropStyle(Document):
    """The fish's box, stretched to a square with Pillow's bilinear filter, as Mei et al. prepare theirs."""

    size_px: int = Field(ge=32, le=1024)

    def cut(self, picture: np.ndarray, box: np.ndarray) -> np.ndarray:
        """An (H, W, 3) RGB picture and a box in pixels give a (size, size, 3) crop."""
        height, width = picture.shape[:2]
        left, top, right, bottom = (max(round(side), 0) for side in box.tolist())
        left, top = min(left, width - 1), min(top, height - 1)
        return self.fit(picture[top : max(bottom, top + 1), left : max(right, left + 1)])

    def fit(self, image: np.ndarray) -> np.ndarray:
        """The crop for an image that is already cut out."""
        return np.asarray(Image.fromarray(image).resize((self.size_px, self.size_px), Image.Resampling.BILINEAR))
