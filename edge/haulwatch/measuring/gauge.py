"""Measuring the fish in one camera's frames, for as long as the camera stays as it was calibrated."""

from functools import cache

import cv2
import numpy as np

from haulwatch.counting.deck import Deck
from haulwatch.formats.calibration import Calibration
from haulwatch.formats.config import Polygon
from haulwatch.measuring import scene
from haulwatch.measuring.outline import SIDE_PX, VIEW, Outliner, around
from haulwatch.measuring.plane import lengths_cm, suits
from haulwatch.measuring.readings import Reading
from haulwatch.measuring.spine import spine_of
from haulwatch.video.boxes import areas, centres, shared_areas
from haulwatch.video.frames import Frame

CHECK_INTERVAL_S = 4.0
# As shares of a fish's box: how near it may come to the picture's edge, and how much of it another's may cover.
BORDER, MOST_COVERED = 0.04, 0.25
# A view is first cut with this longer side, and then squared.
CUT_PX = 84
STEPS_PX = np.array([[0, 0], [4, 0], [0, 4]])
_deck_in = cache(Deck)


class Gauge:
    """While it `has_moved`, or cannot be seen not to have, it measures nothing."""

    def __init__(self, calibration: Calibration, deck: Polygon | None) -> None:
        self._calibration, self._deck = calibration, deck
        self._outliner, self._checked_s = Outliner(), -np.inf
        self.has_moved = False

    def read(self, frame: Frame, background: np.ndarray, box: np.ndarray, boxes: np.ndarray) -> Reading | None:
        """`boxes` are all in the frame, `box` included, in pixels. `background` is RGB, of any size."""
        if frame.time_s - self._checked_s >= CHECK_INTERVAL_S:
            self._checked_s = frame.time_s
            is_same = scene.is_the_same(scene.from_text(self._calibration.scene), scene.edges_of(background))
            self.has_moved = not (is_same and suits(self._calibration, frame.size))
        if self.has_moved or not self._stands_clear(frame, box, boxes):
            return None
        first, last = np.reshape(frame.bounds(part := around(box)), (2, 2))
        picture = cv2.resize(frame.window(part, CUT_PX).rgb(), VIEW)
        outline = self._outliner.outline(picture, _part_of(background, first / frame.size, last / frame.size))
        if outline is None:
            return None
        spine = spine_of(outline := first + outline * (last - first))
        up, to_deck_px = self._way_to_the_deck(spine, frame.size)
        return Reading(spine / frame.size, outline, up, to_deck_px, lengths_cm(spine / frame.size, self._calibration))

    def _way_to_the_deck(self, spine: np.ndarray, size: tuple[int, int]) -> tuple[np.ndarray, float]:
        """With no deck, a fish is taken to hang along its way, or against it."""
        way, to_deck_px = spine[0] - spine[-1], np.inf
        if self._deck:
            distances = _deck_in(self._deck, size).distances(np.vstack([spine.mean(0) + STEPS_PX, spine[[0, -1]]]))
            way, to_deck_px = distances[0] - distances[1:3], distances[3:].min()
        return way / max(np.hypot(*way), 1e-9), to_deck_px

    def _stands_clear(self, frame: Frame, box: np.ndarray, boxes: np.ndarray) -> bool:
        """On deck it has left the plane."""
        room = min(*box[:2], *(frame.size - box[2:])) / (box[2:] - box[:2]).max()
        covered = shared_areas(boxes, box).sum() / max(areas(box), 1) - 1
        is_aboard = self._deck and _deck_in(self._deck, frame.size).distances(centres(box)[None])[0] <= 0
        return bool(room >= BORDER and covered <= MOST_COVERED and not is_aboard)


def _part_of(picture: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """The view between two corners, which are in fractions."""
    first, last = first * picture.shape[1::-1], last * picture.shape[1::-1]
    (left, top), (right, bottom) = (first - 1).clip(0).astype(int), (last + 2).astype(int)
    step = (last - first) / SIDE_PX
    warp = np.column_stack([np.diag(step), first - (left, top) + (step - 1) / 2])
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    return cv2.warpAffine(
        picture[top:bottom, left:right].copy(), warp, VIEW, flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
