"""Scenes worked by hand, in a picture of 1000 x 1000 whose top quarter is deck."""

import numpy as np
import pytest

from haulwatch.counting.rules import may_be_a_fish, outcome_of
from haulwatch.detection.detector import Traits
from haulwatch.formats.tuning import TrackingRules
from haulwatch.tracking.passage import Deck
from haulwatch.tracking.track import MAX_PATH, Sighting
from haulwatch.tracking.tracker import Tracker

TOP = ((0, 0), (1, 0), (1, 0.25), (0, 0.25))
APPEARANCES = np.eye(4)
LANDED = [(0, 850), (1.5, 400), (2.2, 400), (3, 50)]
DROPPED = [(0, 850), (1.5, 400), (2.2, 400), (2.8, 850)]


def fish(path, start_s=0.0, hidden=(0, 0), appearance=0, score=0.8):
    times, heights = np.array(path).T

    def at(time_s):
        age_s = time_s - start_s
        if 0 <= age_s <= times[-1] and not hidden[0] < age_s < hidden[1]:
            return 500 + 30 * np.sin(5 * age_s), np.interp(age_s, times, heights), score, appearance
        return None

    return at


def run(scene, seconds=10, fps=15, polygon=TOP, turn=lambda x, y: (x, y)):
    tracker, ended = Tracker(TrackingRules(), 0.5), []
    deck = polygon and Deck([turn(1000 * x, 1000 * y) for x, y in polygon] / np.array(1000), (1000, 1000))
    for index in range(round(seconds * fps)):
        time_s = index / fps
        ended += [(track, False) for track in tracker.expire(time_s)]
        shown = [seen for each in scene if (seen := each(time_s))]
        boxes = [np.tile(turn(x, y), 2) + np.array([-50, -50, 50, 50]) for x, y, _, _ in shown]
        sightings = [
            Sighting("", index, time_s, box, each[2], deck.distance(box) if deck else None)
            for box, each in zip(boxes, shown, strict=True)
        ]
        tracker.update(time_s, sightings, APPEARANCES[[each[3] for each in shown]])
    ended += [(track, True) for track in tracker.expire(np.inf)]
    return sorted(
        ((t, outcome_of(t.passage, cut)) for t, cut in ended if may_be_a_fish(t, TrackingRules(), Traits((1, 1), 0.5))),
        key=lambda f: f[0].path[0].time_s,
    )


SCENES = {
    "landed": ([fish(LANDED)], ["aboard"]),
    "dropped": ([fish(DROPPED)], ["dropped"]),
    "behind the crew": ([fish(LANDED, hidden=(1.3, 2.5))], ["aboard"]),
    "lifted in unseen": ([fish(LANDED, hidden=(2.2, 9))], ["aboard"]),
    "one falls past the next": ([fish(DROPPED), fish(LANDED, 1.7, appearance=1)], ["dropped", "aboard"]),
    "the next surfaces where one fell": ([fish(DROPPED), fish(LANDED, 3.3)], ["dropped", "aboard"]),
    "its twin surfaces as it lands": ([fish(DROPPED), fish(LANDED, 2.85)], ["dropped", "aboard"]),
    "it floats a while after the fall": ([fish([*DROPPED, (6, 860)])], ["dropped"]),
    "it slips and is gaffed again": ([fish([(0, 850), (1.5, 400), (2, 550), (3.5, 50)])], ["aboard"]),
    "two meet at the roller": (
        [fish([(0, 850), (1, 400), (3, 400), (3.6, 850)]), fish(LANDED, 0.7, hidden=(1.4, 1.9), appearance=1)],
        ["dropped", "aboard"],
    ),
    "lying on deck": ([fish([(0, 100), (8, 100)])], []),
    "a flicker": ([fish([(0, 700), (0.2, 700)])], []),
    "too faint to start": ([fish(LANDED, score=0.4)], []),
}


@pytest.mark.parametrize("fps", [5, 15, 30])
@pytest.mark.parametrize("name", SCENES)
def test_each_fish_is_counted_once_with_its_outcome(name, fps):
    scene, outcomes = SCENES[name]
    assert [outcome for _, outcome in run(scene, fps=fps)] == outcomes


@pytest.mark.parametrize("turn", [lambda x, y: (y, x), lambda x, y: (x, 1000 - y), lambda x, y: (1000 - y, x)])
def test_the_deck_may_lie_on_any_side(turn):
    assert [outcome for _, outcome in run(SCENES["one falls past the next"][0], turn=turn)] == ["dropped", "aboard"]


@pytest.mark.parametrize("name", [name for name in SCENES if name != "lying on deck"])
def test_counts_hold_with_no_deck_polygon(name):
    scene, outcomes = SCENES[name]
    assert len(run(scene, polygon=None)) == len(outcomes)


def test_the_outcome_is_unknown_with_no_deck_or_when_the_footage_ends_first():
    assert [outcome for _, outcome in run([fish(LANDED)], polygon=None)] == ["unknown"]
    assert [outcome for _, outcome in run([fish(LANDED)], seconds=2)] == ["unknown"]


def test_what_never_rises_counts_only_if_it_is_long_in_plain_view():
    glimpse, foam, lost = (
        fish([(0, 800), (seconds, 790)], score=score) for seconds, score in ((1, 0.8), (3, 0.52), (3, 0.8))
    )
    assert [[outcome for _, outcome in run([each])] for each in (glimpse, foam, lost)] == [[], [], ["dropped"]]


def test_the_pictures_border_is_no_edge_of_the_deck():
    deck = Deck(TOP, (1000, 1000))
    assert [deck.distance(np.array([x, y, x, y])) for x, y in ((500, 10), (5, 100), (5, 400))] == [-240, -150, 150]


def test_a_fish_that_hangs_for_minutes_is_one_track_of_bounded_size():
    [(track, _)] = run([fish([(0, 600), (400, 600)])], seconds=400)
    assert track.sightings == 6000
    assert len(track.path) <= MAX_PATH
    assert (track.path[0].frame, track.last.frame) == (0, 5999)
