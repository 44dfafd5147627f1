"""Logged fish against true ones, where the truth has tracks."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from haulwatch.evaluation.crop_accuracy import is_right, share
from haulwatch.formats.taxonomy import Taxonomy
from haulwatch.formats.viame import LabelledTrack
from haulwatch.video.boxes import iou_table

MIN_IOU = 0.3
Scores = dict[str, float | None]


@dataclass(frozen=True)
class Comparison:
    """One video's fish, in the frames that the labeller saw, and its truth, both in the video's numbering.

    `video` and `fps` only say where a wrong fish is.
    """

    logged: list[LabelledTrack]
    true: list[LabelledTrack]
    taxonomy: Taxonomy
    video: str = ""
    fps: float | None = None

    def species_agree(self, logged: LabelledTrack, true: LabelledTrack) -> bool:
        truth = self.taxonomy.find(true.label)
        return truth is not None and is_right(self.taxonomy.find(logged.attributes["best_species"]), truth)

    def verdicts(self, logged: LabelledTrack, true: LabelledTrack) -> dict[str, bool]:
        """Whether a matched fish is a hit, in each measure that its truth can judge."""
        label, level = self.taxonomy.find(true.label), logged.attributes["level"]
        right = level != "unknown" and label is not None and is_right(self.taxonomy.find(logged.label), label)
        hits = {"decision_accuracy": right, "coverage": level == "species"}
        if label is None or label.species is not None:
            hits["species_accuracy"] = self.species_agree(logged, true)
        if "outcome" in true.attributes:
            hits["outcome_accuracy"] = logged.attributes["outcome"] == true.attributes["outcome"].casefold()
        return hits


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


def count_scores(comparisons: list[Comparison]) -> Scores:
    true, logged = sum(len(each.true) for each in comparisons), sum(len(each.logged) for each in comparisons)
    hits: dict[str, list[bool]] = defaultdict(list)
    for each in comparisons:
        for row, column in match_tracks(each.logged, each.true):
            for name, hit in each.verdicts(each.logged[row], each.true[column]).items():
                hits[name].append(hit)
    matched = len(hits["coverage"])
    return {
        "true": true,
        "logged": logged,
        "matched": matched,
        "recall": ratio(matched, true),
        "precision": ratio(matched, logged),
        "count_error": ratio(sum(abs(len(each.logged) - len(each.true)) for each in comparisons), true),
        **{
            name: share(hits[name])
            for name in ("species_accuracy", "decision_accuracy", "coverage", "outcome_accuracy")
        },
    }


def ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None
