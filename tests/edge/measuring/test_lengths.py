"""Lengths, weights and flags, from replay to the reports."""

import json
import shutil

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from haulwatch import count_video, open_trip
from haulwatch.counting.lengths import length_of, whole_views
from haulwatch.demo.haul import DrawnFish, draw_haul
from haulwatch.demo.showing import BUNDLE
from haulwatch.demo.sprites import draw_fish
from haulwatch.errors import HaulwatchError
from haulwatch.formats.taxonomy import read_taxonomy
from haulwatch.formats.viame import read_labels
from haulwatch.measuring.outline import VIEW, Outliner, around
from haulwatch.measuring.readings import Reading, checked_views_cm
from haulwatch.measuring.spine import spine_of
from haulwatch.observing.candidate import Candidate
from haulwatch.video.files import VideoFile
from tests.commands import figures, haulwatch, read_csv, replay, write_csv
from tests.videos import altered, without_colour


def test_each_fish_has_its_length_and_its_weight(measured, haul):
    fish = open_trip(measured).fish
    for each, drawn in zip(fish, haul[1], strict=True):
        assert each.length_cm == pytest.approx(drawn.length_cm, rel=0.06)
        assert abs(each.length_cm - drawn.length_cm) <= each.length_error_cm < 0.25 * each.length_cm
    weighed = {(each.label, each.weight_method): each for each in fish}
    assert weighed.keys() == {
        ("Drawn halibut", "from length"),
        ("Drawn flounder", "mean weight"),
        ("Drawn yelloweye", None),
        ("Drawn cod", None),
    }
    halibut = weighed["Drawn halibut", "from length"]
    assert halibut.weight_kg == pytest.approx(1e-5 * halibut.length_cm**3, abs=0.001)
    assert {(e.label, e.flag) for e in fish if e.flag} == {
        ("Drawn yelloweye", "protected"),
        ("Drawn halibut", "undersize"),
    }


def test_the_files_agree_on_weights_and_say_what_has_none(measured):
    fish, whole = open_trip(measured).fish, json.loads((measured / "trip.json").read_text())
    for name, outcome in (("kept_kg", "aboard"), ("not_kept_kg", "dropped")):
        true = pytest.approx(sum(each.weight_kg or 0 for each in fish if each.outcome == outcome), abs=0.02)
        assert (whole[name] or 0) == (whole["hauls"][0][name] or 0) == true
        assert sum(float(row[name] or 0) for row in read_csv(measured / "hauls.csv")) == true
    assert whole["unweighed"] == sum(each.weight_kg is None for each in fish) > 0
    tracks = read_labels(measured / "tracks/rail_20270301_120000.csv").tracks
    assert [float(each.attributes["length_cm"]) for each in tracks] == [each.length_cm for each in fish]


def test_score_gives_the_error_of_lengths(measured, haul, tmp_path):
    rows = [line.split(",") for line in haul[0].with_suffix(".csv").read_text().splitlines()[1:]]
    fish = open_trip(measured).fish
    lines = (",".join([*row[:8], str(fish[int(row[0]) - 1].length_cm / 2), *row[9:]]) for row in rows)
    (tmp_path / "rail_20270301_120000.csv").write_text("\n".join(lines))
    scores = figures("score", measured, "--truth", tmp_path)
    wanted = {"with_a_length": 1, "length_error": 1, "length_bias": 1, "within_the_interval": 0}
    assert {name: scores[name] for name in wanted} == pytest.approx(wanted)


@pytest.mark.thorough
def test_score_takes_the_lengths_of_two_videos_with_one_name(calibrated, haul, tmp_path):
    for folder, seed in (("port", 2), ("stern", 5)):
        (tmp_path / "in" / folder).mkdir(parents=True)
        draw_haul(video := tmp_path / "in" / folder / "haul.mp4", seed, 8)
        rows = [line.split(",") for line in video.with_suffix(".csv").read_text().splitlines()[1:]]
        video.with_suffix(".csv").write_text("\n".join(",".join([*row[:8], "50", *row[9:]]) for row in rows))
    replay(tmp_path / "in", out=tmp_path / "trip", config=calibrated[0])
    assert len(figures("score", tmp_path / "trip", "--truth", tmp_path / "in")["lengths_by_video"]) == 2


def test_limits_from_two_lists_that_cross_flag_the_fish(measured, tmp_path):
    trip = shutil.copytree(measured, tmp_path / "trip")
    (tmp_path / "later.yaml").write_text("groups: [{name: Flatfishes, species: [{name: Drawn halibut, max_cm: 20}]}]")
    haulwatch("report", trip, "--taxonomy", tmp_path / "later.yaml")
    assert {bool(each.flag) for each in open_trip(trip).fish if each.species == "Drawn halibut"} == {True}


def test_a_fish_that_hangs_in_view_for_an_hour_keeps_few_readings():
    candidate = Candidate("rail", (640, 360), None, None, is_grey=False, cut_in=False)
    for number in range(1, 54_000):
        candidate.add_reading(number, has_camera_moved=False)
    assert len(candidate._readings) < 1000


def test_a_camera_that_has_zoomed_still_counts_and_gives_no_length(calibrated, haul, tmp_path):
    zoomed = altered(haul[0], tmp_path / "zoomed.mp4", lambda picture: picture[14:-14, 24:-24])
    fish = list(count_video(zoomed, BUNDLE, calibrated[0]))
    assert [(each.length_cm, each.length_method) for each in fish] == [(None, "camera moved")] * len(haul[1])


def test_a_typed_length_and_a_later_taxonomy_change_the_weight_and_the_flag(measured, tmp_path):
    trip, rows = shutil.copytree(measured, tmp_path / "trip"), read_csv(measured / "catch.csv")
    halibut, other = next(row for row in rows if row["label"] == "Drawn halibut"), rows[-1]
    other["length_cm"], halibut["length_cm"] = str(round(float(other["length_cm"]))), "120,0"
    (tmp_path / "later.yaml").write_text("groups: [{name: Flatfishes, species: [{name: Drawn halibut, max_cm: 110}]}]")
    haulwatch(
        "correct", trip, write_csv(tmp_path / "a.csv", rows, delimiter=";"), "--taxonomy", tmp_path / "later.yaml"
    )
    [now] = (each for each in open_trip(trip).fish if each.reviewer)
    assert (now.id, now.length_cm, now.length_error_cm, now.length_method) == (halibut["id"], 120, None, "reviewer")
    assert (now.weight_kg, now.flag, now.is_named_by_reviewer) == (17.28, "oversize", False)
    haulwatch("verify", trip)


def test_coefficients_for_grams_are_refused(tmp_path):
    (tmp_path / "t.yaml").write_text("groups: [{name: Cods, species: [{name: Cod, weight: {a: 0.0069, b: 3.08}}]}]")
    with pytest.raises(HaulwatchError, match="for kilograms and centimetres"):
        read_taxonomy(tmp_path / "t.yaml")


@given(st.floats(0, 1.6), st.floats(0, 6.28))
def test_a_bent_fish_is_measured_along_its_spine(bend, angle):
    along = np.linspace(-0.5, 0.5, 60)
    headings = angle + bend * along
    ways = np.column_stack([np.cos(headings), np.sin(headings)])
    middle, sides = 100 + np.cumsum(ways, axis=0) * 1.5, ways[:, ::-1] * (1, -1) * 9 * np.cos(np.pi * along)[:, None]
    spine = spine_of(np.vstack([middle + sides, (middle - sides)[::-1]]))
    assert np.hypot(*np.diff(spine, axis=0).T).sum() == pytest.approx(59 * 1.5, rel=0.04)


@pytest.mark.parametrize("tilt", [0, 0.7])
def test_a_camera_that_looks_down_gives_the_length_whether_or_not_the_fish_tilts(tilt):
    square_cm = 80 * np.cos(0.45 - tilt * np.sin(np.linspace(0, 4 * np.pi, 40)))
    assert length_of(np.column_stack([square_cm, square_cm / np.cos(0.45)]), 0).cm == pytest.approx(80, rel=0.02)


def test_a_few_views_that_took_in_an_arm_do_not_lengthen_a_fish():
    views_cm = np.array([*np.linspace(79, 81, 20), 88, 93, 100])
    assert length_of(np.column_stack([views_cm, views_cm]), 0).cm == pytest.approx(80, rel=0.015)


@pytest.mark.thorough
def test_a_fish_in_infrared_has_its_length(calibrated, haul, tmp_path):
    grey = altered(haul[0], tmp_path / "grey.mp4", lambda picture: without_colour(picture) // 2)
    pairs = zip(count_video(grey, BUNDLE, calibrated[0]), haul[1], strict=True)
    shares = [each.length_cm / drawn.length_cm for each, drawn in pairs if each.length_cm]
    # The demo's detector gives only glimpses of one of them.
    assert len(shares) >= len(haul[1]) - 1
    assert shares == pytest.approx([1] * len(shares), rel=0.08)


@pytest.mark.parametrize("cell", ["320", "1,200"])
def test_a_length_in_millimetres_is_refused(measured, tmp_path, cell):
    trip = shutil.copytree(measured, tmp_path / "trip")
    done = haulwatch("correct", trip, write_csv(tmp_path / "a.csv", [{"id": 1, "length_cm": cell}]), status=2)
    assert "should be in centimetres" in done.stderr


def test_the_interval_of_a_fish_that_was_seldom_whole_reaches_its_longer_views():
    views_cm = np.array([*np.linspace(39, 41, 30), 55, 56, 57])
    length = length_of(np.column_stack([views_cm, views_cm]), 0)
    assert length.cm + length.error_cm >= 55


class Held(DrawnFish):
    def pose(self, time_s):
        return np.array([0.5, np.interp(time_s, self.times_s, self.heights)]), 0


SEA, RAIL, ALL_BUT_A_STRIP = np.r_[300:360], np.r_[:125], np.r_[:150, 215:360]


@pytest.mark.sampled
@pytest.mark.parametrize(
    ("hidden", "heights", "is_seen_whole"),
    [
        (SEA, (0.97, 0.8, 0.8, 0.76, 0.97), False),
        (SEA, (0.97, 0.8, 0.8, 0.54, 0.97), True),
        (ALL_BUT_A_STRIP, (0.85, 0.56, 0.48, 0.42, 0.2), False),
        (RAIL, (0.85, 0.39, 0.39, 0.37, 0.2), True),
        (np.r_[:180, SEA], (0.95, 0.52, 0.52, 0.52, 0.95), True),
    ],
)
def test_a_fish_that_is_half_hidden_is_not_measured_by_its_half(calibrated, tmp_path, hidden, heights, is_seen_whole):
    sprite, times_s = draw_fish("Drawn halibut", np.random.default_rng(0)), np.array([1, 2.5, 7, 9, 10])
    fish = Held("Drawn halibut", "dropped", sprite, 0.24, times_s, heights, 0, 0)
    draw_haul(tmp_path / "clear.mp4", 2, 12, fish=[fish])
    draw_haul(tmp_path / "empty.mp4", 2, 12, fish=[])
    with VideoFile(tmp_path / "empty.mp4") as empty:
        without_it = empty.frames()

        def hide(picture):
            picture[hidden] = next(without_it).picture[hidden]
            return picture

        video = altered(tmp_path / "clear.mp4", tmp_path / "a.mp4", hide)
    [logged] = count_video(video, BUNDLE, calibrated[0])
    assert logged.length_cm == (pytest.approx(fish.length_cm, rel=0.08) if is_seen_whole else None)
    assert logged.length_method == ("camera" if is_seen_whole else "never seen whole")


def test_a_limit_under_a_misspelt_name_is_named(tmp_path, capsys):
    (tmp_path / "t.yaml").write_text("groups: [{name: Cods, species: [{name: Drawn codd, min_cm: 40}]}]")
    (tmp_path / "config.yaml").write_text("taxonomy: t.yaml")
    draw_haul(video := tmp_path / "sea.mp4", 2, 1, fish=[])
    assert not list(count_video(video, BUNDLE, tmp_path / "config.yaml"))
    assert "did you mean 'Drawn cod'" in capsys.readouterr().err


def test_a_track_in_which_a_fish_hardly_moved_counts_beside_one_that_is_known_to_be_whole():
    tilted, still, cut = [[60, 60, 1]] * 3, [[90, 90, 0]] * 20, [[40, 40, 0]] * 90
    assert length_of(whole_views(np.array(tilted + still + cut)), 0).cm == 90
    assert length_of(whole_views(np.array(still + cut)), 0) is None


def test_outlines_that_stray_into_the_sea_do_not_pass_for_a_fish_that_rose():
    waiting = [(240, 300)] * 20 + [(240, 318)] * 4 + [(226, 300)] * 9 + [(240, 300)] * 10
    gaffed = [(184, 267), (110, 211)]
    outlines = [np.array([(0, top), (9, bottom)]) for top, bottom in waiting + gaffed]
    readings = [Reading(each, each, np.array([0, -1]), 100, 2 * (np.ptp(each[:, 1]),)) for each in outlines]
    assert length_of(whole_views(checked_views_cm(readings)), 0) is None


def test_opencv_outlines_as_onnx_runtime_does(haul, monkeypatch):
    with VideoFile(haul[0]) as video:
        frames = list(video.frames())
    track = read_labels(haul[0].with_suffix(".csv")).tracks[0]
    box = around(track.boxes[8])
    views = [cv2.resize(frames[index].window(box, 84).rgb(), VIEW) for index in (track.frames[8], 0)]
    wanted = Outliner().outline(*views)
    monkeypatch.setattr("haulwatch.measuring.outline.onnx_runtime_would_abort", lambda: True)
    assert len(wanted) > 10
    assert np.ptp(Outliner().outline(*views), axis=0) == pytest.approx(np.ptp(wanted, axis=0), abs=0.02)
