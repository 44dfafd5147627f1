"""Whether more views of a fish could still change its answer."""

import numpy as np

from edge.decision.rule import MAX_NO_FISH_SCORE
from edge.decision.thresholds import Thresholds

# In standard errors. The spread of a few views can be small by chance, so it is taken to be at least this.
CAUTION, LEAST_SPREAD = 3.0, 0.02


def is_settled(
    group_scores: np.ndarray, species_scores: np.ndarray, unseen: int, no_fish: int | None, thresholds: Thresholds
) -> bool:
    """Scores are (views, classes), for an even sample of a track that has `unseen` more views."""
    seen = len(group_scores)
    doubt = CAUTION * np.sqrt(unseen / (seen + unseen) / seen)

    def is_clear(margins: np.ndarray) -> bool:
        return bool(abs(margins.mean()) > doubt * max(margins.std(ddof=1), LEAST_SPREAD))

    def has_a_clear_leader(scores: np.ndarray) -> bool:
        ranked = scores[:, np.argsort(-scores.mean(0))]
        return ranked.shape[1] < 2 or is_clear(ranked[:, 0] - ranked[:, 1])

    groups = group_scores if no_fish is None else np.delete(group_scores, no_fish, axis=1)
    fish = groups.sum(1)
    over_species = species_scores[:, species_scores.mean(0).argmax()] - thresholds.species * fish
    over_group = groups[:, groups.mean(0).argmax()] - thresholds.group * fish
    if not (is_clear(1 - fish - MAX_NO_FISH_SCORE) and is_clear(over_species) and has_a_clear_leader(species_scores)):
        return False
    return over_species.mean() > 0 or (is_clear(over_group) and has_a_clear_leader(groups))
