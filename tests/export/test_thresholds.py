import numpy as np
import pytest
from scipy.special import expit, logit

from haulwatch.formats.taxonomy import Label
from haulwatch.species.accumulator import Pick
from haulwatch.species.decision import Evidence
from haulwatch_model.thresholds import fit_thresholds


def simulated(tracks, seed, overconfidence=0.0):
    """Answers, whether each is right, and the true chance of that."""
    rng = np.random.default_rng(seed)
    confidence = rng.beta(4, 1, tracks)
    chance = expit(logit(confidence) - overconfidence)
    right = rng.random(tracks) < chance
    evidence = [Evidence(Pick(0, 1.0), Pick(int(not r), c)) for r, c in zip(right, confidence, strict=True)]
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
    flawless = [Evidence(Pick(0, 1.0), Pick(0, confidence)) for confidence in (0.6, 0.8, 0.95)]
    fitted = [fit_thresholds(flawless * n, [Label(0, 0)] * 3 * n, 0.95).species for n in (0, 1, 10, 100)]
    assert fitted[0] > fitted[1] > fitted[2] > fitted[3]
    assert fitted[0] > 0.95


def test_one_confident_mistake_does_not_shut_out_every_species():
    evidence = [Evidence(Pick(0, 1.0), Pick(0, 0.98))] * 400 + [Evidence(Pick(0, 1.0), Pick(1, 0.99))]
    assert fit_thresholds(evidence, [Label(0, 0)] * 401, 0.95).species < 0.98


def test_with_many_tracks_the_least_sure_stop_even_where_all_are_right():
    evidence = [Evidence(Pick(0, 1.0), Pick(0, confidence)) for confidence in np.linspace(0.9, 1, 500)]
    assert fit_thresholds(evidence, [Label(0, 0)] * 500, 0.9).species == pytest.approx(0.9, abs=0.006)
