"""Leaving an empty sea undecoded must lose nothing, and must be on record."""

import json
from itertools import count

import numpy as np
import pytest
import yaml

from haulwatch.demo.haul import draw_haul
from haulwatch.demo.showing import CONFIG
from haulwatch.video.files import VideoFile
from tests.commands import as_drawn, catch, haulwatch, read_csv, replay
from tests.videos import altered, drawn, needs_gstreamer, number_of, numbered_video, pieces, remuxed

FPS, SECONDS = 5, 150
# Key frames are 2 s apart, with a second look 0.8 s after each. The second fish comes and goes between two looks.
FISH = [
    drawn("Drawn cod", "aboard", [101, 103, 105], (0.85, 0.42, -0.2)),
    drawn("Drawn yelloweye", "aboard", [120.9, 121.4, 121.95], (0.85, 0.42, 0)),
]


@pytest.fixture(scope="module")
def quiet(tmp_path_factory):
    video = tmp_path_factory.mktemp("quiet") / "quiet.mp4"
    draw_haul(video, 2, SECONDS, (384, 216), FPS, FISH)
    return video


def replayed(*videos, out, briefest_s=2.1, **camera):
    config = yaml.safe_load(CONFIG.read_text()) | {"tracking": {"briefest_s": briefest_s}}
    config["cameras"][0] |= camera
    (path := out.with_suffix(".yaml")).write_text(yaml.safe_dump(config))
    replay(*videos, out=out, config=path)
    [rail] = json.loads((out / "trip.json").read_text())["cameras"]
    return rail


def test_only_what_is_far_from_any_fish_is_skimmed_and_the_fish_are_as_in_a_full_pass(quiet, tmp_path):
    skimmed, full = replayed(quiet, out=tmp_path / "a"), replayed(quiet, out=tmp_path / "b", briefest_s=0)
    assert (full["skimmed_s"], full["watched_s"], skimmed["watched_s"]) == (0, SECONDS, SECONDS)
    assert 20 <= skimmed["skimmed_s"] <= 42
    assert catch(tmp_path / "a") == catch(tmp_path / "b") == as_drawn(FISH)
    assert (tmp_path / "a/tracks/quiet.csv").read_text().count("\n") > 20
    for ours, theirs in zip(*(read_csv(tmp_path / name / "catch.csv") for name in "ab"), strict=True):
        assert float(ours["start_s"]) == pytest.approx(float(theirs["start_s"]), abs=1 / FPS + 0.01)
    haulwatch("verify", tmp_path / "a")


def test_a_lone_fish_that_no_key_frame_shows_is_counted(tmp_path):
    lone = [drawn("Drawn cod", "aboard", [20.1, 21.1, 21.9], (0.85, 0.42, 0))]
    draw_haul(video := tmp_path / "lone.mp4", 2, 45, (384, 216), FPS, lone)
    replayed(video, out=tmp_path / "trip")
    assert catch(tmp_path / "trip") == as_drawn(lone)


def test_key_frames_farther_apart_than_a_fish_takes_are_not_gone_by(quiet, tmp_path):
    [video] = pieces(quiet, [tmp_path / "long.mp4"], [(0, 110 * FPS)], key_frame_every=10 * FPS)
    assert replayed(video, out=tmp_path / "trip")["skimmed_s"] == 0
    assert catch(tmp_path / "trip") == as_drawn(FISH[:1])


@pytest.mark.parametrize("is_logged", [False, True])
def test_a_fish_in_one_file_protects_a_quick_one_in_the_next(quiet, tmp_path, is_logged):
    names = [tmp_path / "rail_20270301_120000.mp4", tmp_path / "rail_20270301_120020.mp4"]
    videos = pieces(quiet, names, [(90 * FPS, 110 * FPS), (110 * FPS, SECONDS * FPS)], key_frame_every=2 * FPS)
    if is_logged:
        replayed(videos[0], out=tmp_path / "trip")
    assert replayed(*videos, out=tmp_path / "trip")["skimmed_s"] == 0
    assert catch(tmp_path / "trip") == as_drawn(FISH)


@pytest.mark.thorough
def test_a_replay_that_goes_on_skims_as_one_that_was_whole(quiet, tmp_path):
    videos = pieces(quiet, [tmp_path / "a.mp4", tmp_path / "b.mp4"], [(0, 50), (50, 250)], key_frame_every=2 * FPS)
    replayed(videos[0], out=tmp_path / "trip")
    assert replayed(*videos, "--consecutive", out=tmp_path / "trip")["skimmed_s"] > 20


def test_a_black_picture_and_a_hole_in_an_empty_sea_are_still_gaps(quiet, tmp_path):
    numbers = count()
    dark = altered(quiet, tmp_path / "dark.mp4", lambda each: each * (not 20 * FPS <= next(numbers) < 30 * FPS))
    [keyed] = pieces(dark, [tmp_path / "keyed.mp4"], [(0, 90 * FPS)], key_frame_every=2 * FPS)
    video = remuxed(keyed, tmp_path / "holed.mkv", restamp=lambda time_s: time_s + 5 * (time_s > 59.5))
    rail = replayed(video, out=tmp_path / "trip")
    assert rail["unwatched"] == pytest.approx({"picture black": 10, "no footage": 5}, abs=0.5)
    assert rail["skimmed_s"] > 20


@pytest.mark.thorough
def test_a_copy_of_skimmed_footage_is_not_counted_again(quiet, tmp_path):
    [copy] = pieces(quiet, [tmp_path / "copy.mp4"], [(11 * FPS, 140 * FPS)], key_frame_every=FPS)
    replayed(quiet, out=tmp_path / "trip")
    replayed(copy, out=tmp_path / "trip")
    assert catch(tmp_path / "trip") == as_drawn(FISH)


@pytest.mark.parametrize("names", [("a/rail_20270301_120000", "b/rail_20270301_120040"), ("first", "second")])
@pytest.mark.thorough
def test_files_that_overlap_in_an_empty_sea_are_one_cameras(quiet, tmp_path, names):
    cuts = [(0, 60 * FPS), (40 * FPS, 95 * FPS)]
    videos = pieces(quiet, [tmp_path / f"{name}.mp4" for name in names], cuts, key_frame_every=2 * FPS)
    rail = replayed(*videos, out=tmp_path / "trip")
    assert (rail["watched_s"], rail["unwatched"]) == (pytest.approx(95, abs=0.3), {})
    assert (rail["skimmed_s"] > 10) == ("2027" in names[0])


@pytest.mark.sampled
@pytest.mark.parametrize("decoder", ["software", pytest.param("gstreamer", marks=needs_gstreamer)])
@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
def test_the_frames_around_those_left_out_keep_their_numbers_and_times(tmp_path, suffix, decoder):
    flat = numbered_video(tmp_path / "flat.mp4", range(0, 4000, 100), size=(128, 96))
    [reordered] = pieces(flat, [tmp_path / "reordered.mp4"], [(0, 40)], key_frame_every=5)
    video = remuxed(reordered, tmp_path / f"video{suffix}")
    with VideoFile(video) as file:
        keys = [group.key.pts for group in file.groups()]
    with VideoFile(video) as file:
        frames = list(file.frames(decoder=decoder, skipped={keys[1], keys[2], keys[5]}))
    wanted = [*range(5), *range(15, 25), *range(30, 40)]
    assert [each.index for each in frames] == list(map(number_of, frames)) == wanted
    assert [10 * each.time_s for each in frames] == pytest.approx(wanted)
    assert np.array(file.skimmed) == pytest.approx(np.array([(0.5, 1.5), (2.5, 3)]))
    assert (file.gaps, file.decoding.decoder) == ([], decoder)


@pytest.mark.thorough
def test_a_fish_that_comes_soon_after_another_protects_a_whole_minute_too(tmp_path):
    fish = [
        drawn("Drawn cod", "aboard", [start_s, start_s + 2, start_s + 4], (0.85, 0.42, -0.2)) for start_s in (5, 29)
    ]
    fish.append(drawn("Drawn yelloweye", "aboard", [80.9, 81.4, 81.95], (0.85, 0.42, 0)))
    draw_haul(video := tmp_path / "haul.mp4", 2, 100, (384, 216), FPS, fish)
    replayed(video, out=tmp_path / "trip")
    assert catch(tmp_path / "trip") == as_drawn(fish)
