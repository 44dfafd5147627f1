"""The classifier's view of a fish. Training, evaluation and the pipeline all make their crops here."""

import numpy as np
from PIL import Image
from pydantic import Field

from edge.capture.frames import Frame
from edge.documents import Document


class CropStyle(Document):
    """The fish's box, stretched to a square with Pillow's bilinear filter, as Mei et al. prepare theirs.

    `folder_margin` is the share of each side of an image in a folder of crops that lies outside the fish's box.
    """

    size_px: int = Field(ge=32, le=1024)
    folder_margin: float = Field(default=0, ge=0, lt=0.5)

    def window(self, frame: Frame, box: np.ndarray) -> np.ndarray:
        """What is in a box of pixels, in as much detail as a crop can use."""
        return frame.window(box, 3 * self.size_px)

    def fit(self, image: np.ndarray) -> np.ndarray:
        """An (H, W, 3) RGB image that is already cut out gives a (size, size, 3) crop."""
        return np.asarray(Image.fromarray(image).resize((self.size_px, self.size_px), Image.Resampling.BILINEAR))

    def from_folder(self, image: np.ndarray) -> np.ndarray:
        rows, columns = (int(self.folder_margin * side) for side in image.shape[:2])
        return self.fit(image[rows : len(image) - rows, columns : image.shape[1] - columns])

    def cut(self, frame: Frame, box: np.ndarray) -> np.ndarray:
        return self.fit(self.window(frame, box))
