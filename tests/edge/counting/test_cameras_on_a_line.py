from dataclasses import replace

import numpy as np
import pytest

from haulwatch.trip.catch import read_catch
from haulwatch.trip.reading import scratch_log
from haulwatch.trip.records import Revision
from tests.scenes import DROPPED, LANDED, THROWN, Thing, add, config_of, count, observe

FISH = 14
SPAN_S = (-1, 100)


def line(seed, kinds=3, steps_s=(3.5, 7), fish=FISH):
    rng = np.random.default_rng(seed)
    return [
        Thing(LANDED if rng.random() < 0.8 else DROPPED, start_s, kind=int(rng.integers(kinds)), x=300 + 400 * (n % 2))
        for n, start_s in enumerate(rng.uniform(*steps_s, fish).cumsum())
    ]


def both(fore, aft, ahead_s=0.0):
    later = [thing.later(ahead_s) for thing in aft]
    return [*observe(fore, "fore", SPAN_S), *observe(later, "aft", SPAN_S)]


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("ahead_s", [0, 1, -3, 7])
@pytest.mark.parametrize("kinds", [1, 3])
def test_the_footage_shows_that_two_cameras_watch_one_line(kinds, ahead_s, live):
    things = line(1, kinds)
    fish = count(both(things, things, ahead_s), config_of("fore", "aft"), live)
    assert len(fish) == FISH
    assert sum(each.outcome == "aboard" for each in fish) == sum(thing.path is LANDED for thing in things)


def test_a_fish_that_only_one_camera_saw_is_counted_too():
    things = line(2)
    assert len(count(both(things[:4] + things[5:], things[:9] + things[10:], 2), config_of("fore", "aft"))) == FISH


@pytest.mark.parametrize("kinds", [1, 3])
@pytest.mark.parametrize("seed", range(8))
def test_two_lines_hauled_at_once_are_not_merged(seed, kinds):
    observations = both(line(seed, kinds), line(100 + seed, kinds))
    assert len(count(observations, config_of("fore", "aft"), live=seed < 2)) == 2 * FISH


def test_two_lines_in_step_with_one_species_on_every_hook_are_not_merged():
    things = [Thing(LANDED, 4 * n) for n in range(24)]
    assert len(count(both(things, things, 1), config_of("fore", "aft"))) == 48


@pytest.mark.parametrize("fish", [1, 2, FISH])
@pytest.mark.parametrize(("lines", "times"), [(("Main", "main"), 1), (("port", "starboard"), 2)])
def test_the_config_has_the_last_word(lines, times, fish):
    things = line(3, fish=fish)
    config = config_of(*zip(("fore", "aft"), lines, strict=True))
    assert len(count(both(things, things, 2), config, live=True)) == times * fish


def test_too_few_fish_to_tell_go_to_review():
    things = line(3, fish=4)
    fish = count(both(things, things, 1), config_of("fore", "aft"))
    assert len(fish) == 8
    assert sum(each.doubt == "count" for each in fish) >= 4


def test_a_discard_that_one_camera_saw_is_a_discard():
    thrown = Thing(THROWN, 2, hidden=(3, 7))
    [fish] = count(both([replace(thrown, hidden=(3, 9))], [thrown]), config_of(("fore", "a"), ("aft", "a")), live=True)
    assert fish.outcome == "discarded"


def test_a_merge_keeps_the_fish_that_was_reviewed_and_never_joins_two_that_were():
    things, config = line(1), config_of("fore", "aft")
    observations = sorted(both(things, things, 1), key=lambda each: each.end_s)
    with scratch_log() as log:
        add(log, observations[:4], config, live=True)
        assert len(read_catch(log).fish) == 4
        for number in "234":
            log.add(Revision(action="confirm", reviewer="A", fish=number))
        add(log, observations[4:], config, live=True)
        fish = read_catch(log).fish
    assert [each.id for each in fish if each.reviewer] == ["2", "3", "4"]
    assert len(fish) == FISH + 1


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_cameras_on_one_line_that_saw_different_minutes_have_nothing_merged(seed, live):
    things = line(seed)
    fish = count(both(things[:7], things[7:]), config_of(("fore", "a"), ("aft", "a")), live)
    assert len(fish) == FISH


def test_clocks_too_far_apart_put_the_fish_in_doubt():
    things = line(1)
    fish = count(both(things, things, 16), config_of(("fore", "a"), ("aft", "a")))
    assert sum(each.doubt == "count" for each in fish) >= FISH


def test_clocks_too_far_apart_put_the_fish_in_doubt_with_no_line_too():
    things = line(1)
    assert sum(each.doubt == "count" for each in count(both(things, things, 15), config_of("fore", "aft"))) >= FISH


def test_a_duplicate_that_a_reviewer_removed_takes_no_real_fish_with_it():
    things, config = line(1), config_of("fore", "aft")
    observations = sorted(both(things, things, 1), key=lambda each: each.end_s)
    with scratch_log() as log:
        add(log, observations[:4], config, live=True)
        for number in "24":
            log.add(Revision(action="duplicate", reviewer="A", fish=number))
        add(log, observations[4:], config, live=True)
        assert len(read_catch(log).fish) == FISH


@pytest.mark.parametrize(("lines", "live"), [(("a", "a"), False), (("a", "a"), True), ((None, None), False)])
def test_a_clock_that_steps_is_followed(lines, live):
    things = line(1, steps_s=(4, 7), fish=16)
    aft = things[:10] + [each.later(5) for each in things[10:]]
    fish = count(both(things, aft), config_of(*zip(("fore", "aft"), lines, strict=True)), live)
    # Aboard, the first fish after the step may be paired with its neighbour before the step can be seen.
    assert 16 <= len(fish) <= 16 + (live and any(each.doubt == "count" for each in fish))


def test_a_lone_fish_on_clocks_that_are_far_apart_is_in_doubt():
    things = line(3, fish=1)
    assert {each.doubt for each in count(both(things, things, 7), config_of(("fore", "a"), ("aft", "a")))} == {"count"}


def test_the_fish_from_while_one_camera_was_down_do_not_part_the_line():
    things, span_s = line(1, fish=36), (-1, 210)
    observations = [*observe(things, "fore", span_s), *observe(things[:5] + things[-5:], "aft", span_s)]
    assert len(count(observations, config_of("fore", "aft"))) == 36


def test_a_camera_that_saw_only_the_fall_does_not_outweigh_one_that_saw_the_gaff():
    gaffed = Thing([*DROPPED, (3.6, 850), *((4 + age_s, y) for age_s, y in LANDED)], 2)
    [fish] = count(both([Thing(DROPPED, 2)], [gaffed]), config_of(("fore", "a"), ("aft", "a")))
    assert (fish.outcome, fish.doubt) == ("aboard", "outcome")


def test_a_line_that_the_trip_has_shown_is_known_after_a_long_pause():
    things, config = line(1), config_of("fore", "aft")
    with scratch_log() as log:
        add(log, both(things, things, 1), config)
        add(log, both(things[:2], things[:2], 1), config, boot="next")
        assert len(read_catch(log).fish) == FISH + 2
