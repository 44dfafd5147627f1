"""What the first release stored must open whole in this one."""

import fcntl
import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from haulwatch import open_trip
from haulwatch.evaluation.counts import match_tracks
from haulwatch.formats.viame import read_labels
from haulwatch.position.clock import Clock
from haulwatch.trip.records import Event
from haulwatch.trip.summary import as_text, summarise
from haulwatch.trip.writing import write_log
from tests.commands import command_line, haulwatch, read_csv, replay, write_csv
from tests.tampering import run_sql

TRIPS = ["replayed", "aboard"]
ADDED = {"count_confidence", "outcome_confidence", "doubt", "discarded", "unfamiliar"}
ADDED |= {"against", "withdrawn", "hooks", "not_catch", "others", "audit"}
ADDED |= {"length_cm", "length_error_cm", "length_method", "weight_kg", "weight_method", "flag", "moved"}
ADDED |= {"kept_kg", "not_kept_kg", "outcome_unknown_kg"}
DERIVED = {"watched", "cameras", "correction", "unweighed"}


def reports_in(*folders):
    """Less the chain's head, which a migration moves on."""
    paths = {path.relative_to(folder): path for folder in folders for path in folder.rglob("*.*")}
    sheets = {
        name: path.read_bytes() if name.parent.name == "tracks" else read_csv(path)
        for name, path in paths.items()
        if name.suffix == ".csv"
    }
    [trip] = [json.loads(path.read_text()) for name, path in paths.items() if name.name == "trip.json"]
    return [sheets, trip | {"log": trip["log"]["revision"]}]


def as_released(report):
    """Less what has been added since, which must say nothing of an old fish."""
    if isinstance(report, dict):
        assert all(report[name] in (None, "", 0, "0", {}, []) for name in ADDED & report.keys())
        # The history now gives a missed fish's id.
        report = report | {"fish": ""} if report.get("action") == "missed" else report
        return {name: as_released(value) for name, value in report.items() if name not in ADDED | DERIVED}
    return list(map(as_released, report)) if isinstance(report, list) else report


@pytest.mark.parametrize("upgraded", [False, True])
@pytest.mark.parametrize("name", TRIPS)
def test_a_trip_gives_the_same_reports_and_its_summaries_agree(version_1, name, upgraded):
    trip, stored = version_1 / name, (version_1 / name / "log.sqlite").read_bytes()
    released = reports_in(trip, version_1 / f"{name}-reports")
    if upgraded:
        haulwatch("trip", "upgrade", trip)
        assert run_sql(trip, "SELECT kind FROM chain ORDER BY link DESC LIMIT 1") == [("migrations",)]
    for path in trip.rglob("*.csv"):
        path.unlink()
    haulwatch("report", trip)
    assert as_released(reports_in(trip)) == released
    for camera in open_trip(trip).cameras:
        assert 0 < camera.watched_s == pytest.approx(camera.seconds - sum(camera.unwatched.values()), abs=0.01)
    summaries = [version_1 / "sent" / f"{name}.json", *trip.glob("summaries/*")]
    haulwatch("verify", trip, *(f"--summary={path}" for path in summaries))
    assert ((trip / "log.sqlite").read_bytes() == stored) != upgraded


@pytest.mark.parametrize("name", TRIPS)
def test_a_trip_takes_new_corrections(version_1, name):
    trip, before = version_1 / name, read_csv(version_1 / name / "catch.csv")
    (version_1 / "sent/before.json").write_text(haulwatch("summary", trip).stdout)
    rows = [{"id": 5, "label": "duplicate"}, {"label": "Drawn cod", "utc": before[0]["utc"]}]
    haulwatch("correct", trip, write_csv(version_1 / "edits.csv", rows))
    *kept, added = as_released(read_csv(trip / "catch.csv"))
    assert [row | {"revision": ""} for row in kept] == [row | {"revision": ""} for row in before if row["id"] != "5"]
    assert (added["label"], added["haul"]) == ("Drawn cod", "1")
    assert not list(trip.glob("catch-edited*"))
    haulwatch(
        "verify", trip, "--summary", version_1 / "sent" / f"{name}.json", "--summary", version_1 / "sent/before.json"
    )


@pytest.mark.parametrize("upgraded", [False, True])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("UPDATE fish SET outcome = 'aboard' WHERE id = 1", "UPDATE fish SET outcome = 'aboard' WHERE id = 1"),
        ("UPDATE fish SET start_s = 9 WHERE id = 1", "UPDATE observations SET start_s = 9 WHERE id = 1"),
        ("UPDATE fish SET given_track = 1 WHERE id = 1", "UPDATE observations SET width_px = 1 WHERE id = 1"),
        ("UPDATE fish SET haul = 7 WHERE id = 1", "UPDATE fish SET observation = 2 WHERE id = 1"),
    ],
)
def test_an_old_record_is_still_held_to_its_hash(version_1, upgraded, before, after):
    trip = version_1 / "aboard"
    if upgraded:
        haulwatch("trip", "upgrade", trip)
    run_sql(trip, after if upgraded else before)
    assert "record 1 in fish" in haulwatch("verify", trip, status=1).stderr


def test_a_redefined_view_is_named(version_1):
    run_sql(version_1 / "aboard", "DROP VIEW current_fish")
    run_sql(version_1 / "aboard", "CREATE VIEW current_fish AS SELECT * FROM fish WHERE id > 1")
    assert "current_fish was redefined" in haulwatch("verify", version_1 / "aboard", status=1).stderr


def test_the_bundle_and_config_log_the_reference_catch(version_1):
    replay(version_1 / "haul.mp4", out=version_1 / "new", bundle=version_1 / "bundle", config=version_1 / "config.yaml")
    for row, wanted in zip(read_csv(version_1 / "new/catch.csv"), read_csv(version_1 / "haul-catch.csv"), strict=True):
        # Which frames are looked at has changed since, so a fish may be seen a moment sooner or later.
        for name, tolerance in (("confidence", 0.02), ("start_s", 0.3), ("end_s", 0.5), ("frames", 15)):
            assert float(row[name]) == pytest.approx(float(wanted.pop(name)), abs=tolerance)
        assert row.items() >= wanted.items()
    tracks = (read_labels(path).tracks for path in (version_1 / "new/tracks/haul.csv", version_1 / "haul-tracks.csv"))
    assert match_tracks(*tracks) == [(n, n) for n in range(6)]


def test_a_replayed_trip_takes_more_footage_even_after_an_interruption(version_1):
    trip, before = version_1 / "replayed", open_trip(version_1 / "replayed").fish
    shutil.copy(trip / "stills/000/000001.jpg", trip / "stills/000/000013.jpg")
    replay(version_1 / "haul.mp4", out=trip, bundle=version_1 / "bundle", config=version_1 / "config.yaml")
    assert [fish for fish in open_trip(trip).fish if fish.source != "haul.mp4"] == before
    assert len(open_trip(trip).fish) == len(before) + len(read_csv(version_1 / "haul-catch.csv"))
    haulwatch("verify", trip, "--summary", version_1 / "sent/replayed.json")


def test_no_unmasked_picture_outlasts_a_replay_that_the_first_release_left_unfinished(version_1):
    trip, config = version_1 / "replayed", version_1 / "masked.yaml"
    (trip / "stills/000/000013.jpg").write_bytes(b"the crew's faces")
    haulwatch("trip", "upgrade", trip)
    config.write_text("vessel: Drawn vessel\ncameras: [{name: rail, privacy: [[[0, 0], [1, 0], [1, 0.1]]]}]")
    replay(version_1 / "haul.mp4", out=trip, bundle=version_1 / "bundle", config=config)
    assert [path for path in trip.rglob("*.jpg") if path.read_bytes() == b"the crew's faces"] == []


@pytest.mark.parametrize("side_files", [[], ["-wal"], ["-wal", "-shm"]])
@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.sampled
def test_a_trip_that_can_only_be_read(version_1, version, side_files):
    source, trip = version_1 / "aboard", version_1 / "read only"
    if version == 2:
        haulwatch("trip", "upgrade", source)
    with closing(sqlite3.connect(source / "log.sqlite")) as holding_it_open:
        holding_it_open.execute("SELECT * FROM chain")
        left_out = [f"log.sqlite{suffix}" for suffix in ("-wal", "-shm") if suffix not in side_files]
        shutil.copytree(source, trip, ignore=lambda *_: left_out)
    subprocess.run(["chmod", "-R", "a-w", trip], check=True)
    # Root may write anywhere, unless it gives that up.
    as_a_reader = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    for command, wanted in (("verify", "Intact"), ("summary", '"Drawn halibut":[1,2,0,0]')):
        done = subprocess.run([*as_a_reader, *command_line("haulwatch", command, trip)], capture_output=True, text=True)
        assert wanted in done.stdout, done.stderr
    assert subprocess.run([*as_a_reader, "touch", trip / "proof"], capture_output=True).returncode


def test_a_log_is_not_migrated_under_the_daemon_that_still_writes_to_it(version_1):
    with (version_1 / "aboard/.daemon.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "restart" in haulwatch("trip", "end", "--config", version_1 / "config.yaml", status=1).stderr
    assert run_sql(version_1 / "aboard", "PRAGMA user_version") == [(1,)]


def test_the_next_summary_makes_up_for_corrections_that_older_ones_left_out(version_1, tmp_path):
    trip = version_1 / "aboard"
    haulwatch("correct", trip, write_csv(tmp_path / "edits.csv", [{"id": 1, "action": "duplicate"}]))
    with write_log(trip) as log:
        [before] = [json.loads(each.detail) for each in log.find(Event, kind="summary")]
        old = summarise(log, "", "undated", before["last_link"], log.head.link, version=1)
        log.add(Event(kind="summary", detail=as_text(old), **vars(Clock("boot").now())))
    haulwatch("trip", "end", "--config", version_1 / "config.yaml")
    [ended] = trip.glob("ended/*")
    sent = [json.loads(text) for (text,) in run_sql(ended, "SELECT detail FROM events WHERE kind = 'summary'")]
    counted = sum(sum(counts) for each in sent for counts in each["catch"].values())
    assert counted == sum(fish.catch for fish in open_trip(ended).fish)
