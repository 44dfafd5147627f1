"""Logged fish against true ones, where the truth has tracks."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from haulwatch.evaluation.crop_accuracy import is_right, share
from haulwatch.formats.taxonomy import Taxonomy
from haulwatch.formats.terms import Outcome
from haulwatch.formats.viame import LabelledTrack
from haulwatch.video.boxes import iou_table

MIN_IOU = 0.3
ACCURACIES = ("species_accuracy", "decision_accuracy", "named_accuracy", "coverage", "outcome_accuracy")
BY_EVENT = ("true", "logged", "matched", "clean", "kept_error", "named_accuracy")
Scores = dict[str, float | None]


@dataclass(frozen=True)
class ScoredVideo:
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
            if level == "species":
                hits["named_accuracy"] = right
        if "outcome" in true.attributes:
            hits["outcome_accuracy"] = logged.attributes["outcome"] == true.attributes["outcome"].casefold()
        return hits


def _possible_matches(logged: Sequence[LabelledTrack], true: Sequence[LabelledTrack]) -> list[tuple[int, int]]:
    """Pairs of positions, the longest agreement first, in which at least half of the logged boxes are on that fish."""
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
    return [(position, fish) for _, position, fish in sorted(candidates)]


def match_tracks(logged: Sequence[LabelledTrack], true: Sequence[LabelledTrack]) -> list[tuple[int, int]]:
    """One-to-one pairs of positions."""
    return _one_to_one(_possible_matches(logged, true))


def _one_to_one(possible: list[tuple[int, int]]) -> list[tuple[int, int]]:
    pairs: dict[int, int] = {}
    taken = set()
    for position, fish in possible:
        if position not in pairs and fish not in taken:
            pairs[position] = fish
            taken.add(fish)
    return sorted(pairs.items())


@dataclass(frozen=True)
class _Fate:
    """What became of a true fish. `logged` is every fish that was logged for it, and `hits` are its match's."""

    true: LabelledTrack
    logged: list[LabelledTrack]
    hits: dict[str, bool]


def _fates(comparison: ScoredVideo) -> list[_Fate]:
    possible = _possible_matches(comparison.logged, comparison.true)
    matched = dict(_one_to_one(possible))
    logged_for = defaultdict(list)
    for row, column in (dict(reversed(possible)) | matched).items():
        logged_for[column].append(comparison.logged[row])
    hits = {
        column: comparison.verdicts(comparison.logged[row], comparison.true[column]) for row, column in matched.items()
    }
    return [_Fate(true, logged_for[n], hits.get(n, {})) for n, true in enumerate(comparison.true)]


def count_scores(comparisons: list[ScoredVideo]) -> dict[str, Any]:
    """Where the truth says what `event` each fish met with, `by_event` has the scores of each."""
    fates = list(map(_fates, comparisons))
    scores = _scores(fates, [each.logged for each in comparisons])
    by_event = {}
    for event in sorted({fate.true.attributes.get("event", "") for video in fates for fate in video} - {""}):
        own = [[fate for fate in video if fate.true.attributes.get("event") == event] for video in fates]
        figures = _scores(own, [[fish for fate in video for fish in fate.logged] for video in own])
        by_event[event] = {name: figures[name] for name in BY_EVENT}
    return scores | ({"by_event": by_event} if by_event else {})


def _scores(fates: list[list[_Fate]], logged: list[list[LabelledTrack]]) -> Scores:
    """Both are by video."""

    def aboard(tracks: Iterable[LabelledTrack]) -> int:
        return sum(track.attributes.get("outcome", "").casefold() == Outcome.ABOARD for track in tracks)

    every = [fate for video in fates for fate in video]
    true, count, matched = len(every), sum(map(len, logged)), sum(bool(fate.hits) for fate in every)
    kept = [(aboard(fish), aboard(fate.true for fate in video)) for fish, video in zip(logged, fates, strict=True)]
    return {
        "true": true,
        "logged": count,
        "matched": matched,
        "clean": sum(len(f.logged) == 1 and bool(f.hits) and f.hits.get("outcome_accuracy", True) for f in every),
        "recall": ratio(matched, true),
        "precision": ratio(matched, count),
        "count_error": ratio(sum(abs(len(fish) - len(video)) for fish, video in zip(logged, fates, strict=True)), true),
        "kept_error": ratio(sum(abs(ours - truly) for ours, truly in kept), sum(truly for _, truly in kept)),
        **{name: share([fate.hits[name] for fate in every if name in fate.hits]) for name in ACCURACIES},
    }


def ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None
