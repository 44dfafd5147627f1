"""Masking a picture, and storing it."""

from collections.abc import Sequence

import cv2
import numpy as np

from haulwatch.formats.config import Polygon

QUALITY = 90


def as_jpeg(picture: np.ndarray, quality: int = QUALITY) -> bytes:
    _, content = cv2.imencode(".jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality])
    return content.tobytes()


def corners_in(picture: np.ndarray, polygon: Polygon, part: Sequence[float] = (0, 0, 1, 1)) -> np.ndarray:
    """A polygon's corners in the pixels of `picture`, which shows `part` of the whole view."""
    shares = (np.array(polygon) - part[:2]) / np.subtract(part[2:], part[:2])
    return (shares * picture.shape[1::-1]).round().astype(np.int32)


def blank(picture: np.ndarray, polygons: Sequence[Polygon], part: Sequence[float] = (0, 0, 1, 1)) -> None:
    for polygon in polygons:
        cv2.fillPoly(picture, [corners_in(picture, polygon, part)], (0, 0, 0))
