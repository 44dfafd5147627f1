"""The measures, worked by hand."""

import math

import numpy as np
import pytest

from haulwatch.evaluation import breakdowns
from haulwatch.evaluation.boxes import box_scores
from haulwatch.evaluation.counts import ScoredVideo, count_scores
from haulwatch.evaluation.crop_accuracy import Levels, ScoredTrack, answers_for, calibration_error, levels
from haulwatch.formats.taxonomy import Label, Taxonomy
from haulwatch.formats.tuning import Thresholds
from haulwatch.formats.viame import LabelledTrack

TAXONOMY = Taxonomy(groups=[{"name": "Flat", "species": ["Sole", "Halibut"]}, {"name": "Round", "species": ["Cod"]}])
THRESHOLDS = Thresholds(species=0.7, group=0.5)


def answers(*tracks):
    """Each is a true species, and the scores of Sole, Halibut and Cod."""
    scored = [
        ScoredTrack(Label(true // 2, true), np.array([[a + b, c]]), np.array([[a, b, c]])) for true, (a, b, c) in tracks
    ]
    return answers_for(scored, TAXONOMY, "mean")


FOUR = answers((0, (0.9, 0.1, 0)), (0, (0.35, 0.25, 0.4)), (1, (0.55, 0.45, 0)), (2, (0.8, 0, 0.2)))


def test_the_papers_levels_and_charts():
    assert levels(FOUR, THRESHOLDS) == Levels(0.75, 0.5, 0.25, 0.75, stopped=2, proceeded=2)
    charts = breakdowns.by_class({"track": FOUR}, TAXONOMY, THRESHOLDS)
    assert {name: [row["track"] for row in chart.values()] for name, chart in charts.items()} == {
        "precision_1": [0.75, None],
        "precision_2a": [0.5, None, None],
        "precision_2b": [1 / 3, None, 0],
        "stopped": [0.5, 1, 0],
    }
    assert calibration_error(FOUR) == pytest.approx((0.1 + 0.4 + 0.55 + 0.8) / 4)


def test_wilsons_interval_for_eight_of_ten():
    interval = breakdowns.with_interval(FOUR[:1] * 8 + FOUR[2:])
    assert (interval["low"], interval["high"]) == pytest.approx((0.490, 0.943), abs=1e-3)


def test_the_counting_score_leaves_out_species_that_are_neither_there_nor_logged():
    def track(label, frames, left=0):
        return LabelledTrack(
            0, label, np.arange(frames), np.tile([left, 0, left + 9, 9], (frames, 1)), {"best_species": label}
        )

    true = [track("Sole", 4), track("Squid", 2, 50)]
    scores = box_scores([ScoredVideo([track("Sole", 3), track("Cod", 1, 20), track("Cod", 2, 50)], true, TAXONOMY)])
    assert (scores["box_precision"], scores["box_recall"]) == (0.75, 0.75)
    assert scores["counting_score"] == pytest.approx((math.exp(-1 / 4) + 0) / 2)
    assert scores["normalised_counting_score"] == pytest.approx(0.75 * scores["counting_score"])
    assert box_scores([ScoredVideo([], true, TAXONOMY)])["counting_score"] == scores["empty_counting_score"]


def test_kept_error_named_accuracy_and_clean_fish_by_event():
    def track(label, frames, left, outcome, **attributes):
        level = "group" if label == "Flat" else "species"
        attributes |= {"outcome": outcome, "level": level, "best_species": "Sole"}
        return LabelledTrack(0, label, np.array(frames), np.tile([left, 0, left + 9, 9], (len(frames), 1)), attributes)

    true = [
        track("Sole", range(9), 0, "aboard", event="gaffed"),
        track("Sole", range(9), 20, "Aboard", event="plain"),
        track("Cod", range(9), 40, "aboard", event="plain"),
        track("Cod", range(9), 60, "discarded", event="thrown"),
    ]
    logged = [
        track("Sole", range(3), 0, "dropped"),
        track("Sole", range(4, 9), 0, "aboard"),
        track("Flat", range(9), 20, "aboard"),
        track("Sole", range(9), 60, "aboard"),
        track("Sole", range(9), 80, "aboard"),
    ]
    scores = count_scores([ScoredVideo(logged, true, TAXONOMY)])
    assert [scores[name] for name in ("clean", "kept_error", "named_accuracy", "coverage")] == [1, 1 / 3, 1 / 2, 2 / 3]
    assert {event: list(row.values()) for event, row in scores["by_event"].items()} == {
        "gaffed": [1, 2, 1, 0, 0, 1],
        "plain": [2, 1, 1, 1, 1 / 2, None],
        "thrown": [1, 1, 1, 0, None, 0],
    }
