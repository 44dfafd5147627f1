"""Corrections that come twice, late or from two people, and those that cannot be applied."""

import json
import shutil
import tracemalloc

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from haulwatch import open_trip
from haulwatch.demo.haul import draw_haul
from haulwatch.demo.showing import CONFIG
from haulwatch.formats.sheets import read_records
from haulwatch.review.corrections import Intake
from haulwatch.trip.catch import read_catch
from haulwatch.trip.names import Names
from haulwatch.trip.reading import read_log, scratch_log
from haulwatch.trip.standing import Standing
from tests.commands import haulwatch, read_csv, replay, write_csv


def correct(trip, rows, *options, status=0):
    return haulwatch("correct", trip, write_csv(trip.parent / "edited.csv", rows), *options, status=status)


def ids(trip):
    return [row["id"] for row in read_csv(trip / "catch.csv")]


def test_an_older_copy_does_not_bring_back_a_removed_fish_unless_it_overrules(copy):
    rows = read_csv(copy / "catch.csv")
    correct(copy, [rows[0] | {"review": "not a fish"}], "--reviewer", "First")
    stale = [rows[0] | {"label": "Rockfishes"}, rows[1] | {"note": "large"}]
    said = correct(copy, stale, status=1).stderr
    assert 'line 2: This says "Rockfishes", but meanwhile First said "not a fish" of fish 1' in said
    assert ("1" in ids(copy), read_csv(copy / "catch.csv")[0]["note"]) == (False, "large")
    correct(copy, stale, "--overrule")
    assert "1" in ids(copy)
    haulwatch("withdraw", copy, 3)
    assert "1" not in ids(copy)
    assert "in the log already" in correct(copy, stale).stderr
    assert [row["withdrawn"] for row in read_csv(copy / "review-history.csv")] == ["", "", "yes", ""]


def test_a_second_missed_fish_like_the_first_is_added_and_two_reviewers_of_one_are_told(copy):
    original, missed = read_csv(copy / "catch.csv"), {"label": "Drawn cod", "haul": 1}
    for _ in range(2):
        correct(copy, [*read_csv(copy / "catch.csv"), missed])
    assert ids(copy)[-2:] == ["M1", "M2"]
    assert "meanwhile" in correct(copy, [*original, missed | {"outcome": "aboard"}], status=1).stderr


def test_a_mended_row_is_not_a_second_fish_and_anothers_like_row_is_not_dropped(copy):
    rows, missed = read_csv(copy / "catch.csv"), {"label": "Drawn cod", "haul": 1}
    correct(copy, [*rows, missed])
    assert "meanwhile" in correct(copy, [*rows, missed | {"label": "Drawn sablefish"}], status=1).stderr
    assert "meanwhile" in correct(copy, [*rows, missed], "--reviewer", "Another", status=1).stderr
    correct(copy, [*rows, missed | {"label": "Drawn sablefish"}, missed])
    assert ids(copy)[len(rows) :] == ["M1", "M2"]


def test_an_added_fish_is_not_withdrawn_from_under_a_merge(copy):
    merge = {"id": 1, "action": "duplicate", "same_as": "M1"}
    correct(copy, [{"action": "missed", "label": "Drawn cod", "split_from": 1}, merge])
    assert "fish 1 was merged into M1" in haulwatch("withdraw", copy, 1, status=2).stderr
    haulwatch("withdraw", copy, 2, 1)


def test_an_added_fish_gives_way_to_one_that_a_second_camera_counts_later(haul, tmp_path):
    hidden, trip = haul[1][2], tmp_path / "trip"
    draw_haul(fore := tmp_path / "fore_20270301_120000.mp4", 2, 16, fish=[e for e in haul[1] if e is not hidden])
    [camera] = yaml.safe_load(CONFIG.read_text())["cameras"]
    cameras = [camera | {"name": name, "line": "one"} for name in ("fore", "aft")]
    (config := tmp_path / "config.yaml").write_text(yaml.safe_dump({"cameras": cameras}))
    replay(fore, out=trip, config=config)
    correct(trip, [{"id": "", "label": hidden.species, "source": fore.name, "start_s": hidden.times_s[1]}])
    replay(shutil.copy(haul[0], tmp_path / "aft_20270301_120002.mp4"), out=trip, config=config)
    assert (len(ids(trip)), "M1" in ids(trip)) == (len(haul[1]), False)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"label": "Drawn cod", "haul": 9}, "no haul 9"),
        ({"label": "Drawn cod", "source": "haul.mp4", "start_s": "45:00"}, "lasts 16 s"),
        ({"label": "Drawn cod", "source": "haul.mp4", "start_s": "-5"}, "lasts 16 s"),
        ({"label": "Drawn cod", "source": "haul.mp4", "start_s": "1e308"}, "start_s"),
        ({"label": "Drawn cod", "source": "hual.mp4"}, "no video 'hual.mp4'"),
        ({"id": 1, "start_s": 1.7}, "start_s of fish 1 cannot be edited"),
        ({"id": 1, "haul": 2}, "haul of fish 1 cannot be edited"),
        ({"id": 1, "utc": "2027-03-01 12:00"}, "utc of fish 1 cannot be edited"),
        ({"id": 1, "latitude": "57.1"}, "latitude of fish 1 cannot be edited"),
        ({"id": 1, "weighed": "12"}, "no place for '12' in the column 'weighed'"),
    ],
)
def test_what_cannot_be_applied_is_refused_by_name(copy, row, cause):
    rows = read_csv(copy / "catch.csv")
    assert cause in correct(copy, [rows[0] | row, *rows[1:]] if "id" in row else [*rows, row], status=2).stderr
    assert not (copy / "review-history.csv").exists()


def test_one_new_threshold_leaves_the_other(copy):
    haulwatch("rethreshold", copy, "--species", 1)
    haulwatch("rethreshold", copy, "--group", 0.1)
    assert {each.level for each in open_trip(copy).fish} == {"group"}


@pytest.mark.parametrize("camera", ["rail; port", "port|rail"])
def test_a_camera_with_a_separator_in_its_name(haul, tmp_path, camera):
    (config := tmp_path / "config.yaml").write_text(CONFIG.read_text().replace("name: rail", f"name: '{camera}'"))
    replay(haul[0], out=(trip := tmp_path / "trip"), config=config)
    correct(trip, [row | {"review": "confirm"} for row in read_csv(trip / "catch.csv")])
    assert {(each.camera, each.review) for each in open_trip(trip).fish} == {(camera, "confirm")}


def test_empty_rows_take_no_memory(tmp_path):
    (sheet := tmp_path / "empty.csv").write_text("id,label\n" + ",\n" * 200_000)
    tracemalloc.start()
    assert list(read_records(sheet, ["id"])) == []
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * sheet.stat().st_size


def test_a_bird_is_in_every_report_and_in_no_total(copy):
    caught = len(ids(copy))
    correct(copy, [{"id": "", "label": "bird", "source": "haul.mp4", "start_s": 4}])
    rows, [haul] = read_csv(copy / "hauls.csv"), json.loads((copy / "trip.json").read_text())["hauls"]
    assert [sum(int(row[name]) for row in rows) for name in ("count", "not_catch")] == [caught, 1]
    assert ([each["label"] for each in haul["others"]], len(haul["fish"])) == (["Bird"], caught)


FISH = st.sampled_from("123")
ANSWERS = st.one_of(
    st.fixed_dictionaries({"id": FISH, "action": st.sampled_from(["confirm", "duplicate", "not a fish"])}),
    st.fixed_dictionaries({"id": FISH, "action": st.just("relabel"), "label": st.sampled_from(["Roundfish", "Bird"])}),
    st.fixed_dictionaries({"id": FISH, "action": st.just("outcome"), "outcome": st.just("discarded")}),
    st.fixed_dictionaries(
        {"action": st.just("missed"), "label": st.just("Drawn cod"), "camera": st.just("rail"), "trip_s": FISH}
    ),
)


@settings(max_examples=25)
@given(st.lists(ANSWERS, min_size=1, max_size=8))
def test_any_answers_can_be_given_twice_and_then_all_withdrawn(trip, answers):
    def give(rows):
        intake = Intake(standing, Names.of(standing.catch), rows, "First")
        results = [intake.take(row).result for row in rows]
        assert sorted(map(repr, standing.catch.with_removed)) == sorted(map(repr, read_catch(log).with_removed))
        return set(results)

    with read_log(trip) as stored, scratch_log(stored) as log:
        standing = Standing(log)
        before, rows = standing.catch.fish, [row | {"correction": f"page/{n}"} for n, row in enumerate(answers)]
        assert (give(rows), give(rows)) == ({"logged"}, {"known"})
        give([{"action": "withdraw", "withdraws": e["correction"], "correction": e["correction"] + "!"} for e in rows])
        assert standing.catch.fish == before
