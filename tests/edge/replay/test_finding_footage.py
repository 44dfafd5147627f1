"""Every file that looks like footage is used, under the right camera, or named."""

import os
import shutil
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from haulwatch import open_trip
from haulwatch.demo.showing import CONFIG
from haulwatch.errors import HaulwatchError
from haulwatch.formats.config import Config
from haulwatch.formats.viame import read_labels
from haulwatch.replay.finding import find_footage
from haulwatch.replay.names import camera_of
from tests.commands import as_drawn, catch, haulwatch, replay
from tests.videos import numbered_video, pieces, remuxed

HALVES = [(0, 120), (120, 240)]


def test_links_odd_suffixes_and_odd_bytes_are_footage_like_any_other(haul, tmp_path):
    first, _ = pieces(haul[0], [tmp_path / "in/1.mp4", tmp_path / "card/2.mkv"], HALVES)
    first.rename(first.with_name(os.fsdecode(b"b\xe5t.mp4.part")))
    (tmp_path / "in/more").symlink_to(tmp_path / "card")
    (tmp_path / "card/back").symlink_to(tmp_path / "in")
    assert "b\\xe5t" in haulwatch("replay", tmp_path / "in", "--plan").stdout
    replay(tmp_path / "in", "--annotate", out=tmp_path / "trip")
    assert catch(tmp_path / "trip") == as_drawn(haul[1])
    haulwatch("verify", tmp_path / "trip")


def test_what_is_left_out_is_named_with_its_cause(haul, tmp_path):
    left = ["$RECYCLE.BIN/old.mp4", ".hidden.mp4", "day 2.zip", "GL010001.LRV", *(f"frames/{n}.jpg" for n in range(30))]
    for name in left:
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).touch()
    shutil.copy(haul[0], tmp_path / "in")
    (tmp_path / "in/card").symlink_to(tmp_path / "unplugged")
    said = replay(tmp_path / "in", out=tmp_path / "trip", status=1).stderr
    assert all(f"Passed over {tmp_path / 'in' / name}: " in said for name in [*left[:4], "frames"])
    assert [(gap.source, gap.cause) for gap in open_trip(tmp_path / "trip").gaps] == [("card", "unreadable file")]


def test_a_folder_that_cannot_be_read_is_named(tmp_path, monkeypatch):
    (tmp_path / "locked").mkdir()
    scandir = os.scandir

    def refusing(path):
        """Permissions would not stop root."""
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied", str(path))
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    assert find_footage([tmp_path]).unreadable == [(tmp_path / "locked", "Permission denied")]


def test_a_corrupt_file_at_a_path_that_was_replayed_is_a_gap(haul, tmp_path):
    replay(card := shutil.copy(haul[0], tmp_path / "0001.mp4"), out=tmp_path / "trip")
    card.write_bytes(bytes(5000))
    replay(card, out=tmp_path / "trip", status=1)
    assert [gap.cause for gap in open_trip(tmp_path / "trip").gaps] == ["unreadable file"]


def test_a_second_video_stream_is_named_and_gives_no_clip(haul, tmp_path):
    small = numbered_video(tmp_path / "small.mp4", range(0, 16_000, 500))
    with av.open(str(small)) as other, av.open(str(haul[0])) as main, av.open(str(tmp_path / "two.mkv"), "w") as target:
        streams = [target.add_stream_from_template(each.streams.video[0]) for each in (other, main)]
        streams[0].disposition, streams[1].disposition = 0, av.stream.Disposition.default.value
        for source, stream in zip((other, main), streams, strict=True):
            for packet in (each for each in source.demux(video=0) if each.size):
                packet.stream = stream
                target.mux(packet)
    assert "more than one video stream" in replay(tmp_path / "two.mkv", out=tmp_path, status=1).stderr
    assert (catch(tmp_path), len(open_trip(tmp_path).gaps)) == (as_drawn(haul[1]), 1)
    with av.open(str(tmp_path / "clips/000/000001.mp4")) as clip:
        assert next(clip.decode(video=0)).width == 640


@pytest.mark.parametrize(
    ("path", "camera"),
    [
        ("stern/export/0001.mp4", "stern"),
        ("report/PortCam_0001.mp4", "port"),
        ("PORT-AFT/1.mp4", "port aft"),
        ("cam1_20270301.mp4", "cam1"),
        ("cam10/1.mp4", None),
        ("stern/port_0001.mp4", None),
    ],
)
def test_a_camera_is_named_in_whole_words_and_only_one(tmp_path, path, camera):
    config = Config(cameras=[{"name": name} for name in ("port", "port aft", "stern", "cam1")])
    if camera:
        assert camera_of(tmp_path / "port/in" / path, config, tmp_path / "port/in").name == camera
    else:
        with pytest.raises(HaulwatchError, match="camera"):
            camera_of(tmp_path / path, config, tmp_path)


def test_the_plan_shows_joins_holes_overlaps_and_what_is_skipped(tmp_path):
    for number, start in enumerate(("120000", "120010", "120100", "120105")):
        numbered_video(tmp_path / f"rail_20270301_{start}.mp4", range(0, 10_000, 100), size=(64 + 16 * number, 48))
    (tmp_path / "broken.mp4").touch()
    lines = haulwatch("replay", tmp_path, "--plan", "--config", CONFIG, status=1).stdout.splitlines()
    assert lines[:6] == [
        "rail: 0:00:40 in 4 file(s); 4 timed by file name",
        "  2027-03-01T12:00:00Z   0:00:20  rail_20270301_120000.mp4 to rail_20270301_120010.mp4, 2 files joined",
        "  2027-03-01T12:00:20Z   0:00:40  a hole",
        "  2027-03-01T12:01:00Z   0:00:10  rail_20270301_120100.mp4",
        "  2027-03-01T12:01:05Z   0:00:05  an overlap, if the pictures agree",
        "  2027-03-01T12:01:05Z   0:00:10  rail_20270301_120105.mp4",
    ]
    assert lines[6].startswith(f"Skipped {tmp_path}/broken.mp4")
    assert len(list(tmp_path.iterdir())) == 5


def test_footage_that_has_moved_can_be_annotated(haul, copy, tmp_path):
    replay(remuxed(haul[0], tmp_path / "moved.mkv"), "--annotate", out=copy)
    assert (copy / "annotated/haul.mp4").exists()


def test_pixels_that_are_not_square_are_made_so(haul, trip, tmp_path):
    with av.open(str(haul[0])) as source, av.open(str(tmp_path / "haul.mp4"), "w") as target:
        stream = target.add_stream("libx264", 15, options={"preset": "veryfast", "crf": "18"})
        stream.codec_context.width, stream.codec_context.height, stream.codec_context.sample_aspect_ratio = (
            320,
            360,
            Fraction(2),
        )
        for frame in source.decode(video=0):
            target.mux(stream.encode(av.VideoFrame.from_ndarray(frame.reformat(320).to_ndarray(), format="yuv420p")))
        target.mux(stream.encode())
    replay(tmp_path / "haul.mp4", out=tmp_path)
    ours, square = (read_labels(each / "tracks/haul.csv").tracks[0] for each in (tmp_path, trip))
    _, own, other = np.intersect1d(ours.frames, square.frames, return_indices=True)
    assert np.median(np.abs(ours.boxes[own] - square.boxes[other])) < 3


def test_the_best_still_is_one_that_a_mask_leaves_in_view(haul, tmp_path):
    (tmp_path / "config.yaml").write_text(
        CONFIG.read_text() + "    privacy: [[[0, 0], [1, 0], [1, 0.55], [0, 0.55]]]\n"
    )
    replay(haul[0], out=tmp_path, config=tmp_path / "config.yaml")
    for fish in open_trip(tmp_path).fish:
        assert (cv2.imread(str(tmp_path / fish.still)).max(2) > 8).mean() > 0.6


def test_a_deck_that_is_drawn_on_the_sea_is_named(haul, tmp_path):
    (tmp_path / "config.yaml").write_text("cameras: [{name: rail, deck: [[0, 0.6], [1, 0.6], [1, 1], [0, 1]]}]")
    assert "not the sea" in replay(haul[0], out=tmp_path, config=tmp_path / "config.yaml", status=1).stderr
