"""Choosing the pictures of a fish that a reviewer will see."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from edge.boxes import iou_table
from edge.capture.frames import Frame
from edge.config import Polygon

MAX_STILLS = 3
# Stills nearer in time than this show the same pose.
APART_S = 0.7
MARGIN = 0.35


@dataclass(frozen=True)
class Still:
    merit: float
    time_s: float
    picture: np.ndarray


def blank(
    picture: np.ndarray, polygons: Sequence[Polygon], size: tuple[int, int], origin: tuple[int, int] = (0, 0)
) -> None:
    """Black out, in place, the polygons of a whole picture of `size`, in the part of it that begins at `origin`."""
    for polygon in polygons:
        corners = (np.array(polygon) * size - origin).round().astype(np.int32)
        cv2.fillPoly(picture, [corners], (0, 0, 0))


def with_still(
    stills: list[Still], frame: Frame, box: np.ndarray, score: float, boxes: np.ndarray, privacy: Sequence[Polygon]
) -> list[Still]:
    """The best few, best first, now that this view is on offer. `boxes` are all in the frame, `box` included.

    A good view shows the fish large, plain to the detector, whole and alone.
    """
    corners = box.reshape(2, 2)
    sides = corners[1] - corners[0]
    whole = (corners > 1).all() and (corners < np.subtract(frame.size, 1)).all()
    crowding = max(iou_table(box[None], boxes).sum() - 1, 0)
    merit = score**2 * np.sqrt(sides.prod()) * (1 if whole else 0.3) / (1 + 4 * crowding)
    rivals = [still for still in stills if frame.time_s - still.time_s < APART_S] or stills[MAX_STILLS - 1 :]
    if any(still.merit >= merit for still in rivals):
        return stills
    reach = (0.5 + MARGIN) * sides.max() + 1
    window = np.add.outer([-reach, reach], corners.mean(0).clip(0, frame.size))
    left, top, right, bottom = window.clip(0).astype(int).ravel().tolist()
    picture = frame.picture[top:bottom, left:right].copy()
    blank(picture, privacy, frame.size, (left, top))
    kept = [still for still in stills if not any(still is rival for rival in rivals)]
    return sorted([*kept, Still(merit, frame.time_s, picture)], key=lambda still: -still.merit)
