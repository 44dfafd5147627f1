"""Footage and the paths in it, made ready for the page."""

from base64 import b64encode
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from haulwatch.observing.stills import MARGIN
from haulwatch.review.footage import Shot
from haulwatch.video.pictures import as_jpeg

QUALITY = 80
MARKED, COUNTED = (255, 210, 60), (90, 230, 120)


@dataclass(frozen=True)
class Trail:
    """An observation's path on the trip's clock. Version 1 did not log the `size` of its picture."""

    rows: np.ndarray
    size: tuple[int, int] | None

    def in_fractions(self, shot: Shot) -> np.ndarray:
        """Rows of a time and a box."""
        return self.rows[:, 1:6] / (1, *(self.size or shot.size) * 2)

    def box_in(self, shot: Shot) -> list[float]:
        times_s, *sides = self.in_fractions(shot).T
        return [float(np.interp(shot.time_s, times_s, side)) for side in sides]


def piece_of(shots: Iterable[Shot], trails: Mapping[int, Trail]) -> dict[str, Any]:
    """Each picture with its time, and the path of each observation."""
    pictures, last = [], None
    for last in shots:
        pictures.append((last.time_s, b64encode(as_jpeg(last.pixels, QUALITY)).decode()))
    paths = {number: each.in_fractions(last).round(3).tolist() for number, each in trails.items()} if last else {}
    return {"pictures": pictures, "paths": paths}


def glimpse_of(shot: Shot, box: Sequence[float], counted: Collection[Trail]) -> bytes:
    """As a still would show it. The counted fish are boxed too, since it may be a second view of one."""
    pixels, boxes = shot.pixels, [(box, MARKED), *((each.box_in(shot), COUNTED) for each in counted)]
    corners = [(np.reshape(each, (2, 2)).clip(0, 1) * pixels.shape[1::-1]).astype(int) for each, _ in boxes]
    reach = (0.5 + MARGIN) * np.ptp(corners[0], axis=0).max() + 8
    for (first, second), (_, colour) in reversed(list(zip(corners, boxes, strict=True))):
        cv2.rectangle(pixels, first.tolist(), second.tolist(), colour, max(round(reach / 70), 1))
    (left, top), (right, bottom) = np.add.outer([-reach, reach], corners[0].mean(0)).clip(0).astype(int)
    return as_jpeg(pixels[top:bottom, left:right])
