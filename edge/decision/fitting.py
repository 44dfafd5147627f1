"""Fitting the thresholds on validation tracks."""

from collections.abc import Sequence

import numpy as np

from edge.decision.rule import Evidence, Thresholds
from edge.taxonomy import Label

# An answer that is less likely than not is never logged, however well a few validation tracks went.
LOWEST_THRESHOLD = 0.5
# With nothing to fit on, only near certainty names a species.
UNFITTED = Thresholds(species=0.95, group=LOWEST_THRESHOLD)


def fit_thresholds(evidence: Sequence[Evidence], truth: Sequence[Label]) -> Thresholds:
    """The lowest species threshold that keeps the accuracy of answering by group alone, as Mei et al. do.

    The group threshold is the lowest above which group answers are right at least as often as wrong.
    """
    tracks = [(seen, label) for seen, label in zip(evidence, truth, strict=True) if label.species is not None]
    if not tracks:
        return UNFITTED
    group_right = np.array([seen.group.index == label.group for seen, label in tracks], dtype=int)
    species_right = np.array([seen.species.index == label.species for seen, label in tracks], dtype=int)
    species_confidence = np.array([seen.species.confidence for seen, _ in tracks])
    group_confidence = np.array([seen.group.confidence for seen, _ in tracks])
    return Thresholds(
        species=_lowest_without_loss(species_confidence, species_right - group_right),
        group=_best_cut(group_confidence, 2 * group_right - 1),
    )


def _candidates() -> np.ndarray:
    return np.linspace(LOWEST_THRESHOLD, 1, 101).round(3)


def _gains(confidence: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """For each candidate threshold, the summed gain of the tracks that reach it."""
    return (confidence >= _candidates()[:, None]) @ gain


def _lowest_without_loss(confidence: np.ndarray, gain: np.ndarray) -> float:
    return float(min(_candidates()[_gains(confidence, gain) >= 0], default=1))


def _best_cut(confidence: np.ndarray, gain: np.ndarray) -> float:
    return float(_candidates()[_gains(confidence, gain).argmax()])
