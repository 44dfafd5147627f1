"""Whether a camera still sees what it saw when it was calibrated. Edges are compared, since they outlast the light."""

from base64 import b64decode, b64encode
from contextlib import suppress
from functools import cache

import cv2
import numpy as np

SIZE = (160, 90)
# As shares of the picture's width and of its scale. A mount gives a little, and so small a change costs no accuracy.
MOST_SHIFT, MOST_ZOOM = 0.02, 0.015
# The correlation of two maps that are of one scene.
LEAST_LIKENESS = 0.4
ZOOMS, REACH_PX = (-0.06, -0.03, -0.015, 0.0, 0.015, 0.03, 0.06), 5
_INNER = np.s_[REACH_PX:-REACH_PX, REACH_PX:-REACH_PX]


def edges_of(picture: np.ndarray) -> np.ndarray:
    """From RGB of any size. Each edge is weighed against those around it, so a lamp or glare changes little."""
    pixels = cv2.resize(picture, SIZE, interpolation=cv2.INTER_AREA).astype(np.float32)
    slopes = cv2.magnitude(*(cv2.Sobel(pixels, cv2.CV_32F, *way) for way in ((1, 0), (0, 1)))).max(2)
    shares = slopes / (cv2.blur(slopes, (21, 21)) + slopes.mean() + 1)
    return cv2.convertScaleAbs(cv2.GaussianBlur(shares, (0, 0), 0.8), alpha=80)


def as_text(edges: np.ndarray) -> str:
    return b64encode(cv2.imencode(".png", edges)[1].tobytes()).decode()


@cache
def from_text(text: str) -> np.ndarray | None:
    """None where it is damaged."""
    with suppress(ValueError, cv2.error):
        edges = cv2.imdecode(np.frombuffer(b64decode(text), np.uint8), cv2.IMREAD_GRAYSCALE)
        return edges if edges is not None and edges.shape[::-1] == SIZE else None
    return None


def is_the_same(then: np.ndarray | None, now: np.ndarray) -> bool:
    """False too in fog or the dark, where that cannot be seen.

    The earlier map is tried at each zoom and shift. A fit that may stretch freely wanders along the hull's lines.
    """
    if then is None:
        return False
    then, now = (cv2.subtract(each, cv2.blur(each, (9, 9)), dtype=cv2.CV_32F) for each in (then, now))
    middle, fits = (np.array(SIZE) - 1) / 2, []
    for zoom in ZOOMS:
        zoomed = cv2.warpAffine(then, cv2.getRotationMatrix2D(middle.tolist(), 0, 1 + zoom), SIZE)
        _, likeness, _, place = cv2.minMaxLoc(cv2.matchTemplate(now, zoomed[_INNER], cv2.TM_CCOEFF_NORMED))
        fits.append((likeness, abs(zoom), np.hypot(*np.subtract(place, REACH_PX)) / SIZE[0]))
    likeness, zoom, shift = max(fits)
    return bool(likeness >= LEAST_LIKENESS and shift <= MOST_SHIFT and zoom <= MOST_ZOOM)
