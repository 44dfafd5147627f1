from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from haulwatch.counting.deck import Deck
from haulwatch.counting.fates import may_be_a_fish
from haulwatch.counting.passages import Passage, Seen
from haulwatch.formats.taxonomy import Taxonomy
from haulwatch.formats.tuning import TrackingRules
from haulwatch.tracking.track import MAX_PATH
from haulwatch.trip.catch import read_catch
from haulwatch.trip.members import observations_of
from haulwatch.trip.reading import scratch_log
from haulwatch.trip.records import Amendment, Revision
from tests.scenes import DROPPED, LANDED, MANIFEST, TAXONOMY, THROWN, TOP, Thing, add, config_of, count, observe

DUNKED = Thing([(0, 850), (1.2, 500), (2.2, 870), (3.4, 870), (5, 400), (6, 50)], hidden=(2.2, 3.4))
GAFFED = Thing([(0, 850), (1.5, 400), (2.1, 820), (4.5, 820), (5.5, 400), (6.2, 50)], hidden=(1.6, 2.3))
COVERED = Thing([(0, 850), (1.5, 400), (5, 400), (6, 50)], hidden=(1.4, 4.8))
DISCARD = Thing(THROWN, hidden=(3, 7))
SCENES = {
    "landed": ([Thing(LANDED)], ["aboard"]),
    "dropped": ([Thing(DROPPED)], ["dropped"]),
    "behind the crew": ([Thing(LANDED, hidden=(1.3, 2.5))], ["aboard"]),
    "long behind the crew": ([COVERED], ["aboard"]),
    "lifted in unseen": ([Thing(LANDED, hidden=(2.2, 9))], ["aboard"]),
    "dunked": ([DUNKED], ["aboard"]),
    "gaffed": ([GAFFED], ["aboard"]),
    "thrown back": ([DISCARD], ["discarded"]),
    "thrown back after the next has landed": ([DISCARD, Thing(LANDED, 2.5, kind=1, x=700)], ["discarded", "aboard"]),
    "it flops about on deck": ([Thing([*LANDED, (5, 200), (9, 100), (12, 200)], hidden=(5, 8))], ["aboard"]),
    "one falls past the next": ([Thing(DROPPED), Thing(LANDED, 1.7, kind=1)], ["dropped", "aboard"]),
    "another kind surfaces where one fell": ([Thing(DROPPED), Thing(LANDED, 3.5, kind=1)], ["dropped", "aboard"]),
    "a larger one surfaces where one fell": ([Thing(DROPPED), Thing(LANDED, 4, side=170)], ["dropped", "aboard"]),
    "its twin surfaces where one fell, later": ([Thing(DROPPED), Thing(LANDED, 12)], ["dropped", "aboard"]),
    "its twin surfaces while it is hidden": ([COVERED, Thing(LANDED, 3.5, x=650)], ["aboard", "aboard"]),
    "twins on every hook": ([Thing(LANDED, 2 * n) for n in range(6)], ["aboard"] * 6),
    "it floats a while after the fall": ([Thing([*DROPPED, (6, 860)], hidden=(2.3, 3))], ["dropped"]),
    "it is held at the surface and cut loose": ([Thing([(0, 850), (5, 800)], side=300)], ["dropped"]),
    "a buoy comes up the line": ([Thing(LANDED, kind=None, score=0.55)], []),
    "lying on deck": ([Thing([(0, 100), (8, 100)])], []),
    "thrown over, and never seen to land": ([Thing([(0, 50), (1.2, 850)])], []),
    "a flicker": ([Thing([(0, 700), (0.2, 700)])], []),
    "too faint to start": ([Thing(LANDED, score=0.35)], []),
}


def outcomes(fish):
    return [each.outcome for each in fish]


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize(("fps", "speed"), [(5, 1), (15, 1), (30, 1), (15, 0.5), (15, 2)])
@pytest.mark.parametrize("name", SCENES)
def test_each_fish_is_counted_once_with_its_outcome(name, fps, speed, live):
    scene, expected = SCENES[name]
    assert outcomes(count(observe(scene, fps=fps, speed=speed), live=live)) == expected


@pytest.mark.parametrize("turn", [lambda x, y: (y, x), lambda x, y: (x, 1000 - y), lambda x, y: (1000 - y, x)])
def test_the_deck_may_lie_on_any_side(turn):
    scene, expected = SCENES["thrown back after the next has landed"]
    deck = [np.divide(turn(1000 * x, 1000 * y), 1000).tolist() for x, y in TOP]
    assert outcomes(count(observe(scene, turn=turn), config_of(deck=deck))) == expected


@pytest.mark.parametrize("name", [name for name, (_, expected) in SCENES.items() if "aboard" in expected])
def test_counts_hold_with_no_deck_and_outcomes_are_unknown(name):
    scene, expected = SCENES[name]
    assert outcomes(count(observe(scene), config_of(deck=None))) == ["unknown"] * len(expected)


def test_the_outcome_is_unknown_when_the_footage_ends_first():
    assert outcomes(count(observe([Thing(LANDED)], span_s=(-1, 2)))) == ["unknown"]


def test_the_pictures_border_is_no_edge_of_the_deck():
    assert Deck(TOP, (1000, 1000)).distances(np.array([(500, 10), (5, 100), (5, 400)])).tolist() == [-240, -150, 150]


def test_a_fish_that_hangs_for_minutes_is_one_observation_of_bounded_size():
    [seen] = observe([Thing([(0, 600), (400, 600)])], span_s=(0, 400))
    assert (seen.frames, seen.boxes[0, 0], seen.boxes[-1, 0]) == (6000, 0, 5999)
    assert len(seen.boxes) <= MAX_PATH


def test_aboard_a_fish_is_logged_at_once_and_amended_when_more_is_seen():
    with scratch_log() as log:
        changes = add(log, observe([DISCARD]), config_of(), live=True)
        assert [(each.fish, each.record.outcome) for each in changes] == [(1, "aboard"), (1, "discarded")]
        assert isinstance(changes[1].record, Amendment)
        [fish] = read_catch(log).fish
        assert (fish.id, round(fish.start_s), round(fish.end_s), observations_of(log, 1)) == ("1", 0, 8, [1, 2])


def test_a_link_that_could_go_either_way_is_in_doubt_and_a_plain_fish_is_not():
    twins = count(observe([Thing(LANDED), Thing(THROWN, 0.3, hidden=(3, 7), x=700)]))
    assert [each.doubt for each in twins if each.outcome == "discarded"] == ["count"]
    [alone] = count(observe([Thing(LANDED)]))
    assert (alone.doubt, alone.count_confidence > 0.9, alone.outcome_confidence > 0.9) == (None, True, True)


@given(st.sampled_from([COVERED, DUNKED, GAFFED, DISCARD]), st.floats(0.7, 5.5), st.floats(0, 0.6))
def test_a_restart_with_a_short_gap_at_any_moment_doubles_nothing(thing, stop_s, lost_s):
    with scratch_log() as log:
        for span_s in ((-1, stop_s), (stop_s + lost_s, 12)):
            add(log, observe([thing], span_s=span_s), config_of(), live=True)
        assert outcomes(read_catch(log).fish) == ["discarded" if thing is DISCARD else "aboard"]


@pytest.mark.parametrize(("ends_s", "parts"), [(2.4, [(1,), (2,)]), (1, [])])
def test_a_link_from_a_files_first_moments_is_weighed_again_when_the_file_before_comes(ends_s, parts):
    def seen(number, each, video):
        return Seen.of(number, each, video, "", TAXONOMY, each.boxes, each.size, TOP, TAXONOMY.species_names)

    stub, thrown = observe([DISCARD], span_s=(2.4, 12))
    [earlier] = observe([DISCARD], span_s=(-1, ends_s))
    parted = Passage((seen(1, stub, "later"), seen(2, thrown, "later"))).parted_by(seen(3, earlier, "earlier"))
    assert [tuple(each.id for each in part) for part in parted] == parts


def test_a_fish_is_followed_through_a_change_of_model_and_named_by_the_new_one():
    groups = TAXONOMY.model_dump()["groups"]
    groups[0]["name"] = "Renamed"
    other = MANIFEST.model_copy(update={"taxonomy": Taxonomy(**TAXONOMY.model_dump() | {"groups": groups})})
    first, second = observe([COVERED])
    with scratch_log() as log:
        add(log, [first], config_of(), live=True)
        add(log, [replace(second, appearance=np.ones(3))], config_of(), live=True, model="another", manifest=other)
        assert [(fish.group, fish.outcome) for fish in read_catch(log).fish] == [("Renamed", "aboard")]


def test_a_reviewers_outcome_outlasts_an_amendment():
    first, second = observe([DISCARD])
    with scratch_log() as log:
        add(log, [first], config_of())
        log.add(Revision(action="outcome", reviewer="A", fish="1", outcome="dropped"))
        add(log, [second], config_of())
        assert [(fish.outcome, round(fish.end_s)) for fish in read_catch(log).fish] == [("dropped", 8)]


def test_the_config_limits_how_long_a_fish_may_be_hidden():
    assert outcomes(count(observe([DISCARD]), config_of(tracking={"max_hidden_s": 2}))) == ["aboard"]


@pytest.mark.parametrize(("unsure", "is_unfamiliar"), [(1, False), (10, True)])
def test_where_most_fish_are_unsure_even_the_sure_ones_get_no_species(unsure, is_unfamiliar):
    def blurred(seen):
        species = np.full(len(TAXONOMY.species_names), 1 / len(TAXONOMY.species_names))
        return replace(seen, species_scores=species)

    seen = list(observe([Thing(LANDED, 4 * n) for n in range(12)], span_s=(-1, 50)))
    fish = count([*map(blurred, seen[:unsure]), *seen[unsure:]])
    assert [each.doubt == "unfamiliar picture" for each in fish] == [is_unfamiliar] * 12
    assert (fish[-1].species is None) == is_unfamiliar


@pytest.mark.parametrize(("closeness", "is_unfamiliar"), [((0.5, 1.2, 0.9), False), ((1.3, 0.4, 0.35), True)])
def test_where_fish_look_like_no_species_even_the_first_and_surest_loses_its_name(closeness, is_unfamiliar):
    seen = observe([Thing(LANDED, 4 * n) for n in range(15)], span_s=(-1, 62))
    fish = count([replace(each, closeness=closeness[n % 3]) for n, each in enumerate(seen)])
    assert [(each.doubt == "unfamiliar picture", not each.species) for each in fish] == [(is_unfamiliar,) * 2] * 15


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize(("spell", "is_unfamiliar"), [((0.8, 0.35, 0.35, 0.35), True), ((0.95, 0.4, 0.9, 0.45), False)])
def test_a_strange_spell_of_four_fish_loses_its_names_and_costs_no_others(spell, is_unfamiliar, live):
    closeness = [1] * 8 + [*spell] + [1] * 8
    seen = observe([Thing(LANDED, 4 * n) for n in range(20)], span_s=(-1, 82))
    fish = count([replace(each, closeness=own) for each, own in zip(seen, closeness, strict=True)], live=live)
    assert [not each.species for each in fish] == [False] * 8 + [is_unfamiliar] * 4 + [False] * 8


@pytest.mark.parametrize(("least", "is_enough"), [(3, False), (2, True)])
def test_a_bundle_may_let_two_sightings_be_a_fish(least, is_enough):
    [seen] = (replace(each, frames=2) for each in observe([Thing(LANDED)]))
    passage = Passage((Seen.of(1, seen, "boot", "", TAXONOMY, seen.boxes, seen.size, TOP, TAXONOMY.species_names),))
    assert may_be_a_fish(passage, TrackingRules(min_sightings=least)) == is_enough


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize(("own", "is_unfamiliar"), [(0.6, True), (0.9, False)])
def test_junk_that_passes_for_fish_costs_a_far_fish_its_name(own, is_unfamiliar, live):
    fish = [replace(each, closeness=1) for each in observe([Thing(LANDED, 20 * n) for n in range(5)], span_s=(-1, 85))]
    fish[2] = replace(fish[2], closeness=own)
    foam = observe(
        [Thing([(0, 900), (1, 900)], 37 + 1.5 * n, kind=1, score=0.45, x=150) for n in range(5)], span_s=(30, 50)
    )
    counted = count([*fish, *(replace(each, closeness=0.25) for each in foam)], live=live)
    assert [each.doubt == "unfamiliar picture" for each in counted if each.start_s > 30] == [
        is_unfamiliar,
        False,
        False,
    ]


@pytest.mark.parametrize(
    "scene",
    [
        [Thing([(0, 850), (1.5, 400), (2.2, 950), (4.6, 950)]), Thing([(0, 900), (1.5, 400), (2.3, 50)], 3.2)],
        *(
            [Thing([(0, 850), (1.5, 400), (2.3, 960)]), Thing([(0, 960), *LANDED[1:]], s, x=x)]
            for s, x in [(5, 600), (9, 750)]
        ),
    ],
    ids=["its box stays behind", "out of the picture", "far out of the picture"],
)
def test_a_fish_that_is_gaffed_at_the_pictures_border_is_counted_once_or_doubted(scene):
    assert [each.doubt for each in count(observe(scene))][1:] in ([], ["count"])


HELD_UP = Thing([(0, 850), (1.5, 400), (200, 400), (201, 50)], hidden=(1.4, 199.7))


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize(
    ("scene", "expected"),
    [
        ([HELD_UP], 1),
        ([replace(HELD_UP, hidden=(1.4, 300)), replace(HELD_UP, hidden=(-1, 199.7), kind=1, side=170)], 2),
        ([HELD_UP, Thing(LANDED, 60, kind=1)], 3),
        ([replace(HELD_UP, path=[(0, 850), (1.5, 690), (200, 690), (202, 50)])], 1),
        ([HELD_UP, Thing([(0, 100), (3, 120)], 60, kind=1, x=150)], 1),
        ([Thing([*DROPPED[:3], (2.5, 560)]), Thing([(0, 560), (1, 400), (2, 50)], 200)], 2),
    ],
    ids=["the same", "another kind", "the line has moved on", "low down", "one lies on deck", "it was falling"],
)
def test_on_a_line_that_has_stopped_a_fish_may_be_hidden_for_minutes(scene, expected, live):
    assert len(count(observe(scene, span_s=(-1, 205), fps=8), live=live)) == expected


def test_the_line_is_not_taken_to_have_stopped_while_the_camera_was_off():
    twins = [Thing(LANDED), Thing(LANDED, 100)]
    assert len(count([*observe(twins, span_s=(-1, 2)), *observe(twins, span_s=(101.6, 110))])) == 2


@pytest.mark.parametrize("speed", [0.5, 1, 2])
def test_a_fish_that_is_lost_early_in_its_fall_is_not_aboard(speed):
    thrown = Thing([*THROWN[:-1], (7.6, 420)], hidden=(3, 7))
    assert outcomes(count(observe([thrown], speed=speed, fps=7.5))) == ["discarded"]


def test_a_fish_that_has_only_just_landed_is_not_the_one_thrown_back_elsewhere():
    scene = [replace(DISCARD, x=150), Thing(LANDED, 3.9, x=850)]
    assert outcomes(count(observe(scene))) == ["discarded", "aboard"]


def test_a_fish_that_dips_high_up_and_is_lost_has_a_doubtful_outcome():
    [fish] = count(observe([Thing([(0, 850), (1.8, 310), (2.2, 310), (2.45, 490)])]))
    assert fish.doubt == "outcome"
