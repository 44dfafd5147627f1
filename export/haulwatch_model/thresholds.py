"""Fitting the thresholds on validation tracks.

Counting the right answers above each threshold is reckless on a few dozen tracks, and one confident mistake
can shut out every species. So the chance of being right is modelled as a logistic curve of the confidence.
The tracks weigh the possible curves, and a threshold is taken only where most of that weight supports it.
The fewer the tracks, the more curves stay possible, and the higher the threshold.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, log_expit, logit, softmax

from haulwatch.formats.taxonomy import Label
from haulwatch.formats.tuning import Thresholds
from haulwatch.species.decision import Evidence

# The share of the weight that must support a threshold. A group only picks the expert, so needs no caution.
SPECIES_ASSURANCE, GROUP_ASSURANCE = 0.8, 0.5
# However good the average, the weakest answer that is logged must be at least this likely to be right.
WEAKEST_SPECIES, WEAKEST_GROUP = 2 / 3, 1 / 3

# A species that the model never saw is mostly scored below nearly all the fish that it knows. So where there are
# enough tracks to tell, this share of them stops at its group, however right they are.
STOPPED_FOR_UNSEEN_SPECIES, TRACKS_TO_TELL = 0.05, 100

_CANDIDATES = np.linspace(0.3, 0.995, 140).round(3)
_LOG_SLOPES, _OFFSETS = (
    axis.reshape(-1, 1) for axis in np.meshgrid(np.linspace(-1.5, 1.5, 25), np.linspace(-4, 4, 33))
)
# Before any track is seen, the confidence is expected to mean roughly what it says.
_LOG_PRIOR = (-0.5 * ((_LOG_SLOPES / 0.5) ** 2 + _OFFSETS**2)).ravel()


def fit_thresholds(evidence: Sequence[Evidence], truth: Sequence[Label], accuracy: float) -> Thresholds:
    """The lowest thresholds at which a share `accuracy` of the species that are named should be right."""
    tracks = list(zip(evidence, truth, strict=True))
    species = [
        (seen.species.confidence, seen.species.index == label.species)
        for seen, label in tracks
        if label.species is not None
    ]
    groups = [(seen.group.confidence, seen.group.index == label.group) for seen, label in tracks]
    lowest = _lowest_safe(species, accuracy, WEAKEST_SPECIES, SPECIES_ASSURANCE)
    if len(species) >= TRACKS_TO_TELL:
        unusual = np.quantile([confidence for confidence, _ in species], STOPPED_FOR_UNSEEN_SPECIES)
        lowest = max(lowest, float(_CANDIDATES[unusual > _CANDIDATES].max(initial=0)))
    return Thresholds(
        species=lowest,
        group=_lowest_safe(groups, 0, WEAKEST_GROUP, GROUP_ASSURANCE),
    )


def _log_odds(confidence: np.ndarray) -> np.ndarray:
    """(curves, answers): the log odds of being right."""
    return np.exp(_LOG_SLOPES) * logit(confidence.clip(0.001, 0.999)) + _OFFSETS


def _lowest_safe(answers: list[tuple[float, bool]], mean_chance: float, least_chance: float, assurance: float) -> float:
    confidence, right = np.reshape(answers, (-1, 2)).T
    odds = _log_odds(confidence)
    weights = softmax(_LOG_PRIOR + log_expit(odds * (2 * right - 1)).sum(1))
    at_threshold, passing = expit(_log_odds(_CANDIDATES)), confidence[:, None] >= _CANDIDATES
    # One answer right at the threshold is counted too, which decides where no track passes.
    above_threshold = (expit(odds) @ passing + at_threshold) / (passing.sum(0) + 1)
    support = weights @ ((above_threshold >= mean_chance) & (at_threshold >= least_chance))
    return float(_CANDIDATES[support >= assurance].min(initial=1))
