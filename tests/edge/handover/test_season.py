"""Many trips, some of them damaged."""

import shutil
from collections import Counter
from dataclasses import replace

import pytest

from haulwatch import open_trip
from haulwatch.handover.season import SeasonTrip, note_odd_rates, read_season
from haulwatch.trip.digest import read_digest
from tests.commands import haulwatch, read_csv, replay, write_csv
from tests.tampering import run_sql
from tests.videos import pieces, remuxed


def test_each_trip_is_counted_once_or_named_and_the_worst_come_first(measured, copy, proposed, version_1, tmp_path):
    season, out = tmp_path / "season", tmp_path / "out"
    trips = {
        "a/measured": measured,
        "a/z copy": measured,
        "b/torn": measured,
        "b/=edited": copy,
        "first": proposed[0],
        "old": version_1 / "replayed",
    }
    for name, trip in trips.items():
        shutil.copytree(trip, season / name)
    (season / "b/torn/log.sqlite").write_bytes((measured / "log.sqlite").read_bytes()[:9000])
    run_sql(season / "b/=edited", "DELETE FROM current_fish WHERE id = 2")
    haulwatch(
        "correct",
        season / "a/measured",
        write_csv(tmp_path / "a.csv", [{"id": "", "label": "Bird", "utc": "2027-03-01 12:00:08"}]),
    )
    (tmp_path / "log.csv").write_text("date,time,Drawn cod\n2027-03-01,12:00,40\n")
    haulwatch("reconcile", season / "a/measured", tmp_path / "log.csv")
    assert "2 trip(s) cannot be read, or fail" in haulwatch("season", season, "--out", out, status=1).stderr
    rows = read_csv(out / "trips.csv")
    assert [(row["trip"], row["in_totals"]) for row in rows] == [
        ("b/torn", "no"),
        ("b/=edited", "no"),
        ("a/measured", "yes"),
        ("old", "yes"),
        ("a/z copy", "no"),
        ("first", "no"),
    ]
    assert all(cause in rows[2]["attention"] for cause in ("from the logbook", "protected", "not reviewed"))
    fish = [each for trip in (measured, version_1 / "replayed") for each in open_trip(trip).fish if each.catch]
    totals = read_csv(out / "season.csv")
    assert {row["label"]: int(row["count"]) for row in totals} == {**Counter(each.label for each in fish), "Bird": 0}
    kept_kg = sum(each.weight_kg or 0 for each in fish if each.outcome == "aboard")
    assert sum(float(row["kept_kg"] or 0) for row in totals) == pytest.approx(kept_kg, abs=0.02)
    assert f"{len(fish)} fish in 2 trip(s)" in (page := (out / "season.html").read_text()) and "1 Bird" in page


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE fish SET outcome = 'discarded' WHERE id = 1",
        "DELETE FROM fish WHERE id = 2",
        "DELETE FROM chain WHERE link = 5",
        "DELETE FROM observations WHERE id = 1",
        "UPDATE current_fish SET label = 'Drawn sablefish'",
        "UPDATE current_fish SET outcome = 'discarded' WHERE id = 1",
        "UPDATE current_fish SET weight_kg = 70",
        "UPDATE current_fish SET flag = 'protected'",
        "INSERT INTO current_fish SELECT * FROM current_fish WHERE id = 1",
    ],
)
def test_the_quick_check_notices_a_changed_count(copy, change):
    assert read_digest(copy, is_thorough=False).fault is None
    run_sql(copy, change)
    assert read_digest(copy, is_thorough=False).fault


def test_the_quick_check_follows_a_review_and_notices_a_log_that_is_behind(measured, tmp_path, monkeypatch):
    trip = shutil.copytree(measured, tmp_path / "trip")
    rows = read_csv(trip / "catch.csv")
    rows[0]["review"], rows[1]["review"], rows[2]["length_cm"] = "confirm", "duplicate", "60"
    rows.append(dict.fromkeys(rows[0], "") | {"label": "Drawn cod", "utc": "2027-03-01 12:00:08"})
    haulwatch("correct", trip, write_csv(tmp_path / "a.csv", rows))
    with monkeypatch.context() as patch:
        patch.delattr("haulwatch.trip.quick_check.table_faults")
        assert read_digest(trip, is_thorough=False).fault is None
    run_sql(trip, "DELETE FROM current_fish WHERE id = 1")
    assert "current_fish was changed" in read_digest(trip, is_thorough=False).fault
    shutil.copy(measured / "log.sqlite", trip)
    assert "the log lacks" in read_digest(trip, is_thorough=False).fault


def test_a_second_replay_and_copies_that_have_parted_are_named(measured, trip, tmp_path):
    for name, source in {"a": measured, "b": measured, "undated": trip}.items():
        shutil.copytree(source, tmp_path / "season" / name)
    for name in "ab":
        haulwatch("correct", tmp_path / "season" / name, write_csv(tmp_path / "a.csv", [{"id": 1, "note": name}]))
    told = {
        each.name: " ".join([each.left_out, *each.reasons])
        for each in read_season(tmp_path / "season", is_thorough=False)
    }
    assert "its copy b has records of its own" in told["a"] and "footage is counted in a" in told["undated"]


def test_a_video_in_two_trips_is_counted_once_and_where_it_was_reviewed(haul, tmp_path):
    names = [tmp_path / f"rail_2027030{day}_120000.mp4" for day in (1, 2, 3)]
    first, second, third = pieces(haul[0], names, [(0, 90), (60, 160), (130, 240)])
    replay(first, second, out=(one := tmp_path / "season/a"))
    replay(second, third, out=(other := tmp_path / "season/b"))
    haulwatch("correct", other, write_csv(tmp_path / "a.csv", [{"id": 1, "label": "Flatfishes"}]))
    haulwatch("season", tmp_path / "season", "--out", tmp_path)
    own = [each for each in open_trip(one).fish if each.source == first.name]
    counts = Counter(each.label for each in [*own, *open_trip(other).fish])
    assert {row["label"]: int(row["count"]) for row in read_csv(tmp_path / "season.csv")} == counts
    left_out = len(open_trip(one).fish) - len(own)
    assert f"{left_out} fish are left out, as their video" in read_csv(tmp_path / "trips.csv")[0]["attention"]


def test_only_the_thorough_check_looks_at_the_pictures(copy):
    next(copy.glob("stills/*/*.jpg")).unlink()
    assert "was removed" in read_digest(copy, is_thorough=True).fault


def test_a_rate_far_from_the_vessels_usual_one_is_odd(trip):
    digest = read_digest(trip, is_thorough=False)
    trips = [SeasonTrip(str(hours), replace(digest, hauling_s=3600 * hours)) for hours in (1, 1.2, 0.8, 1.1, 0.7, 6)]
    note_odd_rates(trips)
    assert [each.name for each in trips if each.reasons] == ["6"]


def season_of(folder, tmp_path):
    haulwatch("season", folder, "--out", tmp_path)
    return sum(int(row["count"]) for row in read_csv(tmp_path / "season.csv"))


@pytest.mark.thorough
def test_trips_that_begin_with_the_same_video_are_not_taken_for_copies(haul, tmp_path):
    names = [tmp_path / f"rail_2027030{day}_120000.mp4" for day in (1, 2, 3)]
    first, second, third = pieces(haul[0], names, [(0, 90), (90, 170), (160, 240)])
    replay(first, second, out=(one := tmp_path / "season/a"))
    replay(first, third, out=(other := tmp_path / "season/b"))
    own = [each for each in open_trip(other).fish if each.source == third.name]
    assert season_of(tmp_path / "season", tmp_path) == len(open_trip(one).fish) + len(own) > len(own) > 0


def test_a_copy_that_was_cut_short_is_not_counted_beside_the_whole(haul, tmp_path):
    whole = remuxed(haul[0], tmp_path / "whole.ts")
    (tmp_path / "cut.ts").write_bytes(whole.read_bytes()[: whole.stat().st_size // 2])
    replay(tmp_path / "cut.ts", out=tmp_path / "season/a", status=None)
    replay(whole, out=tmp_path / "season/b")
    assert season_of(tmp_path / "season", tmp_path) == len(haul[1])


def test_of_two_replays_the_one_whose_fish_were_removed_or_added_is_counted(measured, trip, tmp_path):
    shutil.copytree(trip, tmp_path / "season/a")
    reviewed = shutil.copytree(measured, tmp_path / "season/b")
    rows = [{"id": 1, "review": "not a fish"}, {"id": 2, "review": "not a fish"}]
    rows += [{"id": "", "label": "Drawn cod", "utc": "2027-03-01 12:00:08"}]
    haulwatch("correct", reviewed, write_csv(tmp_path / "a.csv", rows))
    assert season_of(tmp_path / "season", tmp_path) == len(open_trip(trip).fish) - 1
