"""What the disk budget gives up, and in what order."""

import shutil
from contextlib import closing
from dataclasses import replace

import pytest

from haulwatch.formats.config import Config
from haulwatch.position.clock import Moment
from haulwatch.trip.disk_budget import DiskBudget
from haulwatch.trip.media import kept_files
from haulwatch.trip.reading import read_log
from haulwatch.trip.records import Deletion, LoggedObservation, StoredFile
from haulwatch.trip.writing import TripWriter, write_log
from tests.commands import haulwatch, write_csv
from tests.reels import add_reels, kept_reels
from tests.tampering import run_sql
from tests.videos import remuxed

DELETED = "SELECT files.kind, fish, path FROM deletions JOIN files ON files.id = file ORDER BY deletions.id"


@pytest.fixture
def aboard(version_1, haul):
    """A trip that was counted aboard, and another camera's reels: long before its fish, near them, and long after."""
    trip = version_1 / "aboard"
    haulwatch("trip", "upgrade", trip)
    [(boot_id, seen_s)] = run_sql(trip, "SELECT boot_id, start_s FROM observations WHERE id = 1")
    content = remuxed(haul[0], version_1 / "haul.ts").read_bytes()
    starts_s = [seen_s + each for each in (-2000, -600, 0, 2000, 9990)]
    add_reels(trip, content, starts_s, boot_id=boot_id, camera="another")
    with write_log(trip) as log:
        gull = replace(log.last(LoggedObservation), start_s=seen_s + 2000, end_s=seen_s + 2001)
        log.add(gull)
    return trip, Moment(boot_id, seen_s + 10_000, None, "none")


def enforce(trip, now, times, **storage):
    with closing(TripWriter(trip)) as writer:
        budget = DiskBudget(writer, Config(storage=storage))
        for _ in range(times):
            budget.enforce(now)
    return budget.short_of


def numbers(rows):
    return [int(path[-9:-3]) for kind, _, path in rows if kind == "footage"]


def test_footage_of_no_hauling_goes_first_and_the_stills_that_await_review_last(aboard, tmp_path):
    trip, now = aboard
    haulwatch("rethreshold", trip, "--species", "1")
    haulwatch(
        "correct", trip, write_csv(tmp_path / "edits.csv", [{"id": 2, "action": "relabel", "label": "Drawn cod"}])
    )
    assert run_sql(trip, "SELECT level != 'species' FROM current_fish WHERE id = 1") == [(1,)]
    with read_log(trip) as log:
        pictures = kept_files(log)
    assert {kind for _, kind, _ in pictures} == {"still", "clip"}
    [(size,)] = run_sql(trip, "SELECT total(bytes) FROM files WHERE kind != 'footage'")
    assert enforce(trip, now, 5, max_media_gb=(size + 1) / 1e9) is None
    assert numbers(deleted := run_sql(trip, DELETED)) == [1, 4, 2, 3, 5]
    assert len(deleted) == 5
    assert enforce(trip, now, 1, max_media_gb=1e-9) == "clips"
    assert enforce(trip, now, 2, max_media_gb=1e-9) == "stills"
    ranked = sorted(pictures, key=lambda each: (each[1], each[1] == "still" and each[0] != 2))
    assert [path for *_, path in run_sql(trip, DELETED)[5:]] == [path for *_, path in ranked]
    assert not list(trip.glob("[fcs]*/000/*"))
    haulwatch("verify", trip)


def test_an_ended_trip_and_a_damaged_log_give_up_their_footage_and_nothing_else(aboard, version_1):
    trip, now = aboard
    shutil.copytree(trip / "footage", trip / "damaged-1/footage")
    haulwatch("trip", "end", "--config", version_1 / "config.yaml")
    [ended] = trip.glob("ended/*")
    assert enforce(trip, now, 1, min_free_gb=1e6) is None
    assert [reel.id for reel, _ in kept_reels(ended)] == [2, 3]
    assert enforce(trip, now, 3, min_free_gb=1e6) == "stills"
    assert numbers(deleted := run_sql(ended, DELETED)) == [1, 4, 5, 2, 3]
    assert (len(deleted), list(ended.rglob("*.ts"))) == (5, [])
    assert "5 reel(s) of footage were deleted after the seal" in haulwatch("verify", ended).stdout
    with write_log(ended) as log:
        log.add(Deletion(file=log.last(StoredFile, kind="still").id, kind="footage", **vars(now)))
    assert "record 6 in deletions was added after the trip was sealed" in haulwatch("verify", ended, status=1).stderr
