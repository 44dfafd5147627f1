"""Following a fish that a reviewer has clicked, with no model: it is what moves there, and has those colours."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from haulwatch.counting.paths import shifted
from haulwatch.detection.background import median_of
from haulwatch.replay.recordings import Recording
from haulwatch.review.footage import Footage, frames_between
from haulwatch.video.boxes import iou

# It is followed for this long each way, in pictures this far apart, with this longer side.
REACH_S, STEP_S, SIDE_PX = 3.0, 1 / 15, 480
BACKGROUND_STEP = 4
# It is given up once it has not been found for so long. A wrong box does more harm than none.
PATIENCE_S = 0.3
# In levels.
LEAST_CHANGE, LEVELS_A_BIN = 14, 16
# Its area keeps within MOST_GROWTH of what it has lately been, and its box overlaps the last by LEAST_IOU.
MOST_GROWTH, LEAST_IOU = 1.9, 0.15
# In shares of the picture's side: all within SURELY of the click is fish, and nothing beyond AT_MOST is.
SURELY, AT_MOST = 0.006, 0.11
LEAST_PIXELS = 30
_SPECK = np.ones((3, 3), np.uint8)


def follow(recording: Recording, time_s: float, click: np.ndarray) -> np.ndarray:
    """Its path, as in `counting.paths`, from a click in fractions of the picture. Empty if nothing stands out there."""
    pictures, times_s, scale = [], [], 1.0
    for frame in frames_between(recording, max(time_s - REACH_S, 0), time_s + REACH_S, STEP_S):
        scale = max(frame.size) / SIDE_PX
        pictures.append(frame.thumbnail(round(frame.size[0] / scale), round(frame.size[1] / scale)))
        times_s.append(frame.time_s)
    if not pictures:
        return np.empty((0, 7))
    place, background = int(np.abs(np.subtract(times_s, time_s)).argmin()), median_of(pictures[::BACKGROUND_STEP])
    fish = _under_the_click(pictures[place], _moving(pictures[place], background), click * background.shape[1::-1])
    if fish.sum() < LEAST_PIXELS:
        return np.empty((0, 7))
    boxes = {place: _box_of(fish)}
    for order in (range(place, len(pictures)), range(place, -1, -1)):
        boxes.update(_onwards(pictures, times_s, background, fish, order))
    return np.array([(each, times_s[each], *boxes[each] * scale, 1) for each in sorted(boxes)])


def followed_in(footage: Footage, camera: str, time_s: float, click: np.ndarray) -> np.ndarray:
    """Likewise, on the trip's clock."""
    for film in footage.showing(camera, time_s, time_s + STEP_S)[:1]:
        return shifted(follow(footage.recording_of(film), time_s - film.start_s, click), 0, film.start_s)
    return np.empty((0, 7))


def _moving(picture: np.ndarray, background: np.ndarray) -> np.ndarray:
    return cv2.absdiff(picture, background).max(2) >= LEAST_CHANGE


def _bins(picture: np.ndarray) -> np.ndarray:
    side = 256 // LEVELS_A_BIN
    return (picture // LEVELS_A_BIN) @ np.array([side**2, side, 1])


def _shares(bins: np.ndarray) -> np.ndarray:
    return np.bincount(bins.ravel(), minlength=(256 // LEVELS_A_BIN) ** 3) / bins.size


def _box_of(mask: np.ndarray) -> np.ndarray:
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    return np.array([left, top, left + width, top + height])


def _under_the_click(picture: np.ndarray, moving: np.ndarray, point: np.ndarray) -> np.ndarray:
    rows, columns = np.indices(moving.shape)
    away = np.hypot(columns - point[0], rows - point[1]) / SIDE_PX
    seeds = np.select(
        [away < SURELY, moving & (away < AT_MOST / 3), moving & (away < AT_MOST)],
        [cv2.GC_FGD, cv2.GC_PR_FGD, cv2.GC_PR_BGD],
        cv2.GC_BGD,
    ).astype(np.uint8)
    left, top, right, bottom = _box_of(away < AT_MOST)
    near, fish = np.s_[top:bottom, left:right], np.zeros(moving.shape, np.uint8)
    cv2.setRNGSeed(0)
    fish[near] = cv2.grabCut(
        picture[near].copy(),
        seeds[near].copy(),
        (0, 0, 0, 0),
        np.zeros((1, 65)),
        np.zeros((1, 65)),
        3,
        cv2.GC_INIT_WITH_MASK,
    )[0]
    parts = cv2.connectedComponents(cv2.morphologyEx(fish & 1, cv2.MORPH_OPEN, _SPECK))[1]
    return (parts == parts.flat[away.argmin()]) & (parts > 0) & moving


def _onwards(
    pictures: Sequence[np.ndarray], times_s: Sequence[float], background: np.ndarray, fish: np.ndarray, order: range
) -> Iterator[tuple[int, np.ndarray]]:
    """`fish` is its mask in the first picture of that order."""
    box, area, last = _box_of(fish), float(fish.sum()), order[0]
    colours = _shares(_bins(pictures[last])[fish])
    for place in order[1:]:
        reach = np.ptp(box.reshape(2, 2), axis=0).max()
        left, top, right, bottom = (box + reach * np.array([-1, -1, 1, 1])).clip(0)
        picture, behind = pictures[place][top:bottom, left:right], background[top:bottom, left:right]
        bins = _bins(picture)
        is_like = (colours[bins] > _shares(bins)[bins]) & _moving(picture, behind)
        closed = cv2.morphologyEx(is_like.view(np.uint8), cv2.MORPH_CLOSE, _SPECK)
        solid = cv2.morphologyEx(closed, cv2.MORPH_OPEN, _SPECK)
        blobs = np.asarray(cv2.connectedComponentsWithStats(solid)[2][1:])
        boxes = np.hstack([blobs[:, :2], blobs[:, :2] + blobs[:, 2:4]]) + np.array([left, top] * 2)
        fits = iou(boxes, box) * (np.abs(np.log(blobs[:, 4] / area)) < np.log(MOST_GROWTH))
        if fits.max(initial=0) >= LEAST_IOU:
            box, area, last = boxes[fits.argmax()], 0.7 * area + 0.3 * blobs[fits.argmax(), 4], place
            yield place, box
        elif abs(times_s[place] - times_s[last]) >= PATIENCE_S:
            return
