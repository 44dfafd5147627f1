"""Logged boxes against true ones, frame by frame: box F1, and the scores of the LifeCLEF fish task."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from haulwatch.evaluation.counts import ScoredVideo, Scores, ratio
from haulwatch.evaluation.crop_accuracy import share
from haulwatch.formats.viame import LabelledTrack
from haulwatch.video.boxes import match_boxes

BOX_IOU = 0.5


def box_scores(comparisons: Sequence[ScoredVideo]) -> Scores:
    """The counting score is a mean over each clip's species that are either there or logged.

    Species that are neither would each earn a perfect score, and so reward an empty answer.
    """
    right = 0
    counts: list[tuple[int, int]] = []
    for each in comparisons:
        ours, theirs, find = _by_frame(each.logged), _by_frame(each.true), each.taxonomy.find
        logged = Counter(find(fish.attributes["best_species"]) for boxes in ours.values() for fish, _ in boxes)
        true = Counter(find(truth.label) for boxes in theirs.values() for truth, _ in boxes)
        for frame in ours.keys() & theirs.keys():
            our_boxes, true_boxes = (np.array([box for _, box in side[frame]]) for side in (ours, theirs))
            for row, column in match_boxes(our_boxes, true_boxes, BOX_IOU):
                fish, truth = ours[frame][row][0], theirs[frame][column][0]
                logged[find(fish.attributes["best_species"])] -= find(truth.label) is None
                right += each.species_agree(fish, truth)
        counts += [(logged[label], true[label]) for label in logged + true if label]
    all_logged, all_true = sum(found for found, _ in counts), sum(there for _, there in counts)
    precision = ratio(right, all_logged)
    counting = share([math.exp(-abs(found - there) / there) if there else 0.0 for found, there in counts])
    return {
        "true_boxes": all_true,
        "logged_boxes": all_logged,
        "box_precision": precision,
        "box_recall": ratio(right, all_true),
        "box_f1": ratio(2 * right, all_logged + all_true),
        "counting_score": counting,
        "empty_counting_score": math.exp(-1) if all_true else None,
        "normalised_counting_score": None if counting is None or precision is None else counting * precision,
    }


def _by_frame(tracks: list[LabelledTrack]) -> dict[int, list[tuple[LabelledTrack, np.ndarray]]]:
    frames = defaultdict(list)
    for track in tracks:
        for frame, box in zip(track.frames.tolist(), track.boxes, strict=True):
            frames[frame].append((track, box))
    return frames
