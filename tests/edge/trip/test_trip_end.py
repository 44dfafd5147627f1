"""`trip end` with no daemon running, and what its seal shows ashore."""

import json
import shutil
import stat
import subprocess

import pytest

from haulwatch import open_trip
from haulwatch.trip.reading import read_log
from haulwatch.trip.summary import write_last_summary
from tests.commands import haulwatch, read_csv, replay, write_csv
from tests.reels import add_reels, kept_reels
from tests.tampering import rewrite_chain, run_sql
from tests.videos import remuxed


@pytest.fixture
def aboard(copy, tmp_path):
    """Runs a command on a vessel whose data folder holds a trip. Its public key is in vessel.pub."""
    (tmp_path / "config.yaml").write_text("{vessel: Ørn / 2, data_dir: trip}")

    def command(*arguments, status=0):
        return haulwatch(*arguments, "--config", tmp_path / "config.yaml", status=status)

    (tmp_path / "vessel.pub").write_text(command("key").stdout)
    return command


@pytest.fixture
def sealed(aboard, stick):
    aboard("trip", "end", "--to", stick)
    [folder] = stick.iterdir()
    return folder


def verify(trip, *options, status=0):
    return haulwatch("verify", trip, "--key", trip.parents[1] / "vessel.pub", *options, status=status)


def test_the_copy_is_whole_and_signed_and_the_key_stays_aboard(aboard, sealed, trip, copy, tmp_path):
    assert open_trip(sealed).fish == open_trip(trip).fish
    assert (sealed / "catch.csv").read_bytes() == (trip / "catch.csv").read_bytes()
    assert "which is the key given" in verify(sealed, "--summary", sealed / "summaries").stdout
    assert "was not checked" in haulwatch("verify", sealed).stdout
    assert (open_trip(copy).fish, list(copy.glob("ended/*")), list(copy.glob("stills"))) == ([], [], [])
    assert sealed.name in run_sql(copy, "SELECT detail FROM events WHERE kind = 'trip began'")[0][0]
    assert stat.S_IMODE((tmp_path / "keys/signing.key").stat().st_mode) == 0o600
    assert not [
        path for folder in (sealed, copy) for path in folder.rglob("*.*") if b"PRIVATE KEY" in path.read_bytes()
    ]
    assert "Nothing has been watched" in aboard("trip", "end", "--to", sealed.parent).stdout
    assert list(sealed.parent.iterdir()) == [sealed]


def test_a_sealed_trip_takes_corrections_and_nothing_else(sealed, haul, tmp_path):
    haulwatch("correct", sealed, write_csv(tmp_path / "edits.csv", [{"id": 1, "action": "duplicate"}]))
    assert "1 correction(s) came after the seal" in verify(sealed).stdout
    assert "sealed" in replay(haul[0], out=sealed, status=2).stderr
    forged = """INSERT INTO positions (latitude, longitude) VALUES (1, 2);
        INSERT INTO chain SELECT max(link) + 1, 'positions', 1, '', '' FROM chain"""
    rewrite_chain(sealed, forged)
    assert "added after the trip was sealed" in verify(sealed, status=1).stderr


def test_a_rewritten_log_does_not_fit_its_seal_and_cannot_do_without_it(sealed):
    rewrite_chain(sealed, "UPDATE fish SET outcome = 'unknown'; UPDATE current_fish SET outcome = 'unknown'")
    assert "its seal does not fit" in verify(sealed, status=1).stderr
    rewrite_chain(sealed, "DELETE FROM seals; DELETE FROM chain WHERE kind = 'seals'")
    assert "it has no seal" in verify(sealed, status=1).stderr
    assert "no signed summary" in verify(sealed, "--unsealed", status=1).stderr
    assert "rewritten" in verify(sealed, "--unsealed", "--summary", sealed / "summaries", status=1).stderr


def test_another_machines_key_does_not_fit(sealed, tmp_path):
    (tmp_path / "other.yaml").write_text("key_dir: other keys")
    (tmp_path / "vessel.pub").write_text(haulwatch("key", "--config", tmp_path / "other.yaml").stdout)
    assert "not with the key given" in verify(sealed, status=1).stderr
    shutil.copy(tmp_path / "keys/signing.key", tmp_path / "vessel.pub")
    assert "not a vessel's public key" in verify(sealed, status=2).stderr


@pytest.mark.parametrize(("change", "status"), [({}, 0), ({"vessel": "Another"}, 1), ({"signature": None}, 1)])
def test_a_summary_may_be_laid_out_again_but_not_changed(sealed, tmp_path, change, status):
    sent = json.loads(next(sealed.glob("summaries/*")).read_text()) | change
    (tmp_path / "sent.json").write_text(json.dumps(sent, indent=2, sort_keys=True), encoding="utf-16")
    assert ("was not signed" in verify(sealed, "--summary", tmp_path / "sent.json", status=status).stderr) == status


@pytest.fixture
def small_stick(tmp_path):
    def mount(size):
        if subprocess.run(["mount", "-t", "tmpfs", "-o", size, "tmpfs", folder], capture_output=True).returncode:
            pytest.skip("a small tmpfs cannot be mounted without root")
        return folder

    (folder := tmp_path / "small stick").mkdir()
    yield mount
    subprocess.run(["umount", "--lazy", folder], capture_output=True)


@pytest.mark.parametrize("size", ["size=100k", "nr_inodes=12"])
def test_a_stick_that_is_full_or_fails_half_way_loses_nothing(aboard, small_stick, stick, trip, copy, size):
    said = aboard("trip", "end", "--to", small := small_stick(size), status=1).stderr
    assert "Nothing was deleted" in said
    assert list(small.iterdir()) == []
    [waiting] = copy.glob("ended/*")
    assert open_trip(waiting).fish == open_trip(trip).fish
    aboard("trip", "copy", "--to", stick)
    verify(stick / waiting.name)
    assert not waiting.exists()


def test_a_stick_too_small_for_the_footage_gets_all_else_and_the_rest_later(aboard, small_stick, haul, trip, copy):
    content = remuxed(haul[0], copy.parent / "haul.ts").read_bytes()
    padding = b"G\x1f\xff\x10".ljust(188, b"\xff") * ((8_000_000 - len(content)) // 188)
    add_reels(copy, content + padding, [100, 200, 300])
    said = aboard("trip", "end", "--to", small := small_stick("size=25m")).stdout
    assert "no room for 2 reel(s) of footage, 16.0 MB" in said
    [waiting], [part] = copy.glob("ended/*"), small.iterdir()
    assert [path.exists() for each in (waiting, part) for _, path in kept_reels(each)] == [True] * 4 + [False] * 2
    assert open_trip(part).fish == open_trip(trip).fish
    assert "2 reel(s) of footage are not in this copy" in verify(part).stdout
    subprocess.run(["mount", "-o", "remount,size=50m", small], check=True)
    assert "Copied and verified: " in aboard("trip", "copy", "--to", small).stdout
    assert (list(small.iterdir()), waiting.exists()) == ([part], False)
    kept_reels(part)[0][1].unlink()
    assert "a reel of footage, was removed" in verify(part, status=1).stderr


@pytest.mark.parametrize("name", ["stills/000/000001.jpg", "stills/000/000099.jpg", "log.sqlite"])
def test_a_trip_that_does_not_verify_is_copied_but_not_deleted(aboard, copy, stick, name):
    aboard("trip", "end")
    [waiting] = copy.glob("ended/*")
    (waiting / name).write_bytes(b"rotten")
    for _ in range(2):
        said = aboard("trip", "copy", "--to", stick, status=1).stderr
        assert name in said
        assert "copied as it is" in said
    assert [path.name for path in stick.iterdir()] == [waiting.name]
    assert (stick / waiting.name / name).read_bytes() == (waiting / name).read_bytes()


def test_a_copy_under_a_mount_point_with_no_stick_deletes_nothing(aboard, trip, copy, stick, tmp_path):
    assert "same disk" in aboard("trip", "end", "--to", tmp_path / "not mounted").stderr
    [waiting] = copy.glob("ended/*")
    aboard("trip", "copy", "--to", stick)
    assert (open_trip(stick / waiting.name).fish, waiting.exists()) == (open_trip(trip).fish, False)


def test_a_key_that_was_lost_is_not_replaced_in_silence(aboard, tmp_path):
    shutil.rmtree(tmp_path / "keys")
    assert "new signing key" in aboard("trip", "end").stderr


def test_a_wrong_folder_or_key_ends_nothing(aboard, trip, copy, tmp_path):
    assert "inside the data folder" in aboard("trip", "end", "--to", copy / "out", status=2).stderr
    assert "cannot be made" in aboard("trip", "end", "--to", tmp_path / "vessel.pub/out", status=2).stderr
    (tmp_path / "keys/signing.key").write_text("torn")
    assert "key is damaged" in aboard("trip", "end", status=2).stderr
    assert open_trip(copy).fish == open_trip(trip).fish


def test_what_a_killed_ending_left_is_cleared(aboard, trip, copy):
    for left in (".scratch", ".ending-trip"):
        shutil.copytree(trip, copy / "ended" / left)
    aboard("trip", "end")
    [ended] = (copy / "ended").iterdir()
    assert (open_trip(ended).fish, open_trip(copy).fish) == (open_trip(trip).fish, [])


def test_edits_and_time_in_port_go_with_the_right_trip(version_1):
    rows = read_csv(version_1 / "aboard/catch.csv")
    edited = write_csv(version_1 / "aboard/catch.csv", [row | {"note": "weighed"} for row in rows]).read_bytes()
    haulwatch("trip", "end", "--config", version_1 / "config.yaml")
    [ended] = version_1.glob("aboard/ended/*")
    assert (ended / "catch-edited-1.csv").read_bytes() == edited
    last, [first] = open_trip(ended).gaps[-1], open_trip(version_1 / "aboard").gaps
    assert (last.cause, last.end_s, first.cause, first.end_s) == ("service down", first.start_s, "service down", None)


def test_a_summary_that_a_kill_left_half_written_is_cleared(version_1):
    trip = version_1 / "aboard"
    whole = sorted((trip / "summaries").iterdir())
    (trip / "summaries/.9999999-2027-01-03-59.json").write_text("{")
    with read_log(trip) as log:
        write_last_summary(log, trip)
    assert sorted((trip / "summaries").iterdir()) == whole
