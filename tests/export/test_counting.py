from dataclasses import replace

import numpy as np

from haulwatch.counting.passages import Seen
from haulwatch.formats.bundle import open_bundle
from haulwatch.formats.viame import LabelledTrack
from haulwatch.formats.weights import ClueWeights
from haulwatch.trip.catch import read_catch
from haulwatch.trip.reading import scratch_log
from haulwatch_model.training.counting import USUAL, Watched, fit_weights
from haulwatch_model.training.watching import deck_for
from tests.scenes import MANIFEST, TAXONOMY, TOP, Thing, add, config_of, observe

# On this boat a fish is always lowered out of sight, and comes up again far to one side.
DOWN, UP = [(0, 850), (1.2, 500), (2.4, 850)], [(0, 850), (1.5, 400), (2.5, 50)]


def odd_boat(fish):
    return [(Thing(DOWN, 9 * n, kind=n % 3, x=400), Thing(UP, 9 * n + 4, kind=n % 3, x=500)) for n in range(fish)]


def watched(fish):
    seen, truth = [], {}
    for number, halves in enumerate(fish):
        track = LabelledTrack(number, "", np.empty(0), np.empty((0, 4)), {"outcome": "aboard"})
        for each in observe(halves, span_s=(halves[0].start_s - 1, halves[0].start_s + 8)):
            truth[len(seen)] = track
            seen.append(Seen.of(len(seen), each, 0, "", TAXONOMY, each.boxes, each.size, TOP, TAXONOMY.species_names))
    return Watched(seen, truth)


def count_with(weights, things):
    detector = MANIFEST.detector.model_copy(update={"counting": weights})
    with scratch_log() as log:
        add(
            log,
            observe(things, span_s=(-1, 40)),
            config_of(),
            manifest=MANIFEST.model_copy(update={"detector": detector}),
        )
        return len(read_catch(log).fish)


def test_training_learns_a_crews_ways_that_the_defaults_do_not_know():
    others = [replace(half, x=half.x + 100) for halves in odd_boat(4) for half in halves]
    assert count_with(ClueWeights(), others) == 8
    assert count_with(fit_weights([watched(odd_boat(60))], MANIFEST.tracking), others) == 4


def test_with_nothing_to_learn_from_the_weights_are_the_defaults():
    assert fit_weights([Watched([], {})], MANIFEST.tracking) == USUAL


def test_a_bundle_keeps_its_fitted_weights_and_its_thresholds_for_grey(footage_bundle):
    manifest = open_bundle(footage_bundle).manifest
    assert manifest.counting.fish != USUAL.fish
    assert manifest.classifier.grey_thresholds


def test_the_deck_comes_from_a_config_beside_the_footage_or_above_it(tmp_path):
    (tmp_path / "config.yaml").write_text("cameras: [{name: north, deck: [[0, 0], [1, 0], [1, 0.5]]}, {name: south}]")
    names = ("north.mp4", "day/north-2.mp4", "south.mp4", "a/b/north.mp4")
    assert [deck_for(tmp_path / name) is not None for name in names] == [True, True, False, False]
