"""The real daemon, when people end its trip, or copy, empty and edit its folder."""

import json
import shutil
import subprocess
import time

import pytest

from haulwatch import open_trip
from haulwatch.demo.haul import draw_haul
from haulwatch.demo.showing import BUNDLE
from haulwatch.formats.times import text_of
from haulwatch.system.disk import sha256_of
from haulwatch.trip.folder import AS_WRITTEN
from tests.commands import command_line, haulwatch, read_csv, replay, write_csv
from tests.tampering import run_sql
from tests.videos import drawn

pytestmark = pytest.mark.live


def as_announced(*trips):
    fish = [each for trip in trips for each in open_trip(trip).fish]
    return [f"fish {each.id}: cam1, {each.label}, {each.outcome}, {text_of(each.utc)}" for each in fish]


def status_of(vessel):
    return json.loads(vessel.command("status", "--json").stdout)


def test_a_trial_ends_with_its_video(vessel, footage):
    vessel.configure(footage.haul)
    assert "camera lost" not in vessel.command("run").stderr
    assert vessel.catch() == footage.catch


def test_a_trip_ends_under_it_with_no_frame_missed(vessel, footage, stick, tmp_path):
    vessel.configure(footage.haul, "rtsp://127.0.0.1:1/", bundle=None)
    vessel.command("model", "install", BUNDLE)
    vessel.start()
    vessel.wait_until(lambda: vessel.announced)
    vessel.command("trip", "end", "--to", stick)
    vessel.wait_for("video ended")
    assert status_of(vessel)["log_fault"] is None
    vessel.stop()
    [ended] = stick.iterdir()
    assert as_announced(ended, vessel.data) == vessel.announced
    assert [(fish.best_species, fish.outcome) for fish in open_trip(ended).fish] + vessel.catch() == footage.catch
    before, after = ([gap for gap in open_trip(trip).gaps if gap.camera == "cam1"] for trip in (ended, vessel.data))
    assert [gap.cause for gap in before + after] == ["service down", "video ended", "service down"]
    before, after = ([gap for gap in open_trip(trip).gaps if gap.camera == "cam2"] for trip in (ended, vessel.data))
    assert before[-1].end_s == after[0].start_s
    (tmp_path / "vessel.pub").write_text(vessel.command("key").stdout)
    haulwatch("verify", ended, "--key", tmp_path / "vessel.pub", "--summary", ended / "summaries")


@pytest.mark.parametrize("how", ["emptied", "moved", "log deleted"])
@pytest.mark.sampled
def test_a_folder_that_is_taken_away_loses_no_fish_and_no_model(vessel, footage, tmp_path, how):
    vessel.configure(footage.haul, bundle=None)
    vessel.command("model", "install", BUNDLE)
    vessel.start()
    vessel.wait_until(lambda: vessel.announced)
    if how == "moved":
        vessel.data.rename(tmp_path / "ashore")
    else:
        subprocess.run(["rm", "-rf", *vessel.data.glob("[!.]*" if how == "emptied" else "log.sqlite*")], check=True)
    vessel.wait_until(lambda: len(vessel.announced) == len(footage.catch))
    vessel.wait_until(lambda: "log removed" in (status_of(vessel)["log_fault"] or ""))
    assert "already running" in vessel.command("run", status=1).stderr
    vessel.stop()
    ended = list(vessel.data.glob("ended/*"))
    assert len(ended) == (how != "log deleted")
    assert as_announced(*ended, vessel.data) == vessel.announced
    assert "log removed" in haulwatch("verify", [*ended, vessel.data][0]).stdout
    vessel.start()
    vessel.stop()


@pytest.mark.parametrize("first", [("check",), ("model", "install", BUNDLE), ("trip", "end")])
@pytest.mark.sampled
def test_an_emptied_log_is_set_aside_whichever_command_comes_first(vessel, trip, footage, first):
    shutil.copytree(trip, vessel.data)
    (vessel.data / "log.sqlite").write_bytes(b"")
    vessel.configure(footage.haul, bundle=None)
    done = subprocess.run(command_line("haulwatch", *first, "--config", vessel.config), capture_output=True, text=True)
    assert "set aside in damaged-1" in done.stderr
    [aside] = vessel.data.rglob("damaged-1")
    for path in (path for path in trip.rglob("[!.]*.*") if path.name != "log.sqlite"):
        assert (aside / path.relative_to(trip)).read_bytes() == path.read_bytes()
    assert "log damaged" in haulwatch("verify", aside.parent).stdout


def test_a_copy_without_its_latest_writes_is_named_and_not_overwritten(vessel, footage, tmp_path):
    vessel.configure(footage.haul)
    vessel.start()
    vessel.wait_until(lambda: len(vessel.announced) > 1 and len(vessel.fish) > 1)
    vessel.wait_until(lambda: (vessel.data / AS_WRITTEN).read_text() == sha256_of(vessel.data / "catch.csv"))
    vessel.process.kill()
    vessel.process.wait()
    short = shutil.copytree(vessel.data, tmp_path / "short", ignore=shutil.ignore_patterns("*-wal", "*-shm"))
    for command in ("verify", "report", "summary"):
        said = haulwatch(command, short, status=1).stderr
        assert "fish 1, 2" in said
        assert "000001.mp4" in said
    assert (short / "catch.csv").read_bytes() == (vessel.data / "catch.csv").read_bytes()

    vessel.configure(footage.haul, data_dir="short")
    vessel.command("run")
    assert (short / "damaged-1/catch.csv").read_bytes() == (vessel.data / "catch.csv").read_bytes()
    assert (short / "damaged-1/stills/000/000001.jpg").exists()


def test_replay_into_its_folder_is_refused(vessel, footage):
    vessel.configure(footage.sea)
    vessel.start()
    assert "already running" in replay(footage.haul, out=vessel.data, status=1).stderr
    vessel.stop()
    assert "counted aboard" in replay(footage.haul, out=vessel.data, status=2).stderr
    assert vessel.fish == []


def test_another_vessels_config_begins_another_trip(vessel, footage):
    for name, video in (("Gull", footage.haul), ("Tern", footage.sea), ("TERN", footage.sea)):
        vessel.configure(video, vessel=name)
        vessel.command("run")
    [ended] = vessel.data.glob("ended/*")
    assert (ended.name[:5], len(open_trip(ended).fish), vessel.fish) == ("Gull-", len(footage.catch), [])
    haulwatch("verify", ended)


def test_an_outage_has_a_gap_though_the_pulse_was_deleted(vessel, footage):
    vessel.configure(footage.haul)
    vessel.start()
    vessel.wait_until(lambda: vessel.announced)
    vessel.process.kill()
    vessel.process.wait()
    killed_s = time.monotonic()
    run_sql(vessel.data, "DELETE FROM pulse")
    vessel.start()
    vessel.wait_until(lambda: vessel.states() == ["watching"] * 2)
    vessel.stop()
    [gap] = vessel.gaps()
    assert float(gap["start_s"]) < killed_s < float(gap["end_s"])


def test_edits_in_its_catch_csv_are_kept_aside(vessel, footage):
    vessel.configure(footage.haul)
    vessel.start()
    vessel.wait_for("video ended")
    vessel.wait_until(lambda: len(vessel.fish) == len(footage.catch))
    edited = write_csv(vessel.folder / "edited.csv", [row | {"note": "weighed"} for row in vessel.fish]).read_bytes()
    (vessel.data / "catch.csv").write_bytes(edited)
    vessel.wait_until((vessel.data / "catch-edited-1.csv").exists)
    vessel.stop()
    assert [path.read_bytes() for path in vessel.data.glob("catch-edited-*")] == [edited]
    assert vessel.catch() == footage.catch


def test_a_killed_installation_is_cleared(vessel, footage):
    vessel.configure(footage.sea, bundle=None)
    for clear in (lambda: vessel.command("model", "install", BUNDLE), lambda: vessel.command("run")):
        with subprocess.Popen(
            command_line("haulwatch", "model", "install", BUNDLE, "--config", vessel.config)
        ) as process:
            while process.poll() is None and not list(vessel.data.glob("models/.installing*")):
                pass
            process.kill()
        assert list(vessel.data.glob("models/.installing*"))
        clear()
        assert not list(vessel.data.glob("models/.installing*"))


def test_it_carries_on_a_version_1_trip_with_that_config_and_bundle(version_1):
    trip, config = version_1 / "aboard", version_1 / "config.yaml"
    before = read_csv(trip / "catch.csv")
    config.write_text(config.read_text().replace("udp://127.0.0.1:10110", "absent.nmea"))
    haulwatch("run", "--config", config)
    rows = read_csv(trip / "catch.csv")
    assert all(row.items() >= old.items() for row, old in zip(rows[: len(before)], before, strict=True))
    assert [row["label"] for row in rows[len(before) :]] == [
        row["label"] for row in read_csv(version_1 / "haul-catch.csv")
    ]
    assert not list(trip.glob("catch-edited-*"))
    haulwatch("verify", trip, "--summary", trip / "summaries", "--summary", version_1 / "sent/aboard.json")


def test_an_older_copy_put_over_its_folder_is_a_loss_and_costs_no_picture(vessel, footage, tmp_path):
    vessel.configure(footage.haul)
    vessel.start()
    vessel.wait_until(lambda: vessel.announced)
    subprocess.run(["cp", "-a", vessel.data, tmp_path / "backup"], capture_output=True)
    vessel.wait_until(lambda: len(vessel.announced) > 1)
    still = (vessel.data / "stills/000/000002.jpg").read_bytes()
    subprocess.run(["cp", "-a", f"{tmp_path}/backup/.", vessel.data], check=True)
    vessel.wait_until(lambda: len(vessel.announced) == len(footage.catch))
    vessel.wait_until(lambda: "log damaged" in (status_of(vessel)["log_fault"] or ""))
    vessel.stop()
    assert still in [path.read_bytes() for path in vessel.data.rglob("000002.jpg")]
    assert "log damaged" in haulwatch("verify", vessel.data).stdout


def test_a_row_typed_in_port_is_an_edit_and_no_damage(vessel, footage):
    vessel.configure(footage.haul)
    vessel.command("run")
    typed = {"id": len(vessel.fish) + 1, "label": "Drawn cod"}
    edited = write_csv(vessel.data / "catch.csv", [*vessel.fish, typed]).read_bytes()
    assert "damaged" not in vessel.command("run").stderr
    assert [path.read_bytes() for path in vessel.data.glob("catch-edited-*")] == [edited]
    assert vessel.catch() == 2 * footage.catch


def test_with_no_model_it_says_how_to_install_one(vessel, footage):
    vessel.configure(footage.sea, bundle=None)
    assert "`haulwatch model install BUNDLE`" in vessel.command("run", status=2).stderr
    assert "model install" in vessel.command("check", "--json", status=1).stdout


def test_check_warns_of_a_key_that_would_be_copied_with_the_data(vessel, footage):
    vessel.configure(footage.sea, key_dir="data/keys", bundle=None)
    results = json.loads(vessel.command("check", "--json", status=1).stdout)
    assert [each["verdict"] for each in results if each["subject"] == "signing key"] == ["warning"]


@pytest.mark.parametrize("how", ["ended", "emptied"])
@pytest.mark.sampled
def test_a_fish_that_is_hidden_while_the_trip_ends_is_not_counted_again(vessel, tmp_path, how):
    hidden = drawn("Drawn cod", "aboard", [1, 2, 2.1, 7, 7.1, 8.6], (0.85, 0.6, 9, 9, 0.6, -0.2))
    draw_haul(tmp_path / "haul.mp4", 2, 10, (480, 270), fps=10, fish=[hidden])
    vessel.configure(tmp_path / "haul.mp4")
    vessel.start()
    vessel.wait_until(lambda: vessel.announced)
    if how == "ended":
        vessel.command("trip", "end")
    else:
        subprocess.run(["rm", "-rf", *vessel.data.glob("[!.]*")], check=True)
    vessel.wait_for("video ended")
    vessel.stop()
    assert len(vessel.announced) == 1
    assert vessel.fish == []


def test_open_gaps_and_a_camera_that_was_added_later_add_up_to_the_trip(vessel, footage):
    for sources in ([footage.sea], [footage.sea, footage.sea]):
        vessel.configure(*sources)
        vessel.command("run")
    first, second = open_trip(vessel.data).cameras
    assert first.seconds == second.seconds == pytest.approx(second.watched_s + sum(second.unwatched.values()), abs=0.01)
    assert (first.watched_s, second.watched_s) == pytest.approx((8, 4), abs=1)
    assert second.unwatched["no footage"] > 4


def test_a_camera_with_too_few_frames_is_not_watched(vessel, tmp_path):
    draw_haul(tmp_path / "slow.mp4", 2, 7, (480, 270), fps=2)
    vessel.configure(tmp_path / "slow.mp4")
    vessel.command("run")
    [camera] = open_trip(vessel.data).cameras
    assert camera.unwatched["frame rate too low"] > 4 > 2 > camera.watched_s
