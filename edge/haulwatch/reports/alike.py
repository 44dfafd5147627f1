"""Sorting things into groups that look alike, so that a person can answer for many at once."""

from collections.abc import Iterator

import numpy as np

# About a screenful.
MAX_GROUP = 40
ROUNDS = 8


def groups_of(markings: np.ndarray) -> list[np.ndarray]:
    """(N, D) unit vectors give lists of their rows. Within a group too, neighbours are alike."""
    return [_in_order(markings, rows) for rows in _parts(markings, np.arange(len(markings)), MAX_GROUP)]


def _in_order(markings: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.concatenate(list(_parts(markings, rows, 1)))


def _parts(markings: np.ndarray, rows: np.ndarray, most: int) -> Iterator[np.ndarray]:
    """Halves them until no part has more than `most`."""
    waiting = [rows] if len(rows) else []
    while waiting:
        if len(rows := waiting.pop()) <= most:
            yield rows
        else:
            side = _sides(markings[rows])
            waiting += rows[side], rows[~side]


def _sides(points: np.ndarray) -> np.ndarray:
    """Two means, begun from the point that lies farthest out. Copies of one point are simply cut in half."""
    points = points - points.mean(0)
    side = points @ points[(points**2).sum(1).argmax()] > 0
    for _ in range(ROUNDS if len(points) > 2 else 0):
        if side.all() or not side.any():
            break
        first, second = points[side].mean(0), points[~side].mean(0)
        side, before = (points - (first + second) / 2) @ (first - second) > 0, side
        if (side == before).all():
            break
    return side if 0 < side.sum() < len(side) else np.arange(len(side)) < len(side) / 2
