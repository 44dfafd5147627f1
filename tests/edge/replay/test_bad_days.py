"""Fish that are seen more than once, and pictures that the model does not know, through the real commands."""

import json
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest

from haulwatch import count_video, open_trip
from haulwatch.demo.haul import draw_haul
from haulwatch.demo.showing import BUNDLE, CONFIG
from haulwatch.evaluation.counts import match_tracks
from haulwatch.formats.viame import read_labels
from tests.commands import as_drawn, catch, figures, haulwatch, read_csv, replay, write_csv
from tests.tampering import run_sql
from tests.videos import BAD_DAY, altered, drawn, pieces, remuxed, without_colour

pytestmark = pytest.mark.sampled
DECK = [[0, 0], [1, 0], [1, 0.25], [0, 0.25]]


@pytest.fixture(scope="module")
def bad_day(tmp_path_factory):
    video = tmp_path_factory.mktemp("bad day") / "haul.mp4"
    draw_haul(video, 2, 10, (480, 270), fish=BAD_DAY)
    return video


def test_a_discard_is_one_fish_with_no_boxes_while_it_is_out_of_sight(bad_day, tmp_path):
    printed = replay(bad_day, out=tmp_path).stdout
    assert "Discarded" in printed
    assert catch(tmp_path) == as_drawn(BAD_DAY)
    [thrown] = [each for each in read_labels(tmp_path / "tracks/haul.csv").tracks if each.label == "Drawn yelloweye"]
    assert np.diff(thrown.frames).max() == pytest.approx(4 * 15, abs=8)
    assert {row["label"]: row["discarded"] for row in read_csv(tmp_path / "hauls.csv")}["Drawn yelloweye"] == "1"
    assert figures("score", tmp_path, "--truth", bad_day.with_suffix(".csv"))["clean"] == 2
    assert [fish.outcome for fish in count_video(bad_day, BUNDLE, CONFIG)] == ["aboard", "discarded"]


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
@pytest.mark.parametrize("cuts", [[(0, 30), (30, 150)], [(0, 75), (75, 150)], [(0, 60), (105, 150)]])
def test_files_that_are_replayed_apart_are_linked_in_either_order_and_across_a_hole(bad_day, tmp_path, cuts, order):
    files = pieces(bad_day, [tmp_path / f"20270301_1200{first // 15:02}.mp4" for first, _ in cuts], cuts)
    for place in order:
        replay(files[place], out=tmp_path / "trip")
    assert [fish.outcome for fish in open_trip(tmp_path / "trip").fish if "yellow" in fish.label] == ["discarded"]
    assert sum("cod" in fish.label for fish in open_trip(tmp_path / "trip").fish) <= 1
    haulwatch("verify", tmp_path / "trip")


@pytest.fixture(scope="module")
def two_cameras(tmp_path_factory):
    """The second sees the same line mirrored and larger, and its clock is three seconds ahead."""
    folder = tmp_path_factory.mktemp("two cameras")
    fish = draw_haul(fore := folder / "fore_20270301120000.mp4", 7, 34, (480, 270), fps=10)
    draw_haul(folder / "larger.mp4", 7, 34, (640, 360), fps=10)
    aft = altered(folder / "larger.mp4", folder / "aft_20270301120003.mp4", lambda picture: picture[:, ::-1])
    (folder / "config.yaml").write_text(json.dumps({"cameras": [{"name": n, "deck": DECK} for n in ("fore", "aft")]}))
    return fore, aft, folder / "config.yaml", fish


def test_two_cameras_on_one_line_give_one_catch_with_the_best_views_of_both(two_cameras, tmp_path):
    *videos, config, fish = two_cameras
    replay(*videos, out=tmp_path, config=config)
    assert catch(tmp_path) == as_drawn(fish)
    assert all(each.still.endswith("-4.jpg") or each.still.endswith("-3.jpg") for each in open_trip(tmp_path).fish)
    ids = [[track.id for track in read_labels(tmp_path / f"tracks/{each.stem}.csv").tracks] for each in videos]
    assert ids[0] == ids[1] == list(range(1, len(fish) + 1))
    haulwatch("verify", tmp_path)


@pytest.mark.thorough
def test_a_review_outlasts_the_second_camera(two_cameras, tmp_path):
    fore, aft, config, fish = two_cameras
    replay(fore, out=(trip := tmp_path / "trip"), config=config)
    edits = [{"id": 1, "label": "Rockfishes"}, {"id": 2, "label": "not a fish"}]
    haulwatch("correct", trip, write_csv(tmp_path / "edits.csv", edits))
    replay(aft, out=trip, config=config)
    assert [(each.id, each.label) for each in open_trip(trip).fish if each.reviewer] == [("1", "Rockfishes")]
    assert len(open_trip(trip).fish) == len(fish) - 1


def test_a_picture_that_a_kill_left_beside_an_earlier_fish_is_cleared(bad_day, tmp_path):
    replay(bad_day, out=tmp_path)
    shutil.copy(tmp_path / "stills/000/000001.jpg", left := tmp_path / "stills/000/000001-4.jpg")
    (tmp_path / ".writing").write_text("3\nstills/000/000001-4.jpg\nstills/000/000001.jpg\n")
    haulwatch("verify", tmp_path)
    replay(bad_day, out=tmp_path)
    assert not left.exists()
    haulwatch("verify", tmp_path)


def test_a_model_that_has_only_seen_colour_names_no_species_without_it(haul, version_1, tmp_path):
    grey = altered(haul[0], tmp_path / "grey.mp4", without_colour)
    printed = replay(grey, out=(trip := tmp_path / "trip"), bundle=version_1 / "bundle").stdout
    rows = read_csv(trip / "catch.csv")
    assert len(rows) >= len(haul[1]) - 1
    assert {(row["species"], row["doubt"]) for row in rows} == {("", "unfamiliar picture")}
    assert "rail: its picture is unfamiliar" in printed
    assert json.loads((trip / "trip.json").read_text())["unfamiliar"] == {"rail": len(rows)}
    assert run_sql(trip, "SELECT DISTINCT doubt FROM current_fish") == [("unfamiliar picture",)]


@pytest.mark.thorough
def test_the_api_waits_for_a_fish_that_is_long_in_view_after_it_was_hidden(tmp_path):
    times_s, heights = [1, 2.5, 2.6, 3.6, 3.7, 70, 71.5], (0.85, 0.6, 9, 9, 0.6, 0.6, -0.2)
    others = [drawn("Drawn cod", "dropped", [at_s, at_s + 1, at_s + 2], (0.95, 0.8, 0.95)) for at_s in (35, 66)]
    fish = [drawn("Drawn yelloweye", "aboard", times_s, heights), *(replace(each, sideways=0.4) for each in others)]
    draw_haul(tmp_path / "haul.mp4", 2, 73, (384, 216), fps=8, fish=fish)
    counted = [each for each in count_video(tmp_path / "haul.mp4", BUNDLE, CONFIG) if "yelloweye" in each.label]
    assert [(each.outcome, round(each.start_s)) for each in counted] == [("aboard", 1)]


@pytest.mark.thorough
def test_cameras_that_the_config_does_not_name_are_one_catch_when_replayed_apart(two_cameras, tmp_path):
    *videos, _, fish = two_cameras
    for video in videos:
        replay(video, out=tmp_path)
    assert catch(tmp_path) == as_drawn(fish)
    assert run_sql(tmp_path, "SELECT camera FROM videos") == [("rail",), ("rail aft",)]


@pytest.mark.thorough
def test_a_copy_of_the_sheet_from_before_merges_and_amendments_changes_only_what_was_edited(two_cameras, tmp_path):
    *videos, config, fish = two_cameras
    parts = [
        pieces(video, [tmp_path / f"{name}_202703011200{at_s + n:02}.mp4" for n in (0, 6)], [(0, 60), (60, 340)])
        for video, name, at_s in zip(videos, ("fore", "aft"), (0, 3), strict=True)
    ]
    replay(*(first for first, _ in parts), out=(trip := tmp_path / "trip"), config=config)
    rows = read_csv(trip / "catch.csv")
    fore, aft = ([row for row in rows if row["camera"] == name] for name in ("fore", "aft"))
    replay(*(rest for _, rest in parts), out=trip, config=config)
    assert len(fore) == len(aft) >= 3 and catch(trip) == as_drawn(fish)
    fore[0]["label"], aft[1]["label"], aft[2]["note"] = "duplicate", "duplicate", "Torn fin"
    haulwatch("correct", trip, write_csv(tmp_path / "edits.csv", rows))
    assert catch(trip) == as_drawn(fish)
    assert [(each.id, each.note) for each in open_trip(trip).fish if each.reviewer] == [(fore[2]["id"], "Torn fin")]


@pytest.mark.thorough
def test_a_longer_copy_keeps_what_the_other_camera_saw(bad_day, tmp_path):
    config, trip = tmp_path / "config.yaml", tmp_path / "trip"
    config.write_text(json.dumps({"cameras": [{"name": n, "deck": DECK, "line": "a"} for n in ("fore", "aft")]}))
    aft = altered(bad_day, tmp_path / "aft_20270301120000.mp4", lambda picture: picture[:, ::-1])
    whole = remuxed(bad_day, tmp_path / "whole.ts").read_bytes()
    for share, others in ((0.4, [aft]), (0.6, [])):
        (fore := tmp_path / "fore_20270301120000.ts").write_bytes(whole[: int(share * len(whole) / 188) * 188])
        for video in (fore, *others):
            replay(video, out=trip, config=config)
    assert run_sql(trip, "SELECT count(*) FROM alignments") == [(1,)]
    assert catch(trip) == as_drawn(BAD_DAY)


@pytest.mark.parametrize("length", [0.5, 0.7, 0.95])
@pytest.mark.parametrize("species", ["Drawn halibut", "Drawn cod"])
@pytest.mark.thorough
def test_a_fish_that_fills_half_the_picture_is_counted_once(tmp_path, species, length):
    large = replace(drawn(species, "aboard", [2, 5, 6, 9], (0.95, 0.45, 0.45, -0.4)), length=length)
    fish = [large, drawn("Drawn yelloweye", "aboard", [10, 11.5, 13], (0.85, 0.42, -0.1))]
    draw_haul(tmp_path / "haul.mp4", 2, 14, (480, 270), fish=fish)
    counted = list(count_video(tmp_path / "haul.mp4", BUNDLE, CONFIG))
    if (species, length) == ("Drawn cod", 0.5) and [each.doubt for each in counted].count("count") == 1:
        pytest.xfail("the demo's detector takes its head and tail for two fish, one of which goes to review")
    assert [(each.label, each.outcome) for each in counted] == [(each.species, "aboard") for each in fish]


@pytest.mark.parametrize("change", [without_colour, np.invert, lambda picture: picture[..., ::-1]])
@pytest.mark.thorough
def test_in_other_colours_no_fish_gets_a_wrong_species(tmp_path, change):
    fish = draw_haul(tmp_path / "haul.mp4", 0, 30, (480, 270))
    for each in count_video(altered(tmp_path / "haul.mp4", tmp_path / "odd.mp4", change), BUNDLE, CONFIG):
        assert each.species in (None, min(fish, key=lambda true: abs(true.times_s[0] - each.start_s)).species)


def test_a_tall_picture_from_a_camera_on_its_side_gives_the_same_fish(haul, tmp_path):
    (config := tmp_path / "config.yaml").write_text(json.dumps({"cameras": [{"deck": [each[::-1] for each in DECK]}]}))
    replay(altered(haul[0], tmp_path / "tall.mp4", lambda picture: picture.swapaxes(0, 1)), out=tmp_path, config=config)
    assert catch(tmp_path) == as_drawn(haul[1])
    true = read_labels(haul[0].with_suffix(".csv")).tracks
    turned = [replace(each, boxes=each.boxes[:, [1, 0, 3, 2]]) for each in true]
    assert len(match_tracks(read_labels(tmp_path / "tracks/tall.csv").tracks, turned)) == len(true)


@pytest.mark.parametrize(("rows", "gaps"), [(slice(40, 300), ["picture blurred"]), (slice(260, None), [])])
def test_mist_on_a_part_of_the_glass_is_a_gap_where_fish_come_over_the_rail(haul, tmp_path, rows, gaps):
    def misted(picture):
        picture[rows, 200:440] = cv2.GaussianBlur(picture, (0, 0), 6)[rows, 200:440]
        return picture

    replay(altered(haul[0], tmp_path / "rail.mp4", misted), out=tmp_path / "trip")
    assert [gap["cause"] for gap in read_csv(tmp_path / "trip/gaps.csv")] == gaps


@pytest.mark.parametrize(("gain", "floor"), [(0.2, 150), (0.17, 0)])
def test_fog_or_failing_lights_lose_no_fish(haul, tmp_path, gain, floor):
    frames = iter(range(10**6))
    faint = altered(haul[0], tmp_path / "faint.mp4", lambda e: e if next(frames) < 60 else np.uint8(gain * e + floor))
    replay(faint, out=tmp_path / "trip")
    assert [each.outcome for each in open_trip(tmp_path / "trip").fish] == [each.outcome for each in haul[1]]
