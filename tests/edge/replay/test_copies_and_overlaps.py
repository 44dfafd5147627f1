"""The pictures decide what is counted once, whatever the names say and however the files arrive."""

import json
import random
import shutil
from datetime import datetime, timedelta, timezone
from itertools import pairwise

import cv2
import numpy as np
import pytest

from haulwatch import open_trip
from haulwatch.demo.haul import draw_haul
from haulwatch.demo.showing import BUNDLE, CONFIG
from haulwatch.formats.bundle import open_bundle
from haulwatch.formats.config import read_config
from haulwatch.inference.model import open_model
from haulwatch.replay import replaying
from haulwatch.replay.finding import find_footage
from haulwatch.trip.verify import verify
from tests.commands import as_drawn, catch, haulwatch, read_csv, replay, write_csv
from tests.videos import altered, drawn, pieces, remuxed

pytestmark = pytest.mark.sampled
NOON = datetime(2027, 3, 1, 12, tzinfo=timezone.utc)
FRAMES, FPS = 240, 15


@pytest.fixture(scope="module")
def count():
    """As the command does, with a model that stays open. Each argument after the trip is one command's paths."""
    config = read_config(CONFIG)
    with open_model(open_bundle(BUNDLE), config.inference) as model:

        def run(trip, *commands):
            for paths in commands:
                replaying.replay(find_footage(paths), model, config, trip, replaying.Choices(clips=False))
            return open_trip(trip)

        yield run


def at(frame, spelling="rail_%Y%m%d_%H%M%S.mp4"):
    return (NOON + timedelta(seconds=frame / FPS)).strftime(spelling)


def in_any_order(files):
    return {"together": [files], "apart": [[each] for each in files], "backwards": [[each] for each in files[::-1]]}


@pytest.mark.parametrize("order", ["together", "apart", "backwards"])
@pytest.mark.parametrize("dated", [True, False])
@pytest.mark.parametrize("cuts", [[(0, 165), (75, 240)], [(0, 120), (105, 240)], [(0, 75), (150, 240), (45, 180)]])
@pytest.mark.sampled
def test_files_that_overlap(haul, count, tmp_path, cuts, dated, order):
    files = pieces(haul[0], [tmp_path / (at(first) if dated else f"{first}.mp4") for first, _ in cuts], cuts)
    trip = count(tmp_path / "trip", *in_any_order(files)[order])
    assert catch(trip.folder) == as_drawn(haul[1])
    assert (trip.gaps, len(trip.hauls), trip.cameras[0].watched_s) == ([], 1, pytest.approx(16, abs=0.2))


@pytest.mark.thorough
def test_names_that_give_only_the_minute_skip_nothing(tmp_path):
    fish = draw_haul(tmp_path / "haul.mp4", seed=3, seconds=90, size=(384, 216), fps=5)
    files = [tmp_path / f"2027-03-01_14-0{minute}.mp4" for minute in (5, 6)]
    replay(*pieces(tmp_path / "haul.mp4", files, [(0, 400), (400, 450)]), out=tmp_path / "trip")
    assert catch(tmp_path / "trip").total() == len(fish)
    assert open_trip(tmp_path / "trip").cameras[0].watched_s == pytest.approx(90, abs=0.3)


def zeroed(path, target, first_share, last_share):
    content = bytearray(path.read_bytes())
    first, last = (round(share * len(content)) for share in (first_share, last_share))
    content[first:last] = bytes(last - first)
    target.write_bytes(content)
    return target


COPIES = {
    "smaller": lambda video, folder: altered(video, folder / "small.mp4", lambda picture: picture[::2, ::2]),
    "rewrapped": lambda video, folder: remuxed(video, folder / "copy.ts"),
    "under another date": lambda video, folder: pieces(video, [folder / at(10**6)], [(0, FRAMES)])[0],
    "padded": lambda video, folder: zeroed(remuxed(video, folder / "a.mkv"), folder / "padded.mkv", 0.5, 1),
    "with a hole": lambda video, folder: zeroed(remuxed(video, folder / "a.ts"), folder / "holed.ts", 0.3, 0.7),
}


@pytest.mark.parametrize("order", ["together", "apart", "backwards"])
@pytest.mark.parametrize("kind", COPIES)
@pytest.mark.sampled
def test_a_copy_adds_no_fish_and_leaves_no_gap(haul, count, tmp_path, kind, order):
    files = [shutil.copy(haul[0], tmp_path / at(0)), COPIES[kind](haul[0], tmp_path)]
    trip = count(tmp_path / "trip", *in_any_order(files)[order])
    assert catch(trip.folder) == as_drawn(haul[1])
    assert (trip.gaps, trip.cameras[0].seconds) == ([], pytest.approx(16, abs=0.2))


@pytest.mark.thorough
def test_a_copy_is_found_among_many_under_any_name(haul, count, tmp_path):
    draw_haul(sea := tmp_path / "sea.mp4", seed=5, seconds=60, size=(192, 108), fps=5, fish=[])
    cuts = [(first, first + 8) for first in range(0, 300, 10)]
    others = pieces(sea, [tmp_path / f"m{n}.mp4" for n in range(len(cuts))], cuts)
    first, copy = shutil.copy(haul[0], tmp_path / "a.mp4"), pieces(haul[0], [tmp_path / "z.mp4"], [(7, FRAMES)])[0]
    assert catch(count(tmp_path / "trip", [first, *others], [copy]).folder) == as_drawn(haul[1])


def test_two_stretches_of_empty_sea_are_not_copies(count, tmp_path):
    draw_haul(sea := tmp_path / "sea.mp4", seed=2, seconds=24, fish=[])
    trip = count(tmp_path / "trip", pieces(sea, [tmp_path / "a.mp4", tmp_path / "b.mp4"], [(0, 150), (210, 360)]))
    assert trip.cameras[0].watched_s == pytest.approx(20)


def moved(video, target, motion):
    """`motion` gives the degrees and the two shifts at each time."""
    times_s = (frame / FPS for frame in range(10**6))

    def change(picture):
        degrees, *shift = motion(2 * np.pi * next(times_s))
        warp = cv2.getRotationMatrix2D(np.divide(picture.shape[1::-1], 2).tolist(), degrees, 1.05)
        warp[:, 2] += shift
        return cv2.warpAffine(picture, warp, picture.shape[1::-1], borderMode=cv2.BORDER_REFLECT)

    return altered(video, target, change)


MOTIONS = {
    "shaking evenly": lambda turn: (0, 9 * np.sin(1.25 * turn), 9 * np.cos(1.25 * turn)),
    "shaking fast": lambda turn: (0, 4 * np.sin(3 * turn), 3 * np.sin(2 * turn)),
    "rolling": lambda turn: (5 * np.sin(turn / 6), 0, 0),
}


@pytest.mark.parametrize("motion", MOTIONS)
@pytest.mark.thorough
def test_undated_files_from_a_moving_camera_join_only_where_they_do(count, tmp_path, motion):
    draw_haul(tmp_path / "haul.mp4", seed=7, seconds=36, size=(480, 270))
    video, cuts = moved(tmp_path / "haul.mp4", tmp_path / "moved.mp4", MOTIONS[motion]), pairwise(range(0, 541, 180))
    trip = count(tmp_path / "trip", pieces(video, [tmp_path / f"{name}.mp4" for name in "cab"], list(cuts)))
    assert (len(trip.hauls), trip.cameras[0].watched_s) == (1, pytest.approx(36, abs=0.2))
    assert len(trip.fish) == len(count(tmp_path / "whole", [video]).fish)


@pytest.mark.thorough
def test_the_same_point_of_a_roll_moves_no_file_from_its_time(count, tmp_path):
    draw_haul(tmp_path / "haul.mp4", seed=7, seconds=42, size=(480, 270))
    video = moved(tmp_path / "haul.mp4", tmp_path / "moved.mp4", MOTIONS["rolling"])
    trip = count(tmp_path / "trip", pieces(video, [tmp_path / at(0), tmp_path / at(540)], [(0, 90), (540, 630)]))
    assert [gap.seconds for gap in trip.gaps] == [30]


@pytest.mark.parametrize("order", ["apart", "backwards"])
@pytest.mark.thorough
def test_a_copy_at_two_frames_a_second_changes_nothing(count, tmp_path, order):
    files = [tmp_path / "whole.mp4", tmp_path / "slow.mp4"]
    fish, _ = (draw_haul(each, 0, 24, (480, 270), fps) for each, fps in zip(files, (FPS, 2), strict=True))
    trip = count(tmp_path / "trip", *in_any_order(files)[order])
    assert (catch(trip.folder), trip.gaps) == (as_drawn(fish), [])


def test_other_pictures_at_the_same_time_are_counted_whole(haul, tmp_path):
    other = draw_haul(tmp_path / at(150), seed=4, seconds=16)
    said = replay(shutil.copy(haul[0], tmp_path / at(0)), tmp_path / at(150), out=tmp_path / "trip").stderr
    assert "its time overlaps" in said
    assert catch(tmp_path / "trip").total() == len(haul[1] + other)


@pytest.mark.parametrize(("names", "late"), [(("101", "201"), False), (("ch01", "ch02"), True)])
@pytest.mark.thorough
def test_a_second_channel_in_another_command_is_a_second_camera(haul, count, tmp_path, names, late):
    cuts, mirrored = (
        [(0, 120), (120, 240)],
        altered(haul[0], tmp_path / "mirrored.mp4", lambda picture: picture[:, ::-1]),
    )
    first, second = (
        pieces(video, [tmp_path / name / at(start) for start, _ in cuts], cuts)
        for video, name in zip((haul[0], mirrored), names, strict=True)
    )
    trip = count(tmp_path / "trip", *([first[:1], second[1:], first + second] if late else [first, second]))
    assert [each.watched_s for each in trip.cameras] == [16, 16]


@pytest.mark.parametrize("suffix", [".h264", ".mpg"])
@pytest.mark.thorough
def test_a_hole_that_has_closed_up_is_a_gap_and_the_whole_copy_fills_it(haul, count, tmp_path, suffix):
    [whole] = pieces(haul[0], [tmp_path / f"whole{suffix}"], [(0, FRAMES)])
    assert count(tmp_path / "trip", [zeroed(whole, tmp_path / f"holed{suffix}", 0.45, 0.55)]).gaps
    assert len(count(tmp_path / "trip", [whole]).fish) == len(haul[1])


@pytest.mark.thorough
def test_undated_footage_takes_its_time_and_its_line_from_a_later_copy(haul, tmp_path):
    (config := tmp_path / "config.yaml").write_text("cameras: [{name: fore, line: a}, {name: aft, line: a}]")
    aft = altered(haul[0], tmp_path / "aft.mp4", lambda picture: picture[:, ::-1])
    fore, dated = (
        shutil.copy(video, tmp_path / at(0).replace("rail", n)) for video, n in ((haul[0], "fore"), (aft, "aft"))
    )
    for video in (aft, fore, dated):
        replay(video, out=tmp_path / "trip", config=config)
    trip = open_trip(tmp_path / "trip")
    assert (len(trip.fish), trip.gaps) == (len(haul[1]), [])
    assert all(NOON < fish.utc < NOON + timedelta(seconds=16) for fish in trip.fish)


def test_one_misdated_clip_does_not_move_the_rest(haul, tmp_path):
    [clip] = pieces(haul[0], [tmp_path / at(-9 * 3600 * FPS)], [(0, 75)])
    assert "32400 s apart" in replay(clip, shutil.copy(haul[0], tmp_path / at(0)), out=tmp_path / "trip").stderr
    fish = open_trip(tmp_path / "trip").fish
    assert (len(fish), fish[-1].utc.hour) == (len(haul[1]), 12)


def test_reviews_of_a_cut_copy_outlast_the_whole_one(haul, trip, tmp_path):
    content, folder = remuxed(haul[0], tmp_path / "whole.mkv").read_bytes(), tmp_path / "trip"
    (tmp_path / "part.mkv").write_bytes(content[: len(content) // 2])
    replay(tmp_path / "part.mkv", out=folder, status=1)
    last = read_csv(trip / "catch.csv")[-1]
    missed = {"label": last["label"], "source": "part.mkv", "start_s": last["start_s"]}
    haulwatch("correct", folder, write_csv(tmp_path / "edits.csv", [{"id": 1, "label": "Rockfishes"}, missed]))
    assert "M1 is removed" in replay(tmp_path / "whole.mkv", out=folder).stderr
    fish = read_csv(folder / "catch.csv")
    assert (len(fish), fish[0]["label"]) == (len(haul[1]), "Rockfishes")


def untidy_trip(video, folder, rng):
    """Returns the commands, and the spans of frames that some file shows whole."""
    is_dated, step = (dated := rng.random() < 0.5), FPS if dated else 1
    joins = sorted({0, FRAMES, *(step * (frame // step) for frame in rng.sample(range(30, FRAMES - 29, 35), 3))})
    cuts = [(max(first - rng.choice([0, 0, 15, 45, 75]), 0), end) for first, end in pairwise(joins)]
    cuts += [rng.choice([*cuts, (0, FRAMES)]) for _ in range(rng.randrange(3))]
    files, whole = [], []
    for number, cut in enumerate(cuts):
        stem = at(cut[0], "rail_%Y%m%d_%H%M%S") if is_dated else "".join(rng.choices("abcdefgh", k=6))
        path = folder / f"{number if cut in cuts[:number] or cut[0] == 0 < number else 0}" / stem
        [path] = pieces(
            video,
            [path.with_suffix(rng.choice([".mkv", ".ts", ".mp4"]))],
            [cut],
            key_frame_every=rng.choice([10, 15, 40]),
        )
        if path.suffix == ".mkv" and rng.random() < 0.5:
            path.write_bytes(path.read_bytes()[: round(path.stat().st_size * rng.uniform(0.5, 0.9))])
        else:
            whole.append(cut)
        files.append(path)
    rng.shuffle(files)
    ends = sorted({0, len(files), *rng.sample(range(len(files)), 2)})
    return [files[first:end] for first, end in pairwise(ends)], whole


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(n, marks=pytest.mark.thorough) for n in range(2, 16))])
def test_however_a_trip_is_cut_copied_and_damaged_no_fish_is_doubled_or_lost_quietly(haul, count, tmp_path, seed):
    commands, whole = untidy_trip(haul[0], tmp_path, random.Random(seed))
    trip, drawn = count(tmp_path / "trip", *commands), haul[1]
    shown = {frame for first, end in whole for frame in range(first, end)}
    sure = [
        fish
        for fish in drawn
        if shown >= set(range(int(fish.times_s[0] * FPS), min(int(fish.times_s[-1] * FPS), FRAMES)))
    ]
    assert len(sure) <= len(trip.fish) <= len(drawn)
    if len(shown) == FRAMES:
        assert (catch(trip.folder), trip.gaps) == (as_drawn(drawn), [])
    assert trip.gaps or len(trip.fish) == len(drawn)
    [camera] = json.loads((trip.folder / "trip.json").read_text())["cameras"]
    assert camera["watched_s"] + sum(camera["unwatched"].values()) == pytest.approx(camera["seconds"], abs=0.01)
    assert trip.gaps or camera["watched_s"] == pytest.approx(FRAMES / FPS, abs=0.3)
    verify(trip.folder)


@pytest.mark.parametrize("hole", [(30, 60), (60, 90), (75, 105), (105, 135), (120, 165), (165, 195)])
@pytest.mark.thorough
def test_a_short_file_that_comes_late_gives_the_same_fish(haul, count, tmp_path, hole):
    cuts = list(pairwise((0, *hole, FRAMES)))
    first, middle, last = pieces(haul[0], [tmp_path / at(start) for start, _ in cuts], cuts)
    trip = count(tmp_path / "trip", [first, last], [middle])
    assert (catch(trip.folder), trip.gaps) == (as_drawn(haul[1]), [])
    assert len({fish.still for fish in trip.fish} - {None}) == len(haul[1])
    verify(trip.folder)


def test_a_reviewed_fish_that_was_two_is_parted_and_each_keeps_its_own_pictures(tmp_path):
    twins = [drawn("Drawn cod", "aboard", [at_s, at_s + 1.5, at_s + 4], (0.85, 0.5, -0.1)) for at_s in (1, 3.7)]
    draw_haul(tmp_path / "haul.mp4", 2, 9, (480, 270), fish=twins)
    cuts, trip = [(0, 30), (30, 75), (75, 135)], tmp_path / "trip"
    first, middle, last = pieces(tmp_path / "haul.mp4", [tmp_path / at(start) for start, _ in cuts], cuts)
    replay(first, last, out=trip)
    assert len(open_trip(trip).fish) == 1
    haulwatch("correct", trip, write_csv(tmp_path / "edits.csv", [{"id": 1, "label": "Rockfishes"}]))
    assert "Fish 1 was two" in replay(middle, out=trip).stderr
    fish = open_trip(trip).fish
    assert [(each.label, each.outcome) for each in fish] == [("Rockfishes", "aboard"), ("Drawn cod", "aboard")]
    assert len({picture for each in fish for picture in (each.still, each.clip)} - {None}) == 4
