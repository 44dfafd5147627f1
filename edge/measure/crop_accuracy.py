"""How well scores for crops name their tracks, at each level of Mei et al."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge.decision.accumulator import Accumulator, Method, accumulate
from edge.decision.rule import Thresholds, decide, weigh
from edge.taxonomy import Label, Taxonomy


@dataclass(frozen=True)
class ScoredTrack:
    """Scores are (frames, groups) and (frames, species)."""

    label: Label
    group_scores: np.ndarray
    species_scores: np.ndarray

    def accumulated(self) -> Accumulator:
        return accumulate(self.group_scores, self.species_scores)

    def frames(self) -> list["ScoredTrack"]:
        pairs = zip(self.group_scores, self.species_scores, strict=True)
        return [ScoredTrack(self.label, groups[None], species[None]) for groups, species in pairs]


@dataclass(frozen=True)
class Levels:
    """One row of the paper's Table 1. Accuracies are over the tracks whose label is fine enough to judge."""

    level_1: float | None
    level_2a: float | None
    level_2b: float | None
    level_2c: float | None
    stopped: int
    proceeded: int


def share(hits: Sequence[bool] | Sequence[float]) -> float | None:
    """The mean, or None where there is nothing to measure."""
    return sum(hits) / len(hits) if hits else None


def levels(tracks: Sequence[ScoredTrack], taxonomy: Taxonomy, method: Method, thresholds: Thresholds) -> Levels:
    group_of_species = np.array(taxonomy.group_of_species)
    by_group, within_group, by_product, by_threshold, proceeded = [], [], [], [], []
    for track in tracks:
        scores = track.accumulated()
        evidence = weigh(scores, taxonomy, method)
        by_group.append(evidence.group.index == track.label.group)
        if track.label.species is not None:
            within = scores.species.best(method, group_of_species == evidence.group.index)
            within_group.append(by_group[-1] and within.index == track.label.species)
            by_product.append(evidence.species.index == track.label.species)
            proceeded.append(evidence.species.confidence >= thresholds.species)
            by_threshold.append(by_product[-1] if proceeded[-1] else by_group[-1])
    stopped = proceeded.count(False)
    return Levels(share(by_group), share(within_group), share(by_product), share(by_threshold), stopped, sum(proceeded))


def is_right(logged: Label | None, truth: Label) -> bool:
    """Whether a logged species or group is right, as far as the true label can tell."""
    if logged is None or logged.group != truth.group:
        return False
    return logged.species is None or truth.species is None or logged.species == truth.species


def headline_figures(
    tracks: Sequence[ScoredTrack], taxonomy: Taxonomy, method: Method, thresholds: Thresholds
) -> dict[str, float | None]:
    by_species: dict[int, list[bool]] = defaultdict(list)
    by_image: list[bool] = []
    decided, covered = [], []
    for track in tracks:
        evidence = weigh(track.accumulated(), taxonomy, method)
        decision = decide(evidence, taxonomy, thresholds)
        decided.append(decision.level != "unknown" and is_right(taxonomy.find(decision.label), track.label))
        covered.append(decision.level == "species")
        if track.label.species is not None:
            by_species[track.label.species].append(evidence.species.index == track.label.species)
            by_image += (track.species_scores.argmax(1) == track.label.species).tolist()
    return {
        "track_accuracy": share([hit for hits in by_species.values() for hit in hits]),
        "mean_species_accuracy": share([sum(hits) / len(hits) for hits in by_species.values()]),
        "decision_accuracy": share(decided),
        "coverage": share(covered),
        "image_accuracy": share(by_image),
    }
