"""A fish's path as an array. Each row is frame, time in seconds, left, top, right, bottom and score."""

import numpy as np

from haulwatch.video.boxes import iou

# One path may end this long before the other begins.
REACH_S = 0.4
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


def is_same_fish(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether two paths on one clock are in the same place for most of the time that they share."""
    shared = second[(second[:, 1] >= first[0, 1]) & (second[:, 1] <= first[-1, 1])]
    if not len(shared):
        follows = 0 < second[0, 1] - first[-1, 1] <= REACH_S
        return bool(follows and iou(first[-1, 2:6], second[0, 2:6]) >= SAME_FISH_IOU / 2)
    boxes = np.column_stack([np.interp(shared[:, 1], first[:, 1], side) for side in first[:, 2:6].T])
    return bool((iou(boxes, shared[:, 2:6]) >= SAME_FISH_IOU).mean() >= 0.5)
