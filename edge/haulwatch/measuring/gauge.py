"""Measuring the fish in one camera's frames, for as long as the camera stays as it was calibrated."""

from dataclasses import dataclass

import cv2
import numpy as np

from haulwatch.counting.deck import Deck
from haulwatch.formats.calibration import Calibration
from haulwatch.formats.config import Polygon
from haulwatch.measuring import scene
from haulwatch.measuring.plane import lengths_cm, suits
from haulwatch.measuring.spine import MARGIN, SIDE_PX, outline_in, spine_of
from haulwatch.video.boxes import areas, centres, shared_areas
from haulwatch.video.frames import Frame

CHECK_INTERVAL_S = 4.0
# As shares of a fish's box: how near it may come to the picture's edge, and how much of it another's may cover.
BORDER, MOST_COVERED = 0.04, 0.25


@dataclass(frozen=True)
class Reading:
    """`spine` is (N, 2) in fractions of the picture. `lengths_cm` are as in `counting.lengths`."""

    spine: np.ndarray
    lengths_cm: tuple[float, float]


class Gauge:
    """While it `has_moved`, or cannot be seen not to have, it measures nothing."""

    def __init__(self, calibration: Calibration, deck: Polygon | None) -> None:
        self._calibration, self._deck = calibration, Deck(deck, (1, 1)) if deck else None
        self._checked_s = -np.inf
        self.has_moved = False

    def read(self, frame: Frame, background: np.ndarray, box: np.ndarray, boxes: np.ndarray) -> Reading | None:
        """`boxes` are all in the frame, `box` included, in pixels. `background` is RGB, of any size."""
        if frame.time_s - self._checked_s >= CHECK_INTERVAL_S:
            self._checked_s = frame.time_s
            is_same = scene.is_the_same(scene.from_text(self._calibration.scene), scene.edges_of(background))
            self.has_moved = not (is_same and suits(self._calibration, frame.size))
        if self.has_moved or not self._stands_clear(frame, box, boxes):
            return None
        longer = (box[2:] - box[:2]).max()
        around = box + MARGIN * longer * np.array([-1, -1, 1, 1])
        first, last = np.reshape(frame.bounds(around), (2, 2))
        picture = frame.window(around, SIDE_PX).rgb()
        step = (last - first) / picture.shape[1::-1]
        behind = _part_of(background, first / frame.size, step / frame.size, picture.shape[1::-1])
        outline = outline_in(picture, behind, ((box.reshape(2, 2) - first) / step).ravel())
        if outline is None:
            return None
        spine = (spine_of(outline) * step + first) / frame.size
        return Reading(spine, lengths_cm(spine, self._calibration))

    def _stands_clear(self, frame: Frame, box: np.ndarray, boxes: np.ndarray) -> bool:
        """On deck it has left the plane."""
        room = min(*box[:2], *(frame.size - box[2:])) / (box[2:] - box[:2]).max()
        covered = shared_areas(boxes, box).sum() / max(areas(box), 1) - 1
        is_aboard = self._deck and self._deck.distances(centres(box)[None] / frame.size)[0] <= 0
        return bool(room >= BORDER and covered <= MOST_COVERED and not is_aboard)


def _part_of(picture: np.ndarray, corner: np.ndarray, step: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """From `corner`, with pixels `step` apart. Both are in fractions."""
    corner, step = corner * picture.shape[1::-1], step * picture.shape[1::-1]
    (left, top), (right, bottom) = (corner - 1).clip(0).astype(int), (corner + step * size + 2).astype(int)
    warp = np.column_stack([np.diag(step), corner - (left, top) + (step - 1) / 2])
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    return cv2.warpAffine(
        picture[top:bottom, left:right].copy(), warp, size, flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
