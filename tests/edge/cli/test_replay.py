import csv
import shutil
import signal
import sqlite3
import subprocess
from collections import Counter
from contextlib import closing

import cv2
import pytest
import yaml

from haulwatch.demo.haul import draw_haul
from haulwatch.demo.showing import BUNDLE, CONFIG
from haulwatch.formats.viame import read_labels
from tests.commands import as_drawn, catch, command_line, figures, haulwatch, read_csv, replay
from tests.videos import remuxed

COLUMNS = (
    "id camera source start_s end_s utc latitude longitude level label group species confidence outcome frames still"
)


def config_with(tmp_path, text):
    (tmp_path / "config.yaml").write_text(CONFIG.read_text() + text)
    return tmp_path / "config.yaml"


def test_each_fish_is_logged_once(haul, trip):
    assert catch(trip) == as_drawn(haul[1])
    scores = figures("score", trip, "--truth", haul[0].parent)
    assert [scores[name] for name in ("recall", "precision", "species_accuracy", "outcome_accuracy")] == [1] * 4


def test_catch_csv_has_its_columns_and_stills(trip):
    for row in read_csv(trip / "catch.csv"):
        assert list(row)[:16] == COLUMNS.split()
        assert (row["camera"], row["source"], row["utc"], row["latitude"]) == ("rail", "haul.mp4", "", "")
        assert min(cv2.imread(str(trip / row["still"])).shape[:2]) > 50


def test_the_track_file_has_each_fish_in_the_frames_that_show_it(haul, trip):
    tracks = read_labels(trip / "tracks/haul.csv").tracks
    shown = sum(len(track.frames) for track in read_labels(haul[0].with_suffix(".csv")).tracks)
    assert sum(len(track.frames) for track in tracks) == pytest.approx(shown, rel=0.08)
    for track, row in zip(tracks, read_csv(trip / "catch.csv"), strict=True):
        first, last = (round(float(row[name]) * 15) for name in ("start_s", "end_s"))
        assert track.frames[[0, -1]].tolist() == [first, last]
        assert track.label == row["label"]
        assert track.attributes == {name: row[name] for name in ("level", "best_species", "outcome")}


@pytest.mark.parametrize(("size", "fps"), [((1920, 1080), 5), ((854, 480), 30)])
@pytest.mark.sampled
@pytest.mark.thorough
def test_counts_hold_at_another_size_and_rate(haul, tmp_path, size, fps):
    draw_haul(tmp_path / "haul.mp4", seed=2, seconds=16, size=size, fps=fps)
    replay(tmp_path / "haul.mp4", out=tmp_path / "trip")
    assert catch(tmp_path / "trip") == as_drawn(haul[1])


def test_gulls_bait_and_crew_are_no_catch(tmp_path):
    draw_haul(tmp_path / "empty.mp4", seed=3, seconds=30, fish=[])
    replay(tmp_path / "empty.mp4", out=tmp_path / "trip")
    assert catch(tmp_path / "trip") == Counter()
    assert (tmp_path / "trip/tracks/empty.csv").exists()


def test_the_same_video_never_counts_twice(haul, tmp_path):
    shutil.copy(haul[0], tmp_path / "copy.mp4")
    replay(haul[0], haul[0], out=tmp_path / "trip")
    again = replay(tmp_path / "copy.mp4", out=tmp_path / "trip")
    assert "already in this trip, as haul.mp4" in again.stderr
    assert catch(tmp_path / "trip") == as_drawn(haul[1])


def test_nor_does_the_same_video_in_another_container(haul, tmp_path):
    replay(haul[0], remuxed(haul[0], tmp_path / "haul.mkv"), out=tmp_path / "trip")
    assert catch(tmp_path / "trip") == as_drawn(haul[1])


@pytest.mark.parametrize("order", [("part.mkv", "whole.mkv"), ("whole.mkv", "part.mkv")])
@pytest.mark.sampled
def test_nor_does_a_copy_that_was_cut_short(haul, tmp_path, order):
    content = remuxed(haul[0], tmp_path / "whole.mkv").read_bytes()
    (tmp_path / "part.mkv").write_bytes(content[: len(content) // 2])
    for name in order:
        replay(tmp_path / name, out=tmp_path / "trip", status=int(name == order[0] == "part.mkv"))
    assert catch(tmp_path / "trip") == as_drawn(haul[1])
    assert read_csv(tmp_path / "trip/gaps.csv") == []


def test_an_interrupted_replay_is_completed_by_running_it_again(haul, tmp_path):
    arguments = ["replay", haul[0], "--bundle", BUNDLE, "--config", CONFIG, "--out", tmp_path]
    with subprocess.Popen(command_line("haulwatch", *arguments), stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and not list(tmp_path.glob("stills/*/0*.jpg")):
            pass
        process.send_signal(signal.SIGKILL)
    replay(haul[0], out=tmp_path)
    assert catch(tmp_path) == as_drawn(haul[1])


@pytest.mark.thorough
def test_different_videos_of_one_name_are_both_kept(haul, tmp_path):
    other = draw_haul(tmp_path / "day-2/haul.mp4", seed=4, seconds=8)
    replay(haul[0], tmp_path / "day-2", out=tmp_path / "trip")
    assert catch(tmp_path / "trip") == as_drawn(haul[1] + other)
    assert sorted(path.name for path in (tmp_path / "trip/tracks").iterdir()) == ["haul.csv", "haul~2.csv"]


def test_an_unreadable_video_is_named_and_the_rest_is_counted(haul, tmp_path):
    (tmp_path / "=broken.mp4").write_bytes(b"\0" * 5000)
    for _ in range(2):
        done = replay(tmp_path / "=broken.mp4", haul[0], out=tmp_path / "trip", status=1)
    assert "=broken.mp4: cannot be read" in done.stderr
    assert catch(tmp_path / "trip") == as_drawn(haul[1])
    assert [(gap["source"], gap["cause"]) for gap in read_csv(tmp_path / "trip/gaps.csv")] == [
        ("'=broken.mp4", "unreadable file")
    ]


@pytest.mark.parametrize("name", ["classifier.onnx", "detector.answers.npz", "bundle.yaml"])
@pytest.mark.parametrize("keep", [None, 300])
@pytest.mark.sampled
def test_a_damaged_bundle_is_refused(haul, tmp_path, name, keep):
    bundle = shutil.copytree(BUNDLE, tmp_path / "bundle")
    (bundle / name).unlink()
    if keep:
        (bundle / name).write_bytes((BUNDLE / name).read_bytes()[:keep])
    assert name in replay(haul[0], out=tmp_path / "trip", bundle=bundle, status=2).stderr
    assert not (tmp_path / "trip").exists()


@pytest.mark.thorough
def test_the_config_overrides_the_fitted_thresholds(haul, tmp_path):
    config = config_with(tmp_path, "decision: {species_threshold: 1, method: vote}\ninference: {every_frame: true}")
    replay(haul[0], out=tmp_path / "trip", config=config)
    rows = read_csv(tmp_path / "trip/catch.csv")
    assert {(row["level"], row["species"]) for row in rows} == {("group", "")}
    assert Counter(row["best_species"] for row in rows) == Counter(fish.species for fish in haul[1])


def test_with_no_config_outcomes_are_unknown(haul, tmp_path):
    haulwatch("replay", haul[0], "--bundle", BUNDLE, "--out", tmp_path)
    assert catch(tmp_path) == Counter((fish.species, "unknown") for fish in haul[1])


def test_a_cameras_password_reaches_no_file(haul, tmp_path):
    config = config_with(tmp_path, "    source: rtsp://admin:hunter2@127.0.0.1/stream\n")
    done = replay(haul[0], out=tmp_path / "trip", config=config)
    written = b"".join(path.read_bytes() for path in (tmp_path / "trip").rglob("*") if path.is_file())
    assert b"hunter2" not in written + (done.stdout + done.stderr).encode()


def test_names_stay_text_and_what_is_not_catch_stays_out_of_the_totals(haul, tmp_path):
    bundle = shutil.copytree(BUNDLE, tmp_path / "bundle")
    manifest = yaml.safe_load((bundle / "bundle.yaml").read_text())
    first = haul[1][0].species
    for group in manifest["taxonomy"]["groups"]:
        for species in group["species"]:
            if species["name"] == first:
                species["name"], group["catch"] = '=1+1, "[b]"', False
                not_catch = {first, *(each["name"] for each in group["species"])}
    (bundle / "bundle.yaml").write_text(yaml.safe_dump(manifest))
    printed = replay(haul[0], out=tmp_path / "trip", bundle=bundle).stdout
    total = next(line for line in printed.splitlines() if line.startswith("Total catch"))
    assert int(total.split()[-1]) == sum(fish.species not in not_catch for fish in haul[1])
    assert '=1+1, "[b]"' in printed
    assert read_csv(tmp_path / "trip/catch.csv")[0]["label"] == '\'=1+1, "[b]"'


def test_with_several_cameras_each_file_takes_its_own(haul, tmp_path):
    config = config_with(tmp_path, "  - name: stern\n")
    assert "cannot tell which camera" in replay(haul[0], out=tmp_path / "trip", config=config, status=2).stderr
    shutil.copy(haul[0], tmp_path / "Stern_0001.mp4")
    replay(tmp_path / "Stern_0001.mp4", out=tmp_path / "trip", config=config)
    assert {(row["camera"], row["outcome"]) for row in read_csv(tmp_path / "trip/catch.csv")} == {("stern", "unknown")}


def test_a_log_from_a_later_release_is_left_alone(haul, trip, tmp_path):
    copy = shutil.copytree(trip, tmp_path / "trip")
    with closing(sqlite3.connect(copy / "log.sqlite")) as connection:
        connection.execute("PRAGMA user_version = 99")
    assert "has format 99" in replay(haul[0], out=copy, status=2).stderr


def test_score_counts_misses_doubles_and_wrong_answers(haul, trip, tmp_path):
    with haul[0].with_suffix(".csv").open(newline="") as file:
        rows = [row for row in csv.reader(file) if row[0] != "1"]
    for row in rows:
        if row[0] == "2":
            row[9] = "drawn_COD" if row[9] != "Drawn cod" else "Drawn halibut"
        if row[0] == "3":
            row[11] = "(trk-atr) outcome " + ("dropped" if row[11].endswith("aboard") else "aboard")
    rows += [[track, 0, frame, 0, 0, 9, 9, 1, -1, "Drawn cod", 1] for track in (90, 91) for frame in (0, 1)]
    with (tmp_path / "haul.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    scores, drawn = figures("score", trip, "--truth", tmp_path / "haul.csv"), len(haul[1])
    assert (scores["true"], scores["logged"], scores["matched"]) == (drawn + 1, drawn, drawn - 1)
    assert scores["count_error"] == pytest.approx(1 / (drawn + 1))
    for name in ("species_accuracy", "decision_accuracy", "outcome_accuracy"):
        assert scores[name] == pytest.approx((drawn - 2) / (drawn - 1))
