"""From a picture to the plane in which the fish hang."""

import math

import cv2
import numpy as np

from haulwatch.formats.calibration import Calibration, Lens

# OpenCV's five steps fall short near the edge of a wide lens.
_UNTIL_SETTLED = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 0.01)
# Another shape of picture is another part of the sensor, or is stretched.
SAME_SHAPE = 0.01


def matrix_of(lens: Lens) -> np.ndarray:
    (x, y), focal = lens.centre_px, lens.focal_px
    return np.array([[focal, 0, x], [0, focal, y], [0, 0, 1]])


def undistorted(points_px: np.ndarray, lens: Lens | None) -> np.ndarray:
    """(N, 2) both ways."""
    if lens is None:
        return points_px
    matrix, given = matrix_of(lens), points_px.reshape(-1, 1, 2).astype(float)
    undo = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)
    return undo(given, matrix, np.array(lens.distortion), R=None, P=matrix, criteria=_UNTIL_SETTLED).reshape(-1, 2)


def in_the_plane(points: np.ndarray, calibration: Calibration) -> np.ndarray:
    """(N, 2) fractions of the picture give centimetres, so a change of resolution changes nothing."""
    # OpenCV counts from the first pixel's centre, and fractions from its corner.
    pixels = undistorted(points * (calibration.width_px, calibration.height_px) - 0.5, calibration.lens)
    return cv2.perspectiveTransform(pixels[None], np.array(calibration.to_plane))[0]


def suits(calibration: Calibration, size: tuple[int, int]) -> bool:
    return abs(calibration.width_px * size[1] / (calibration.height_px * size[0]) - 1) <= SAME_SHAPE


def lengths_cm(line: np.ndarray, calibration: Calibration) -> tuple[float, float]:
    """Along (N, 2) fractions of the picture: if it lay square to the camera through the plane, and if it lay in it.

    A fish that tilts towards an oblique camera seems longer than it is by the second, but only ever shorter by the
    first. With no lens the camera's place is not known, and both are the second.
    """
    flat = in_the_plane(np.vstack([line, line.mean(0)]), calibration)
    flat_cm = _along(flat[:-1])
    if calibration.lens is None:
        return flat_cm, flat_cm
    to_camera = np.linalg.inv(np.array(calibration.to_plane) @ matrix_of(calibration.lens))
    points = np.column_stack([flat, np.ones(len(flat))]) @ to_camera.T / np.linalg.norm(to_camera[:, 0])
    points, middle = points[:-1], points[-1]
    return _along(points * (middle @ middle / (points @ middle))[:, None]), flat_cm


def _along(points: np.ndarray) -> float:
    return sum(map(math.dist, listed := points.tolist(), listed[1:]))
