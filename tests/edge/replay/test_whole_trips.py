"""Trips as recorders write them, through the real command."""

import json
import os
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone
from itertools import islice, pairwise

import av
import cv2
import numpy as np
import pytest

from haulwatch.demo.haul import draw_haul
from haulwatch.demo.showing import BUNDLE, CONFIG
from haulwatch.formats.viame import read_labels
from haulwatch.video.files import VideoFile
from tests.commands import as_drawn, catch, command_line, figures, haulwatch, read_csv, replay
from tests.videos import nmea_log, pieces

pytestmark = pytest.mark.sampled
NOON = datetime(2027, 3, 1, 12, tzinfo=timezone.utc)
CUTS = list(pairwise([0, 30, 45, 105, 150, 240]))


def named(folder, cuts, spelling="rail_%Y%m%d_%H%M%S.mp4", start=NOON):
    return [folder / (start + timedelta(seconds=first / 15)).strftime(spelling) for first, _ in cuts]


@pytest.fixture(scope="module")
def drive(haul, tmp_path_factory):
    folder = tmp_path_factory.mktemp("drive")
    pieces(haul[0], named(folder, CUTS), CUTS)
    return folder


def test_fish_are_followed_from_file_to_file(haul, trip, drive, tmp_path):
    log = nmea_log(
        tmp_path / "gps.nmea",
        [(NOON + timedelta(seconds=s), 52 + s / 1000, 179.99 + s / 1000 - 360 * (s > 10)) for s in (0, 20)],
    )
    replay(drive, "--nmea", log, out=tmp_path)
    assert catch(tmp_path) == as_drawn(haul[1])
    assert read_csv(tmp_path / "gaps.csv") == []
    for row, whole in zip(read_csv(tmp_path / "catch.csv"), read_csv(trip / "catch.csv"), strict=True):
        since_s = (datetime.fromisoformat(row["utc"].replace("Z", "+00:00")) - NOON).total_seconds()
        assert since_s == pytest.approx(float(whole["start_s"]), abs=0.4)
        assert since_s == pytest.approx(int(row["source"][-6:-4]) + float(row["start_s"]), abs=0.01)
        assert float(row["latitude"]) == pytest.approx(52 + since_s / 1000, abs=1e-5)
        assert float(row["longitude"]) % 360 == pytest.approx(179.99 + since_s / 1000, abs=1e-5)
        assert (row["haul"], row["utc_trust"]) == ("1", "file name")
        with VideoFile(tmp_path / row["clip"]) as clip:
            seconds = [frame.time_s for frame in clip.frames()][-1]
        assert -0.1 < seconds - (float(row["end_s"]) - float(row["start_s"])) < 2
    in_files = [read_labels(tmp_path / "tracks" / f"{path.stem}.csv").tracks for path in named(drive, CUTS)]
    first_fish = [
        first + track.frames
        for (first, _), tracks in zip(CUTS, in_files, strict=True)
        for track in tracks
        if track.id == 1
    ]
    assert len(first_fish) > 1
    assert set(np.diff(np.concatenate(first_fish))) == {1}


@pytest.mark.parametrize("first", [slice(0, 3), slice(3, None)])
def test_files_that_are_added_later_count_no_fish_twice(haul, drive, tmp_path, first):
    replay(*sorted(drive.iterdir())[first], out=tmp_path)
    replay(drive, out=tmp_path)
    assert catch(tmp_path).total() == len(haul[1])


def test_a_hole_is_a_gap_until_its_file_is_found(drive, tmp_path):
    files = sorted(drive.iterdir())
    replay(*files[:2], *files[3:], out=tmp_path)
    [gap] = read_csv(tmp_path / "gaps.csv")
    assert [gap[name] for name in ("cause", "start_utc", "end_utc", "seconds")] == [
        "no footage",
        "2027-03-01T12:00:03.000Z",
        "2027-03-01T12:00:07.000Z",
        "4.0",
    ]
    replay(files[2], out=tmp_path)
    assert read_csv(tmp_path / "gaps.csv") == []
    haulwatch("verify", tmp_path)


def test_what_two_files_both_show_is_counted_once(haul, tmp_path):
    cuts = [(0, 135), (90, 240)]
    replay(*pieces(haul[0], named(tmp_path, cuts), cuts), out=tmp_path / "trip")
    assert catch(tmp_path / "trip") == as_drawn(haul[1])


@pytest.mark.thorough
def test_undated_files_join_by_their_pictures_and_get_no_invented_time(haul, tmp_path):
    files = pieces(haul[0], [tmp_path / f"in/part{n}.mkv" for n in (8, 9, 10, 11, 12)], CUTS)
    assert "--consecutive" in replay(*files, "--start", "2027-03-01 12:00", out=tmp_path / "a", status=2).stderr
    replay(tmp_path / "in", out=tmp_path / "a")
    assert catch(tmp_path / "a") == as_drawn(haul[1])
    assert {(row["utc"], row["haul"]) for row in read_csv(tmp_path / "a/catch.csv")} == {("", "1")}
    replay(
        tmp_path / "in",
        "--consecutive",
        "--start",
        "2027-03-01 12:00",
        "--timezone",
        "America/Anchorage",
        out=tmp_path / "b",
    )
    assert catch(tmp_path / "b") == as_drawn(haul[1])
    assert read_csv(tmp_path / "b/catch.csv")[-1]["utc"].startswith("2027-03-01T21:00:1")


def test_no_time_is_carried_past_an_unreadable_file(haul, tmp_path):
    pieces(haul[0], [tmp_path / "in/1.mkv", tmp_path / "in/3.mkv"], [(0, 105), (150, 240)])
    (tmp_path / "in/2.mkv").touch()
    replay(tmp_path / "in", "--consecutive", "--start", "2027-03-01 12:00", out=tmp_path, status=1)
    assert {(row["source"], bool(row["utc"])) for row in read_csv(tmp_path / "catch.csv")} == {
        ("1.mkv", True),
        ("3.mkv", False),
    }


def test_each_files_boxes_are_in_its_own_pixels(tmp_path):
    for name, size in (("1.mp4", (384, 216)), ("2.mp4", (768, 432))):
        draw_haul(tmp_path / "in" / name, seed=2, seconds=7, size=size, fps=5)
    replay(tmp_path / "in", "--consecutive", out=tmp_path / "trip")
    assert figures("score", tmp_path / "trip", "--truth", tmp_path / "in")["recall"] == 1


def test_a_containers_time_dates_its_file(haul, tmp_path):
    for first, end in ((0, 105), (105, 240)):
        written = {"creation_time": (NOON + timedelta(seconds=first / 15)).isoformat()}
        pieces(haul[0], [tmp_path / f"in/{999 - first}.mp4"], [(first, end)], written)
    replay(tmp_path / "in", out=tmp_path / "trip")
    assert catch(tmp_path / "trip") == as_drawn(haul[1])
    assert {row["utc_trust"] for row in read_csv(tmp_path / "trip/catch.csv")} == {"container"}


@pytest.mark.thorough
def test_cameras_that_the_config_does_not_name_are_kept_apart(haul, drive, tmp_path):
    other = draw_haul(tmp_path / "other.mp4", seed=4, seconds=16)
    pieces(tmp_path / "other.mp4", named(tmp_path / "in/stern", CUTS), CUTS)
    shutil.copytree(drive, tmp_path / "in/port")
    replay(tmp_path / "in", out=tmp_path / "trip")
    cameras = [row["camera"] for row in read_csv(tmp_path / "trip/catch.csv")]
    assert sorted(cameras) == ["rail port"] * len(haul[1]) + ["rail stern"] * len(other)


def test_an_mp4_that_lost_its_power_gives_its_fish(haul, drive, tmp_path):
    last = max(shutil.copytree(drive, tmp_path / "in").iterdir())
    content = last.read_bytes()
    last.write_bytes(content[: content.rindex(b"moov") - 300])
    replay(tmp_path / "in", out=tmp_path / "trip", status=1)
    assert catch(tmp_path / "trip") == as_drawn(haul[1])
    [gap] = read_csv(tmp_path / "trip/gaps.csv")
    assert (gap["cause"], float(gap["start_s"]), gap["end_s"]) == ("damaged file", pytest.approx(6, abs=0.4), "")


def test_missing_frame_numbers_are_a_gap(tmp_path):
    for number in [*range(20), *range(50, 70)]:
        cv2.imwrite(str(tmp_path / f"f{number}.png"), np.full((48, 64, 3), number, np.uint8))
    replay(tmp_path, "--fps", 10, out=tmp_path / "trip", status=1)
    assert [(gap["start_s"], gap["end_s"]) for gap in read_csv(tmp_path / "trip/gaps.csv")] == [("2.0", "5.0")]


@pytest.mark.thorough
def test_files_from_other_recorders_replay(shared, tmp_path):
    replay(shared / "formats/video", "--annotate", out=tmp_path)
    assert len(list(tmp_path.glob("tracks/*.csv"))) == len(list(tmp_path.glob("annotated/*.mp4"))) == 8


@pytest.mark.thorough
def test_the_annotated_video_has_a_box_where_each_fish_is(haul, tmp_path):
    replay(haul[0], "--annotate", "--no-clips", out=tmp_path)
    assert not (tmp_path / "clips").exists()
    with VideoFile(tmp_path / "annotated/haul.mp4") as video:
        pictures = [frame.picture for frame in video.frames()]
    assert len(pictures) == 240
    for track in read_labels(tmp_path / "tracks/haul.csv").tracks:
        left, top, _, bottom = track.boxes[8].round().astype(int)
        red, green, _ = np.median(pictures[track.frames[8]][top:bottom, left], axis=0)
        assert green > red + 50


@pytest.fixture(scope="module")
def long_drive(tmp_path_factory):
    """Three stretches of four minutes, with a few fish across each seam. Returns it with its fish and its trip."""
    folder, drawn = tmp_path_factory.mktemp("long"), []
    timeline = []
    for seed in (5, 6):
        drawn += draw_haul(folder / "seam.mp4", seed, seconds=12, size=(384, 216), fps=5)
        with VideoFile(folder / "seam.mp4") as video:
            seam = [frame.image for frame in video.frames()]
        timeline += [seam[0]] * (1200 * (seed - 4) - 25 - len(timeline)) + seam
    (folder / "in").mkdir()
    for first in range(0, len(timeline), 600):
        with av.open(str(folder / "in" / f"{NOON + timedelta(seconds=first / 5):%Y-%m-%dT%H-%M-%S}.mp4"), "w") as file:
            stream = file.add_stream("libx264", 5, options={"preset": "ultrafast", "crf": "18"})
            stream.codec_context.width, stream.codec_context.height = 384, 216
            for image in timeline[first : first + 600]:
                pixels = image.to_ndarray().copy()
                pixels[:8, :8] = first // 60
                file.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="yuv420p")))
            file.mux(stream.encode())
    replay(folder / "in", "--jobs", 1, out=folder / "trip")
    return folder / "in", drawn, folder / "trip"


def test_fish_across_the_seams_of_a_long_trip_are_counted_once(long_drive):
    assert catch(long_drive[2]) == as_drawn(long_drive[1])


@pytest.mark.thorough
def test_more_jobs_and_an_interruption_give_the_same_trip(long_drive, tmp_path):
    arguments = ["replay", long_drive[0], "--bundle", BUNDLE, "--config", CONFIG, "--out", tmp_path, "--jobs", 1]
    with subprocess.Popen(command_line("haulwatch", *arguments), stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and not (tmp_path / f"stills/000/{len(long_drive[1]) - 1:06}.jpg").exists():
            time.sleep(0.002)
        process.send_signal(signal.SIGKILL)
    assert "already in this trip" in replay(long_drive[0], "--jobs", 1, out=tmp_path).stderr
    replay(long_drive[0], "--jobs", 3, out=tmp_path / "jobs")
    for trip in (tmp_path, tmp_path / "jobs"):
        assert (trip / "catch.csv").read_bytes() == (long_drive[2] / "catch.csv").read_bytes()
        haulwatch("verify", trip)


def local_cluster(workers):
    import dask
    from distributed import LocalCluster

    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with dask.config.set({"distributed.scheduler.allowed-failures": 0}):
        return LocalCluster(n_workers=workers, threads_per_worker=1, **local)


@pytest.mark.thorough
def test_a_dask_cluster_gives_the_same_trip(long_drive, tmp_path):
    with local_cluster(2) as cluster:
        replay(long_drive[0], "--scheduler", cluster.scheduler_address, out=tmp_path)
        assert cluster.scheduler.n_tasks == 3
    assert (tmp_path / "catch.csv").read_bytes() == (long_drive[2] / "catch.csv").read_bytes()
    assert len(json.loads((tmp_path / "trip.json").read_text())["hauls"]) == 1


@pytest.mark.parametrize(
    ("mishap", "message"),
    [
        (lambda cluster: cluster.sync(cluster.scheduler.close), "gave up or was lost"),
        (lambda cluster: os.kill(cluster.workers[0].pid, signal.SIGKILL), "workers died"),
    ],
    ids=["scheduler", "worker"],
)
@pytest.mark.thorough
def test_a_part_of_a_dask_cluster_that_is_lost_gives_a_clear_error(long_drive, tmp_path, mishap, message):
    with local_cluster(1) as cluster, ThreadPoolExecutor() as thread:
        options = "--scheduler", cluster.scheduler_address
        replaying = thread.submit(replay, long_drive[0], *options, out=tmp_path, status=1)
        [worker] = cluster.scheduler.workers.values()
        while not (worker.processing or replaying.done()):
            time.sleep(0.05)
        mishap(cluster)
        assert message in " ".join(replaying.result().stderr.split())


def test_black_blurred_and_frozen_footage_is_a_gap_as_it_is_aboard(haul, tmp_path):
    with VideoFile(haul[0]) as video:
        sea = [frame.picture for frame in islice(video.frames(), 15)]
    with av.open(str(tmp_path / "rail.mp4"), "w") as file:
        stream = file.add_stream("libx264", 15, options={"preset": "veryfast"})
        stream.codec_context.width, stream.codec_context.height = 640, 360
        misted, soft = ([cv2.GaussianBlur(each, (0, 0), px) for each in sea + sea[::-1]] for px in (12, 2))
        for picture in [*sea, *[sea[0] * 0] * 75, *soft * 2, *misted * 2, *sea[-1:] * 75]:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        file.mux(stream.encode())
    assert "picture black" in replay(tmp_path / "rail.mp4", out=tmp_path / "trip").stderr
    assert [
        (gap["cause"], float(gap["start_s"]), float(gap["end_s"])) for gap in read_csv(tmp_path / "trip/gaps.csv")
    ] == [
        ("picture black", pytest.approx(1, abs=0.6), pytest.approx(6, abs=0.6)),
        ("picture blurred", pytest.approx(10, abs=0.6), pytest.approx(14, abs=0.6)),
        ("picture frozen", pytest.approx(14, abs=0.6), 19),
    ]
