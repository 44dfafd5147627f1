"""An evaluation taken apart: by class, by track length and by threshold."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from haulwatch.evaluation.crop_accuracy import Answer, decision_figures, named, share
from haulwatch.formats.taxonomy import Taxonomy
from haulwatch.formats.tuning import Thresholds

LENGTHS = {"1": (1, 1), "2-4": (2, 4), "5+": (5, math.inf)}
_Z_95 = 1.96


def with_interval(answers: Sequence[Answer]) -> dict[str, float | None]:
    """Species accuracy, with Wilson's 95% interval."""
    count, accuracy = len(answers), share([each.names_the_species for each in answers])
    if accuracy is None:
        return {"tracks": 0, "accuracy": None, "low": None, "high": None}
    pull = _Z_95**2 / count
    middle, reach = accuracy + pull / 2, math.sqrt(pull * (accuracy * (1 - accuracy) + pull / 4))
    return {
        "tracks": count,
        "accuracy": accuracy,
        "low": (middle - reach) / (1 + pull),
        "high": (middle + reach) / (1 + pull),
    }


def by_track_length(answers: Sequence[Answer]) -> dict[str, dict[str, float | None]]:
    return {
        name: with_interval([each for each in named(answers) if least <= each.frames <= most])
        for name, (least, most) in (LENGTHS | {"all": (1, math.inf)}).items()
    }


def by_class(units: dict[str, list[Answer]], taxonomy: Taxonomy, thresholds: Thresholds) -> dict[str, Any]:
    """The charts of Mei et al.'s Figure 5, each with a value for every class and unit."""

    def chart(names: list[str], sorted_as: Callable[[Answer], tuple[int | None, bool]]) -> dict[str, Any]:
        hits = {unit: [sorted_as(each) for each in answers] for unit, answers in units.items()}
        return {
            name: {unit: share([hit for index, hit in hits[unit] if index == n]) for unit in units}
            for n, name in enumerate(names)
        }

    def guessed(answer: Answer, species: int | None) -> tuple[int | None, bool]:
        return None if answer.truth.species is None else species, species == answer.truth.species

    groups, species = taxonomy.group_names, taxonomy.species_names
    return {
        "precision_1": chart(
            groups, lambda each: (each.evidence.group.index, each.evidence.group.index == each.truth.group)
        ),
        "precision_2a": chart(species, lambda each: guessed(each, each.in_best_group)),
        "precision_2b": chart(species, lambda each: guessed(each, each.evidence.species.index)),
        "stopped": chart(
            species, lambda each: (each.truth.species, each.evidence.species.confidence < thresholds.species)
        ),
    }


def confusion(answers: Sequence[Answer], taxonomy: Taxonomy) -> dict[str, Counter[str]]:
    """For each true species, how many tracks got each best species."""
    names = taxonomy.species_names
    return {
        name: Counter(names[each.evidence.species.index] for each in answers if each.truth.species == n)
        for n, name in enumerate(names)
    }


def accuracy_by_coverage(answers: Sequence[Answer], taxonomy: Taxonomy, thresholds: Thresholds) -> list[dict[str, Any]]:
    confidences = [each.evidence.species.confidence for each in answers]
    cuts = sorted({thresholds.species, *np.quantile(confidences, np.linspace(0, 1, 41) ** 2).tolist()})
    return [
        {"threshold": cut, **decision_figures(answers, taxonomy, thresholds.model_copy(update={"species": cut}))}
        for cut in cuts
    ]
