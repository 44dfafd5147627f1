"""What `score` and `evaluate` print."""

import csv
import re

import cv2
import numpy as np
import pytest

from haulwatch.demo.haul import draw_haul
from haulwatch.demo.showing import BUNDLE
from haulwatch.formats.viame import read_labels
from tests.commands import figures, haulwatch, read_csv, replay


@pytest.fixture
def altered_truth(haul, tmp_path):
    """Fish 1 is gone, 2 is another species, 3 has the other outcome, and 90 is new."""
    with haul[0].with_suffix(".csv").open(newline="") as file:
        rows = [row for row in csv.reader(file) if row[0] != "1"]
    for row in rows:
        if row[0] == "2":
            row[9] = "Squid"
        if row[0] == "3":
            row[11] = "(trk-atr) outcome " + ("dropped" if row[11].endswith("aboard") else "aboard")
    rows += [[90, 0, frame, 0, 0, 9, 9, 1, -1, "Drawn cod", 1] for frame in (0, 1)]
    with (tmp_path / "haul.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return tmp_path / "haul.csv"


def test_a_faultless_trip_has_no_wrong_fish(haul, trip):
    assert figures("score", trip, "--truth", haul[0].parent)["wrong_fish"] == []
    assert "No fish was wrong" in haulwatch("score", trip, "--truth", haul[0].parent).stdout


def test_each_wrong_fish_is_listed(haul, trip, altered_truth):
    drawn = {track.id: track for track in read_labels(haul[0].with_suffix(".csv")).tracks}
    outcome = drawn[3].attributes["outcome"]
    wrong = figures("score", trip, "--truth", altered_truth)["wrong_fish"]
    assert {(fish["fault"], fish["true_track"], fish["true"], fish["logged"]) for fish in wrong} == {
        ("missed", 90, "Drawn cod", None),
        ("false", None, None, drawn[1].label),
        ("wrong species", 2, "Squid", drawn[2].label),
        ("wrong outcome", 3, "dropped" if outcome == "aboard" else "aboard", outcome),
    }
    assert [wrong[0][key] for key in ("video", "fault", "time_s", "id")] == ["haul", "missed", 0, None]
    starts_s = {int(row["id"]): float(row["start_s"]) for row in read_csv(trip / "catch.csv")}
    assert [fish["time_s"] for fish in wrong[1:]] == pytest.approx(
        [starts_s[fish["id"]] for fish in wrong[1:]], abs=0.1
    )


def test_the_text_lists_them_too(trip, altered_truth):
    printed = haulwatch("score", trip, "--truth", altered_truth).stdout
    assert re.search(r"haul +0:00\.0 +- +missed +Drawn cod +-", printed)
    assert re.search(r"haul +0:\d\d\.\d +\d+ +wrong species +Squid +Drawn", printed)
    assert "empty counting" not in printed
    assert max(map(len, printed.splitlines())) <= 80


def test_the_catch_of_a_video_that_was_not_replayed_is_missed(trip, altered_truth):
    rows = [
        f"{n},0,{frame},0,0,9,9,1,-1,{label},1" for n, label in enumerate(["Drawn cod", "No fish"]) for frame in (7, 8)
    ]
    altered_truth.with_name("other.csv").write_text("\n".join(rows))
    wrong = figures("score", trip, "--truth", altered_truth.parent)["wrong_fish"]
    assert [(fish["true"], fish["frame"], fish["time_s"]) for fish in wrong if fish["video"] == "other"] == [
        ("Drawn cod", 7, None)
    ]


def test_evaluate_prints_plain_words_and_keeps_its_json_keys(tmp_path):
    for label in ("Drawn cod", "Squid"):
        (tmp_path / label).mkdir()
        cv2.imwrite(str(tmp_path / label / "1.png"), np.zeros((64, 64, 3), np.uint8))
    arguments = ["evaluate", tmp_path, "--bundle", BUNDLE, "--strangers"]
    printed = haulwatch(*arguments, "--charts", tmp_path / "charts.html").stdout
    assert "best species within the best group" in printed
    assert not re.search(r"level[ _]\d|stranger|proceeded", printed + (tmp_path / "charts.html").read_text(), re.I)
    assert max(map(len, printed.splitlines())) <= 80
    report = figures(*arguments)
    assert report["stranger_tracks"] == 1
    assert list(report["table"]["mean"]) == ["level_1", "level_2a", "level_2b", "level_2c", "stopped", "proceeded"]


def test_cameras_whose_files_have_one_name_are_told_apart_by_folder(tmp_path):
    for seed, camera in enumerate(("fore", "aft")):
        draw_haul(tmp_path / f"all/{camera}/20270301_120000.mp4", seed, 8, (480, 270))
    replay(tmp_path / "all", out=tmp_path / "trip")
    for folder in ("all", "all/fore", "all/aft"):
        assert figures("score", tmp_path / "trip", "--truth", tmp_path / folder)["recall"] == 1
    truth = (tmp_path / "all/fore").rename(tmp_path / "labels")
    assert "a folder with the name" in haulwatch("score", tmp_path / "trip", "--truth", truth, status=2).stderr
