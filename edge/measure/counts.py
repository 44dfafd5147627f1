"""Logged fish against true ones, where the truth has tracks."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from edge.boxes import iou_table
from edge.labels.viame import LabelledTrack

MIN_IOU = 0.3


def match_tracks(logged: Sequence[LabelledTrack], true: Sequence[LabelledTrack]) -> list[tuple[int, int]]:
    """One-to-one pairs of positions, the longest agreement first.

    A logged fish can match a true one where at least half of its boxes overlap that fish's in the same frame.
    """
    in_frame: dict[int, list[tuple[int, np.ndarray]]] = defaultdict(list)
    for position, track in enumerate(true):
        for frame, box in zip(track.frames.tolist(), track.boxes, strict=True):
            in_frame[frame].append((position, box))
    candidates = []
    for position, track in enumerate(logged):
        agreeing = Counter[int]()
        for frame, box in zip(track.frames.tolist(), track.boxes, strict=True):
            if frame in in_frame:
                fish, boxes = zip(*in_frame[frame], strict=True)
                overlaps = iou_table(box[None], np.array(boxes))[0]
                agreeing.update(each for each, overlap in zip(fish, overlaps, strict=True) if overlap >= MIN_IOU)
        candidates += [(-count, position, fish) for fish, count in agreeing.items() if 2 * count >= len(track.frames)]
    pairs: dict[int, int] = {}
    taken = set()
    for _, position, fish in sorted(candidates):
        if position not in pairs and fish not in taken:
            pairs[position] = fish
            taken.add(fish)
    return sorted(pairs.items())
