"""Box arithmetic. A box is (left, top, right, bottom) in pixels."""

import lap
import numpy as np


def areas(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def centres(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def shared_areas(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of (..., 4) boxes, broadcast against each other."""
    sides = np.minimum(first[..., 2:], second[..., 2:]) - np.maximum(first[..., :2], second[..., :2])
    return np.maximum(sides[..., 0], 0) * np.maximum(sides[..., 1], 0)


def iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Intersection over union, broadcast likewise."""
    shared = shared_areas(first, second)
    return shared / np.maximum(areas(first) + areas(second) - shared, 1e-12)


def iou_table(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(N, 4) and (M, 4) boxes give an (N, M) table."""
    return iou(first[:, None], second[None])


def best_pairs(gains: np.ndarray) -> list[tuple[int, int]]:
    """Rows and columns, one to one, with the greatest total gain. A pair that gains nothing is left out."""
    if not gains.size:
        return []
    # SciPy solves this too, but importing it would add a third of a second to every start.
    columns = lap.lapjv(-gains.astype(float), extend_cost=True, return_cost=False)[0].tolist()
    return [(row, column) for row, column in enumerate(columns) if column >= 0 and gains[row, column] > 0]


def match_boxes(first: np.ndarray, second: np.ndarray, min_iou: float) -> list[tuple[int, int]]:
    """As many one-to-one pairs as reach `min_iou`, the closest preferred."""
    overlap = iou_table(first, second)
    return best_pairs((overlap >= min_iou) * (100 + overlap))


def suppress(boxes: np.ndarray, max_iou: float) -> list[int]:
    """Of (N, 4) boxes sorted best first, the positions of those that no better survivor overlaps."""
    overlapping = (iou_table(boxes, boxes) > max_iou).tolist() if len(boxes) > 1 else [[]] * len(boxes)
    kept: list[int] = []
    for position, row in enumerate(overlapping):
        if not any(row[better] for better in kept):
            kept.append(position)
    return kept
