import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from haulwatch.formats.taxonomy import Taxonomy
from haulwatch.formats.tuning import METHODS, Thresholds
from haulwatch.species.accumulator import Accumulator, Pick, accumulate
from haulwatch.species.decision import decide, weigh

GROUPS = [{"name": "Flat", "species": ["Sole", "Halibut"]}, {"name": "Round", "species": ["Cod"]}]
TAXONOMY = Taxonomy(groups=[*GROUPS, {"name": "Bird", "catch": False}]).with_no_fish()


def accumulated(*frames):
    """Each frame gives the shares of Sole, Halibut, Cod, Bird and No fish."""
    shares = np.array(frames)
    return accumulate(np.column_stack([shares[:, :2].sum(1), shares[:, 2:]]), shares[:, :3])


def test_mean_and_vote_worked_by_hand():
    scores = accumulated([0.5, 0.4, 0.1, 0, 0], [0.6, 0.3, 0.1, 0, 0], [0, 1, 0, 0, 0]).species
    assert scores.best("mean") == Pick(1, pytest.approx(1.7 / 3))
    assert scores.best("vote") == Pick(0, pytest.approx(0.55))


@given(st.integers(0, 1000), st.integers(2, 40), st.sampled_from(METHODS))
def test_batching_changes_nothing(seed, frames, method):
    rng = np.random.default_rng(seed)
    scores, cut = rng.dirichlet(np.ones(4), frames), rng.integers(1, frames)
    in_parts = accumulate(scores[:cut], scores[:cut])
    in_parts.add(scores[cut:], scores[cut:])
    whole = accumulate(scores, scores).species.best(method)
    assert in_parts.species.best(method) == Pick(whole.index, pytest.approx(whole.confidence))


def test_memory_does_not_grow_with_the_track():
    scores, sizes = Accumulator(2, 3), set()
    for _ in range(3):
        scores.add(np.full((1000, 2), 0.5), np.full((1000, 3), 1 / 3))
        sizes.add(len(pickle.dumps(scores)))
    assert len(sizes) == 1


@pytest.mark.parametrize(
    ("shares", "species_threshold", "level", "group", "label", "catch"),
    [
        ([0.9, 0.1, 0, 0, 0], 0.8, "species", "Flat", "Sole", True),
        ([0.5, 0.4, 0.1, 0, 0], 0.8, "group", "Flat", "Flat", True),
        ([0.3, 0.2, 0.4, 0.1, 0], 0.8, "unknown", None, "unknown", True),
        ([0.3, 0.3, 0.4, 0, 0], 0.3, "species", "Round", "Cod", True),
        ([0.3, 0, 0, 0.7, 0], 0.2, "group", "Bird", "Bird", False),
        ([0.54, 0.06, 0, 0, 0.4], 0.8, "species", "Flat", "Sole", True),
    ],
)
def test_species_else_group_else_unknown(shares, species_threshold, level, group, label, catch):
    evidence = weigh(accumulated(shares), TAXONOMY, "mean")
    decision = decide(evidence, TAXONOMY, Thresholds(species=species_threshold, group=0.6))
    assert (decision.level, decision.group, decision.label, decision.catch) == (level, group, label, catch)
