"""One decision a track: species, else group, else unknown."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from edge.decision.accumulator import Accumulator, Pick
from edge.decision.thresholds import Method, Thresholds
from edge.taxonomy import Taxonomy

Level = Literal["species", "group", "unknown"]
# A track that scores above this as no fish was the detector's mistake. A doubtful one is kept for the reviewer.
MAX_NO_FISH_SCORE = 0.7


@dataclass(frozen=True)
class Evidence:
    """A track's best group and best species, before any threshold. The species may lie in another group."""

    group: Pick
    species: Pick
    no_fish: float


@dataclass(frozen=True)
class Decision:
    """`group` and `species` are what is logged, and are None above the level reached."""

    level: Level
    group: str | None
    species: str | None
    confidence: float
    best_species: str
    best_group: str
    catch: bool

    @property
    def label(self) -> str:
        return self.species or self.group or "unknown"


def weigh(scores: Accumulator, taxonomy: Taxonomy, method: Method) -> Evidence:
    """Confidences are given that the track is a fish, so frames where the crew hid it do not lower them."""
    no_fish = 0.0 if taxonomy.no_fish is None else float(scores.groups.mean[taxonomy.no_fish])
    group = scores.groups.best(method, np.arange(len(taxonomy.groups)) != taxonomy.no_fish)
    species = scores.species.best(method)
    if method == "mean":
        fish = max(1 - no_fish, 1e-6)
        group, species = (Pick(pick.index, min(pick.confidence / fish, 1)) for pick in (group, species))
    return Evidence(group, species, no_fish)


def decide(evidence: Evidence, taxonomy: Taxonomy, thresholds: Thresholds) -> Decision:
    best_species = taxonomy.species_names[evidence.species.index]
    best_group = taxonomy.groups[evidence.group.index]
    best = best_species, best_group.name
    # A group with no species, such as birds, competes with the species directly.
    outscored = not best_group.species and evidence.group.confidence > evidence.species.confidence
    if evidence.species.confidence >= thresholds.species and not outscored:
        group = taxonomy.groups[taxonomy.group_of_species[evidence.species.index]]
        return Decision("species", group.name, best_species, evidence.species.confidence, *best, group.catch)
    if evidence.group.confidence >= thresholds.group:
        return Decision("group", best_group.name, None, evidence.group.confidence, *best, best_group.catch)
    return Decision("unknown", None, None, evidence.group.confidence, *best, True)
