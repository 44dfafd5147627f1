import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit

from edge.decision.accumulator import Accumulator, Pick, accumulate
from edge.decision.fitting import fit_thresholds
from edge.decision.rule import Evidence, decide, weigh
from edge.decision.thresholds import METHODS, Thresholds
from edge.taxonomy import Label, Taxonomy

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


def simulated(tracks, seed, overconfidence=0.0):
    """Answers, whether each is right, and the true chance of that."""
    rng = np.random.default_rng(seed)
    confidence = rng.beta(4, 1, tracks)
    chance = expit(logit(confidence) - overconfidence)
    right = rng.random(tracks) < chance
    evidence = [Evidence(Pick(0, 1.0), Pick(int(not r), c), 0) for r, c in zip(right, confidence, strict=True)]
    return evidence, confidence, chance


@pytest.mark.parametrize("tracks", [10, 40, 1000])
@pytest.mark.parametrize("overconfidence", [0, 0.5])
def test_fitted_thresholds_usually_keep_the_stated_accuracy_on_new_fish(tracks, overconfidence):
    _, confidence, chance = simulated(20_000, 999, overconfidence)
    fitted = [
        fit_thresholds(simulated(tracks, seed, overconfidence)[0], [Label(0, 0)] * tracks, 0.9) for seed in range(20)
    ]
    assert np.mean([chance[confidence >= each.species].mean() >= 0.89 for each in fitted]) >= 0.75
    assert np.median([np.mean(confidence >= each.species) for each in fitted]) > 0.1


def test_the_fewer_the_tracks_the_more_cautious_the_threshold():
    flawless = [Evidence(Pick(0, 1.0), Pick(0, confidence), 0) for confidence in (0.6, 0.8, 0.95)]
    fitted = [fit_thresholds(flawless * n, [Label(0, 0)] * 3 * n, 0.95).species for n in (0, 1, 10, 100)]
    assert fitted[0] > fitted[1] > fitted[2] > fitted[3]
    assert fitted[0] > 0.95


def test_one_confident_mistake_does_not_shut_out_every_species():
    evidence = [Evidence(Pick(0, 1.0), Pick(0, 0.98), 0)] * 400 + [Evidence(Pick(0, 1.0), Pick(1, 0.99), 0)]
    assert fit_thresholds(evidence, [Label(0, 0)] * 401, 0.95).species < 0.98


def test_with_many_tracks_the_least_sure_stop_even_where_all_are_right():
    evidence = [Evidence(Pick(0, 1.0), Pick(0, confidence), 0) for confidence in np.linspace(0.9, 1, 500)]
    assert fit_thresholds(evidence, [Label(0, 0)] * 500, 0.9).species == pytest.approx(0.9, abs=0.006)
