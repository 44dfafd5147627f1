"""A fish's path as an array. Each row is frame, time in seconds, left, top, right, bottom and score."""

import numpy as np

from haulwatch.video.boxes import centres, iou

SAME_FISH_IOU = 0.3
_STEPS_A_UNIT = np.array([1, 1000, 10, 10, 10, 10, 1000])


def rounded(rows: np.ndarray) -> np.ndarray:
    """As the log keeps them."""
    return np.rint(rows * _STEPS_A_UNIT) / _STEPS_A_UNIT


def shifted(rows: np.ndarray, frames: int, seconds: float) -> np.ndarray:
    return rows + np.array([frames, seconds, 0, 0, 0, 0, 0])


def every_frame(rows: np.ndarray) -> np.ndarray:
    """With the frames between the sightings filled in."""
    frames = np.arange(rows[0, 0], rows[-1, 0] + 1)
    return np.column_stack([np.interp(frames, rows[:, 0], column) for column in rows.T])


def _meanwhile(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The boxes of two paths on one clock, at the first one's moments that lie within the second."""
    shared = first[(first[:, 1] >= second[0, 1]) & (first[:, 1] <= second[-1, 1])]
    return shared[:, 2:6], np.column_stack([np.interp(shared[:, 1], second[:, 1], side) for side in second[:, 2:6].T])


def is_same_fish(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether two paths are in the same place for most of the time that they share."""
    overlaps = iou(*_meanwhile(first, second))
    return len(overlaps) > 0 and bool((overlaps >= SAME_FISH_IOU).mean() >= 0.5)


def share_within(first: np.ndarray, second: np.ndarray) -> float:
    """The share of the first path's sightings whose centres lie in the second's box."""
    own, other = _meanwhile(first, second)
    return float(((centres(own) > other[:, :2]) & (centres(own) < other[:, 2:])).all(1).sum() / len(first))


def joined(parts: list[np.ndarray], step_s: float) -> np.ndarray:
    """On the first part's clock. A path that crosses files has a row for every frame, so each part follows by one."""
    rows = parts[0]
    for part in parts[1:]:
        if len(part):
            rows = np.vstack([rows, shifted(part, 0, rows[-1, 1] + step_s - part[0, 1])])
    return rows
