"""Every report of a trip agrees with every other, and nothing is lost or merged quietly."""

import json
import shutil
import signal
import subprocess
from collections import Counter
from contextlib import closing
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import haulwatch as package
from haulwatch.demo.showing import BUNDLE, CONFIG
from haulwatch.formats.terms import Outcome
from haulwatch.formats.times import utc_text
from haulwatch.position.clock import Moment
from haulwatch.species.naming import Naming
from haulwatch.system.disk import locked
from haulwatch.trip.catch import read_catch
from haulwatch.trip.current import Follower, altered_tables, write_current
from haulwatch.trip.folder import WRITE_LOCK
from haulwatch.trip.reading import read_log, scratch_log
from haulwatch.trip.records import Count, Event, LoggedObservation, Position, Revision, Setup, Video
from haulwatch.trip.summary import summarise
from haulwatch.trip.writing import TripWriter
from tests.commands import as_drawn, catch, command_line, haulwatch, read_csv, replay, write_csv
from tests.tampering import run_sql
from tests.videos import remuxed

NOON_S = 1_804_000_000
MASKED = "    privacy: [[[0, 0], [1, 0], [1, 1], [0, 1]]]\n"


def summary_catch(summary):
    return Counter(
        {
            (label, outcome): n
            for label, counts in summary["catch"].items()
            for outcome, n in zip(Outcome, counts, strict=True)
            if n
        }
    )


def test_the_summary_the_tables_and_the_sheets_agree_after_a_replaced_copy_and_corrections(haul, tmp_path):
    content, trip = remuxed(haul[0], tmp_path / "whole.mkv").read_bytes(), tmp_path / "trip"
    (tmp_path / "part.mkv").write_bytes(content[: len(content) * 3 // 4])
    (tmp_path / "broken.mp4").touch()
    replay(tmp_path / "part.mkv", tmp_path / "broken.mp4", out=trip, status=1)
    replay(tmp_path / "whole.mkv", out=trip)
    first, second = (row["id"] for row in read_csv(trip / "catch.csv")[:2])
    rows = [{"id": first, "label": "not a fish"}, {"id": second, "label": "Rockfishes"}, {"label": "Drawn cod"}]
    haulwatch("correct", trip, write_csv(tmp_path / "edits.csv", rows))
    summary = json.loads(haulwatch("summary", trip).stdout)
    assert catch(trip).total() == len(haul[1])
    assert summary_catch(summary) == catch(trip) == Counter(run_sql(trip, "SELECT label, outcome FROM current_fish"))
    assert (summary["revision"], summary["gaps"]) == (3, {"unreadable file": [1, 0]})
    assert run_sql(trip, "SELECT cause FROM current_gaps") == [("unreadable file",)]


def test_every_track_is_an_observation_whether_or_not_it_is_counted(haul, tmp_path):
    (tmp_path / "config.yaml").write_text(CONFIG.read_text() + "tracking: {min_seen_s: 30}")
    replay(haul[0], out=tmp_path, config=tmp_path / "config.yaml")
    assert catch(tmp_path) == Counter()
    with read_log(tmp_path) as log:
        observations = log.find(LoggedObservation)
    assert len(observations) >= len(haul[1])
    for each in observations:
        assert (each.camera, each.width_px, each.height_px, len(each.boxes)) == ("rail", 640, 360, each.frames)
        assert each.appearance @ each.appearance == pytest.approx(1, abs=1e-3)


@pytest.fixture(scope="module")
def samples(trip):
    with read_log(trip) as log:
        return {kind: log.last(kind) for kind in (Setup, Video, LoggedObservation, Count)}


STEPS = st.tuples(
    st.sampled_from(["fish"] * 5 + ["video", "undated", "replace", "boot", "fix", "review", "missed"]),
    st.integers(0, 9000),
)


@given(st.lists(STEPS, max_size=25))
def test_following_a_growing_log_gives_what_reading_it_whole_does_and_summaries_add_up(samples, steps):
    with scratch_log() as log:
        log.add(samples[Setup])
        source, follower, links = {"video": log.add(samples[Video])}, Follower(log), [0]
        for number, (step, time_s) in enumerate(steps):
            utc = utc_text(NOON_S + time_s)
            if step == "fish":
                seen = replace(samples[LoggedObservation], **{"video": None, **source}, start_s=time_s, utc=utc)
                log.add(replace(samples[Count], observation=log.add(seen)))
            elif step in ("video", "undated", "replace"):
                unix_s, earlier = None if step == "undated" else NOON_S + time_s, log.last_id(Video)
                relation = (
                    {"replaces": earlier} if step == "replace" else {"continues": earlier if time_s % 2 else None}
                )
                source = {"video": log.add(replace(samples[Video], unix_s=unix_s, **relation))}
            elif step == "boot":
                source = {"boot_id": f"boot {number}"}
                log.add(
                    Event(kind="start", **vars(Moment(source["boot_id"], 5, utc if time_s % 2 else None, "system")))
                )
            elif step == "fix":
                log.add(
                    Position(
                        latitude=57,
                        longitude=time_s / 100,
                        boot_id=source.get("boot_id"),
                        time_s=9,
                        utc=utc,
                        utc_trust="gps",
                    )
                )
            elif step == "missed":
                log.add(Revision(action="missed", reviewer="", naming=Naming("group", "Skates"), details={"utc": utc}))
            elif log.last_id(Count):
                log.add(Revision(action="duplicate", reviewer="", fish=str(1 + time_s % log.last_id(Count))))
            if news := follower.news():
                write_current(log, news)
            assert altered_tables(log) == []
            links.append(log.head.link)
        added = Counter()
        for after, last in pairwise(links):
            added.update(summary_catch(summarise(log, "", "", after, last)))
        assert added == Counter((fish.label, fish.outcome) for fish in read_catch(log).fish)


@pytest.mark.parametrize(
    ("boots", "hauls"),
    [
        ([(0, 100), (400, 100)], [1, 1]),
        ([(0, 100), (9000, 100)], [1, 2]),
        ([(0, 100), (None, 100), (900, 100)], [1, 2, 3]),
        ([(0, 100), (None, None), (900, 100)], [1, 1]),
        ([(9000, 100), (0, 100), (400, 100)], [1, 2, 2]),
    ],
)
def test_a_haul_outlasts_a_reboot_only_if_that_is_known_to_be_short(samples, boots, hauls):
    """Each boot has its time of day, if it knew that, and perhaps a fish."""
    with scratch_log() as log:
        log.add(samples[Setup])
        for boot, (booted_s, fish_s) in enumerate(boots):
            log.add(Event(kind="start", **vars(Moment(str(boot), 20, None, "none"))))
            if booted_s is not None:
                utc = utc_text(NOON_S + booted_s + 60)
                log.add(Position(latitude=57, longitude=0, **vars(Moment(str(boot), 60, utc, "gps"))))
            seen = replace(samples[LoggedObservation], video=None, boot_id=str(boot), start_s=fish_s)
            if fish_s:
                log.add(replace(samples[Count], observation=log.add(seen)))
        fish = read_catch(log).fish
    assert [each.haul for each in fish] == hauls
    assert all(earlier.trip_s < later.trip_s for earlier, later in pairwise(fish))


def test_another_vessels_footage_is_refused(haul, copy, tmp_path):
    (tmp_path / "other.yaml").write_text(CONFIG.read_text().replace("Drawn demo", "Another"))
    before = haulwatch("verify", copy).stdout
    said = replay(haul[0], out=copy, config=tmp_path / "other.yaml", status=2).stderr
    assert "'Drawn demo'" in said
    assert "'Another'" in said
    assert "names no vessel" in haulwatch("replay", haul[0], "--bundle", BUNDLE, "--out", copy, status=2).stderr
    assert haulwatch("verify", copy).stdout == before


def test_no_unmasked_picture_outlasts_an_interrupted_replay(haul, tmp_path):
    trip, masked = tmp_path / "trip", tmp_path / "masked.yaml"
    masked.write_text(CONFIG.read_text() + MASKED)
    while not (trip / ".writing").exists():
        shutil.rmtree(trip, ignore_errors=True)
        arguments = ["replay", haul[0], "--bundle", BUNDLE, "--config", CONFIG, "--out", trip]
        with subprocess.Popen(command_line("haulwatch", *arguments), stdout=subprocess.DEVNULL) as process:
            while process.poll() is None and not list(trip.glob("clips/*/*")):
                pass
            process.send_signal(signal.SIGKILL)
    haulwatch("verify", trip)
    replay(haul[0], out=trip, config=masked)
    assert catch(trip) == as_drawn(haul[1])
    assert not list(trip.rglob("*.mp4"))
    haulwatch("verify", trip)


def test_masks_cannot_be_added_to_pictures_that_are_logged(haul, copy, tmp_path):
    (tmp_path / "masked.yaml").write_text(CONFIG.read_text() + MASKED)
    assert "`privacy` now masks" in replay(haul[0], out=copy, config=tmp_path / "masked.yaml", status=2).stderr


def test_nor_can_they_to_those_of_a_copy_that_was_cut_short(haul, tmp_path):
    content, trip = remuxed(haul[0], tmp_path / "whole.mkv").read_bytes(), tmp_path / "trip"
    (tmp_path / "part.mkv").write_bytes(content[: len(content) * 3 // 4])
    (tmp_path / "masked.yaml").write_text(CONFIG.read_text() + MASKED)
    replay(tmp_path / "part.mkv", out=trip, status=1)
    assert "now masks" in replay(tmp_path / "whole.mkv", out=trip, config=tmp_path / "masked.yaml", status=2).stderr


def test_a_log_that_has_lost_only_a_correction_is_refused(copy, tmp_path):
    before = (copy / "log.sqlite").read_bytes()
    haulwatch("correct", copy, write_csv(tmp_path / "review.csv", [{"id": 1, "action": "duplicate"}]))
    corrected = (copy / "catch.csv").read_bytes()
    (copy / "log.sqlite").write_bytes(before)
    for command in ("verify", "report", "summary"):
        assert "revision 1 in catch.csv" in haulwatch(command, copy, status=1).stderr
    assert (copy / "catch.csv").read_bytes() == corrected


@pytest.mark.parametrize("loss", ["emptied", "deleted"])
def test_ashore_a_lost_log_is_refused_and_nothing_is_overwritten(haul, copy, loss):
    (copy / "log.sqlite").write_bytes(b"") if loss == "emptied" else (copy / "log.sqlite").unlink()
    before = {path: path.read_bytes() for path in copy.rglob("[!.]*.*")}
    status = 1 if loss == "emptied" else 2
    for arguments in (["report"], ["rethreshold", "--reset"], ["verify"], ["summary"]):
        assert "log.sqlite" in haulwatch(*arguments, copy, status=status).stderr
    replay(haul[0], out=copy, status=1)
    assert {path: path.read_bytes() for path in copy.rglob("[!.]*.*")} == before


def test_only_the_store_runs_sql():
    root = Path(package.__file__).parent
    assert {path.parent.name for path in root.rglob("*.py") if ".sql." in path.read_text()} == {"trip"}


def test_a_writer_waits_while_another_has_its_turn(copy, tmp_path):
    (tmp_path / "review.csv").write_text("id,action\n1,duplicate\n")
    with closing(TripWriter(copy)) as writer, writer.turn() as log:
        waiting = subprocess.Popen(command_line("haulwatch", "correct", copy, tmp_path / "review.csv"))
        with pytest.raises(subprocess.TimeoutExpired):
            waiting.wait(3)
        assert log.find(Revision) == []
    assert waiting.wait(60) == 0
    assert package.open_trip(copy).fish[0].id == "2"


def test_nor_does_it_migrate_a_log_meanwhile(version_1):
    trip = version_1 / "replayed"
    with locked(trip / WRITE_LOCK, 1):
        waiting = subprocess.Popen(command_line("haulwatch", "rethreshold", trip, "--reset"))
        with pytest.raises(subprocess.TimeoutExpired):
            waiting.wait(3)
        assert run_sql(trip, "PRAGMA user_version") == [(1,)]
    assert waiting.wait(60) == 0
    assert run_sql(trip, "PRAGMA user_version") == [(2,)]
