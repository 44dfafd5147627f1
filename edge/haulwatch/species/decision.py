"""One decision a track: species, else group, else unknown."""

from dataclasses import dataclass

import numpy as np

from haulwatch.formats.taxonomy import Taxonomy
from haulwatch.formats.tuning import Method, Thresholds
from haulwatch.species.accumulator import Accumulator, Pick
from haulwatch.species.naming import Level

# A track that scores above this as no fish was the detector's mistake. A doubtful one is kept for the reviewer.
MAX_NO_FISH_SCORE = 0.7
# Above this it is hardly ever part of a fish, so little is spent on it.
SURELY_NO_FISH = 0.8


@dataclass(frozen=True)
class Evidence:
    """A track's best group and best species, before any threshold. The species may lie in another group."""

    group: Pick
    species: Pick


@dataclass(frozen=True, kw_only=True)
class Decision:
    """`group` and `species` are None above the level reached. The rest is what it takes to decide again."""

    level: Level
    label: str
    group: str | None
    species: str | None
    confidence: float
    catch: bool
    best_species: str
    species_confidence: float
    species_threshold: float
    best_group: str
    group_confidence: float
    group_threshold: float


def weigh(scores: Accumulator, taxonomy: Taxonomy, method: Method) -> Evidence:
    """Confidences are given that the track is a fish, so frames where the crew hid it do not lower them."""
    no_fish = 0.0 if taxonomy.no_fish is None else float(scores.groups.mean[taxonomy.no_fish])
    group = scores.groups.best(method, np.arange(len(taxonomy.groups)) != taxonomy.no_fish)
    species = scores.species.best(method)
    if method == "mean":
        fish = max(1 - no_fish, 1e-6)
        group, species = (Pick(pick.index, min(pick.confidence / fish, 1)) for pick in (group, species))
    return Evidence(group, species)


def decide(evidence: Evidence, taxonomy: Taxonomy, thresholds: Thresholds) -> Decision:
    best_species = taxonomy.species_names[evidence.species.index]
    best_group = taxonomy.groups[evidence.group.index]
    # A group with no species, such as birds, competes with the species directly.
    outscored = not best_group.species and evidence.group.confidence > evidence.species.confidence
    group, species = best_group if evidence.group.confidence >= thresholds.group else None, None
    if evidence.species.confidence >= thresholds.species and not outscored:
        group, species = taxonomy.groups[taxonomy.group_of_species[evidence.species.index]], best_species
    return Decision(
        level="species" if species else "group" if group else "unknown",
        label=species or (group.name if group else "unknown"),
        group=group.name if group else None,
        species=species,
        confidence=round((evidence.species if species else evidence.group).confidence, 4),
        catch=group.catch if group else True,
        best_species=best_species,
        species_confidence=evidence.species.confidence,
        species_threshold=thresholds.species,
        best_group=best_group.name,
        group_confidence=evidence.group.confidence,
        group_threshold=thresholds.group,
    )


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
    if fish.mean() < 1 - SURELY_NO_FISH and is_clear(1 - fish - MAX_NO_FISH_SCORE):
        return True
    over_species = species_scores[:, species_scores.mean(0).argmax()] - thresholds.species * fish
    over_group = groups[:, groups.mean(0).argmax()] - thresholds.group * fish
    if not (is_clear(1 - fish - MAX_NO_FISH_SCORE) and is_clear(over_species) and has_a_clear_leader(species_scores)):
        return False
    return over_species.mean() > 0 or (is_clear(over_group) and has_a_clear_leader(groups))
