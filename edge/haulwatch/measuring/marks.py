"""The quick calibration: four marks on the hull, at the corners of a rectangle of known size."""

import cv2
import numpy as np

from haulwatch.errors import HaulwatchError
from haulwatch.formats.calibration import Calibration
from haulwatch.measuring import scene

# The lens is not known, and the fish hang a little way off the hull. This is an allowance, and was not measured.
SCALE_ERROR = 0.06
# As a share of the picture's width. A click is a pixel or two out.
LEAST_SIDE = 0.08
SPACINGS_CM = 10, 2000


def from_marks(marks: np.ndarray, first_cm: float, second_cm: float, picture: np.ndarray) -> Calibration:
    """`marks` is (4, 2) in fractions of the RGB `picture`, in order around. The spacings are 1 to 2, and 2 to 3."""
    height, width = picture.shape[:2]
    pixels = (marks * (width, height) - 0.5).astype(np.float32)
    if not all(SPACINGS_CM[0] <= each <= SPACINGS_CM[1] for each in (first_cm, second_cm)):
        raise HaulwatchError("give both spacings of the marks in centimetres, from {} to {:,}".format(*SPACINGS_CM))
    if not cv2.isContourConvex(pixels):
        raise HaulwatchError("click the four marks in order around their rectangle")
    if np.hypot(*(pixels - np.roll(pixels, 1, axis=0)).T).min() < LEAST_SIDE * width:
        raise HaulwatchError("the marks are too close together in the picture. Use some that lie a fish's length apart")
    corners = np.array([(0, 0), (first_cm, 0), (first_cm, second_cm), (0, second_cm)], np.float32)
    return Calibration(
        method="marks",
        width_px=width,
        height_px=height,
        to_plane=cv2.getPerspectiveTransform(pixels, corners).tolist(),
        scale_error=SCALE_ERROR,
        scene=scene.as_text(scene.edges_of(picture)),
    )
