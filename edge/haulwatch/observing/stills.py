"""Choosing the pictures of a fish that a reviewer will see."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from haulwatch.counting.observations import Picture
from haulwatch.formats.config import Polygon
from haulwatch.video.boxes import iou_table
from haulwatch.video.frames import Frame, Window
from haulwatch.video.pictures import as_jpeg, blank

MAX_STILLS = 3
# Stills nearer in time than this show the same pose.
APART_S = 0.7
# A view must be this much better to replace another, which spares most of the cutting.
WORTHWHILE = 1.08
# A view in which no spine was found, where others may have one, is worth this share.
UNMEASURED = 0.6
MARGIN = 0.35
LONGEST_PX = 800
MASK_PX = 16


@dataclass(frozen=True)
class Still:
    """`window` shows `part` of the whole view, and `box` is where the fish is in it. Both are in fractions.

    `spine` is in fractions of the whole view. It is empty if none was found, and None where none can be measured.
    """

    merit: float
    time_s: float
    window: Window
    part: list[float]
    box: list[float]
    spine: np.ndarray | None

    def as_picture(self, privacy: Sequence[Polygon]) -> Picture:
        pixels = self.window.rgb()
        blank(pixels, privacy, self.part)
        picture, (corner, far) = Picture(as_jpeg(pixels), self.box, round(self.merit, 1)), np.reshape(self.part, (2, 2))
        if self.spine is None:
            return picture
        spine = ((self.spine - corner) / (far - corner)).round(3).tolist()
        return replace(picture, part=np.round(self.part, 5).tolist(), spine=spine or None)


def with_still(
    stills: list[Still],
    frame: Frame,
    box: np.ndarray,
    score: float,
    boxes: np.ndarray,
    privacy: Sequence[Polygon],
    spine: np.ndarray | None = None,
) -> list[Still]:
    """The best few, best first, now that this view is on offer. `boxes` are all in the frame, `box` included.

    A good view shows the fish large, plain to the detector, whole, unmasked and alone.
    """
    left, top, right, bottom = box.tolist()
    whole = min(left, top, frame.size[0] - right, frame.size[1] - bottom) > 1
    merit = score**2 * math.sqrt((right - left) * (bottom - top)) * (1 if whole else 0.3)
    merit *= UNMEASURED if spine is not None and not len(spine) else 1
    rivals = [still for still in stills if frame.time_s - still.time_s < APART_S] or stills[MAX_STILLS - 1 :]
    to_beat = WORTHWHILE * max((still.merit for still in rivals), default=0)
    if merit > to_beat and len(boxes) > 1:
        merit /= 1 + 4 * max(iou_table(box[None], boxes).sum() - 1, 0)
    if merit > to_beat and privacy:
        shown = np.ones((MASK_PX, MASK_PX), np.uint8)
        blank(shown, privacy, (box / (frame.size * 2)).tolist())
        merit *= max(shown.mean(), 1 / MASK_PX) ** 2
    if merit <= to_beat:
        return stills
    reach = (0.5 + MARGIN) * max(right - left, bottom - top) + 1
    window = np.add.outer([-reach, reach], [(left + right) / 2, (top + bottom) / 2]).ravel()
    bounds = np.reshape(frame.bounds(window), (2, 2))
    inside = ((box.reshape(2, 2) - bounds[0]) / (bounds[1] - bounds[0])).clip(0, 1).ravel().round(3).tolist()
    kept = [still for still in stills if not any(still is rival for rival in rivals)]
    new = Still(
        merit, frame.time_s, frame.window(window, LONGEST_PX), (bounds / frame.size).ravel().tolist(), inside, spine
    )
    return sorted([*kept, new], key=lambda still: -still.merit)
