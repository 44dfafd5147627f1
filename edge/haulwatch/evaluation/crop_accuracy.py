"""How well scores for crops name their tracks, at each level of Mei et al."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from haulwatch.formats.taxonomy import Label, Taxonomy
from haulwatch.formats.tuning import Method, Thresholds
from haulwatch.species.accumulator import Accumulator, accumulate
from haulwatch.species.decision import Evidence, decide, weigh

CALIBRATION_BINS = 10


@dataclass(frozen=True)
class ScoredTrack:
    """Scores are (frames, groups) and (frames, species)."""

    label: Label
    group_scores: np.ndarray
    species_scores: np.ndarray

    def accumulated(self) -> Accumulator:
        return accumulate(self.group_scores, self.species_scores)

    @property
    def chance_of_label(self) -> float:
        species = self.label.species
        scores = self.group_scores[:, self.label.group] if species is None else self.species_scores[:, species]
        return float(scores.mean())

    def frames(self) -> list["ScoredTrack"]:
        pairs = zip(self.group_scores, self.species_scores, strict=True)
        return [ScoredTrack(self.label, groups[None], species[None]) for groups, species in pairs]


@dataclass(frozen=True)
class Answer:
    """What was made of a track. `in_best_group` is the best species there, if that group has any."""

    truth: Label
    frames: int
    evidence: Evidence
    in_best_group: int | None

    @property
    def names_the_species(self) -> bool:
        return self.evidence.species.index == self.truth.species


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


def answers_for(tracks: Sequence[ScoredTrack], taxonomy: Taxonomy, method: Method) -> list[Answer]:
    group_of_species, answers = np.array(taxonomy.group_of_species), []
    for track in tracks:
        scores = track.accumulated()
        evidence = weigh(scores, taxonomy, method)
        members = group_of_species == evidence.group.index
        within = scores.species.best(method, members).index if members.any() else None
        answers.append(Answer(track.label, scores.species.frames, evidence, within))
    return answers


def named(answers: Sequence[Answer]) -> list[Answer]:
    """Those whose true species is known."""
    return [answer for answer in answers if answer.truth.species is not None]


def levels(answers: Sequence[Answer], thresholds: Thresholds) -> Levels:
    proceeding = [each for each in named(answers) if each.evidence.species.confidence >= thresholds.species]
    stopping = [each for each in named(answers) if each.evidence.species.confidence < thresholds.species]
    return Levels(
        share([each.evidence.group.index == each.truth.group for each in answers]),
        share([each.in_best_group == each.truth.species for each in named(answers)]),
        share([each.names_the_species for each in named(answers)]),
        share(
            [each.names_the_species for each in proceeding]
            + [each.evidence.group.index == each.truth.group for each in stopping]
        ),
        len(stopping),
        len(proceeding),
    )


def is_right(logged: Label | None, truth: Label) -> bool:
    """Whether a logged species or group is right, as far as the true label can tell."""
    if logged is None or logged.group != truth.group:
        return False
    return logged.species is None or truth.species is None or logged.species == truth.species


def decision_figures(answers: Sequence[Answer], taxonomy: Taxonomy, thresholds: Thresholds) -> dict[str, float | None]:
    decisions = [decide(each.evidence, taxonomy, thresholds) for each in answers]
    right = [
        made.level != "unknown" and is_right(taxonomy.find(made.label), each.truth)
        for made, each in zip(decisions, answers, strict=True)
    ]
    return {
        "decision_accuracy": share(right),
        "coverage": share([made.level == "species" for made in decisions]),
        "logged_species_accuracy": share([hit for hit, made in zip(right, decisions, strict=True) if made.species]),
    }


def calibration_error(answers: Sequence[Answer]) -> float | None:
    """How far the best species' score is from its share of right answers, on average over bins of score."""
    excess: dict[int, float] = defaultdict(float)
    for each in named(answers):
        confidence = each.evidence.species.confidence
        excess[min(int(CALIBRATION_BINS * confidence), CALIBRATION_BINS - 1)] += confidence - each.names_the_species
    return sum(map(abs, excess.values())) / len(named(answers)) if excess else None


def headline_figures(
    tracks: Sequence[ScoredTrack], taxonomy: Taxonomy, method: Method, thresholds: Thresholds
) -> dict[str, float | None]:
    answers, by_species = answers_for(tracks, taxonomy, method), defaultdict(list)
    for each in named(answers):
        by_species[each.truth.species].append(each.names_the_species)
    judged = (track for track in tracks if track.label.species is not None)
    by_image = [hit for track in judged for hit in (track.species_scores.argmax(1) == track.label.species).tolist()]
    return {
        "track_accuracy": share([each.names_the_species for each in named(answers)]),
        "mean_species_accuracy": share([sum(hits) / len(hits) for hits in by_species.values()]),
        **decision_figures(answers, taxonomy, thresholds),
        "image_accuracy": share(by_image),
        "calibration_error": calibration_error(answers),
    }
