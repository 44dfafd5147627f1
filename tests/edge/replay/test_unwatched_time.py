"""Every second of every camera is watched, or has a cause."""

import shutil

import av
import numpy as np
import pytest

from haulwatch import open_trip
from haulwatch.demo.haul import draw_haul
from haulwatch.demo.showing import CONFIG
from haulwatch.video.files import VideoFile
from tests.commands import as_drawn, catch, read_csv, replay
from tests.videos import numbered_video, pieces, remuxed


def gaps_in(trip):
    return [(gap.cause, gap.start_s, gap.end_s) for gap in open_trip(trip).gaps]


@pytest.mark.parametrize("name", ["cut.ts", "cut.mkv", "cut.mp4"])
@pytest.mark.sampled
def test_a_hole_in_a_file_is_a_gap_though_nothing_fails_to_decode(haul, tmp_path, name):
    [whole] = pieces(haul[0], [tmp_path / "whole.mp4"], [(0, 240)])
    replay(remuxed(whole, tmp_path / name, restamp=lambda at_s: None if 4.85 < at_s < 10.85 else at_s), out=tmp_path)
    assert gaps_in(tmp_path) == [("no footage", pytest.approx(5, abs=0.3), pytest.approx(11, abs=0.3))]
    [haul] = read_csv(tmp_path / "hauls.csv")[:1]
    assert 0.4 < float(haul["watched"]) < 0.65


@pytest.mark.parametrize("fps", [1, 2, 3])
def test_too_few_frames_are_a_gap(tmp_path, fps):
    draw_haul(tmp_path / "slow.mp4", seed=2, seconds=16, fps=fps)
    assert "frame rate too low" in replay(tmp_path / "slow.mp4", out=tmp_path).stderr
    assert gaps_in(tmp_path) == [("frame rate too low", pytest.approx(0, abs=0.4), 16)]


def test_each_cameras_time_adds_up_to_the_trip(haul, tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text(CONFIG.read_text() + "  - name: stern\n  - name: mast\n")
    draw_haul(tmp_path / "in/stern_20270302_060000.mp4", seed=4, seconds=8)
    shutil.copy(haul[0], tmp_path / "in/rail_20270301_140000.mp4")
    replay(tmp_path / "in", out=tmp_path / "trip", config=config)
    trip, whole_s = open_trip(tmp_path / "trip"), 16 * 3600 + 8
    assert {each.camera: (each.seconds, each.watched_s, each.unwatched) for each in trip.cameras} == {
        name: (whole_s, seconds, {"no footage": whole_s - seconds})
        for name, seconds in (("rail", 16), ("stern", 8), ("mast", 0))
    }
    assert sum(gap.seconds for gap in trip.gaps) == 3 * whole_s - 24
    assert [haul.watched for haul in trip.hauls] == [pytest.approx(1 / 3, abs=0.001)] * 2


def test_a_file_that_starts_between_key_frames_keeps_its_times(haul, trip, tmp_path):
    [whole] = pieces(haul[0], [tmp_path / "whole.ts"], [(0, 240)], key_frame_every=60)
    with av.open(str(whole)) as file:
        places = [packet.pos for packet in file.demux(video=0)]
    (tmp_path / "late.ts").write_bytes(whole.read_bytes()[places[15] :])
    replay(tmp_path / "late.ts", out=tmp_path, status=1)
    assert gaps_in(tmp_path) == [("damaged file", 0, pytest.approx(3, abs=0.3))]
    assert open_trip(tmp_path).fish[-1].start_s == pytest.approx(open_trip(trip).fish[-1].start_s - 1, abs=0.3)


def test_timestamps_that_jump_or_restart_move_no_fish(haul, trip, tmp_path):
    cuts = [(0, 45), (45, 90), (90, 180), (180, 240)]
    first, second, third, _ = pieces(
        haul[0], [*(tmp_path / f"{n}.ts" for n in "abc"), tmp_path / "in/20270301_120012.ts"], cuts
    )
    (tmp_path / "in/20270301_120000.ts").write_bytes(first.read_bytes() + second.read_bytes())
    remuxed(third, tmp_path / "in/20270301_120006.ts", restamp=lambda at_s: at_s + 40_000 * (at_s > 2.85))
    assert "no time was lost" in replay(tmp_path / "in", out=tmp_path).stderr
    opened = open_trip(tmp_path)
    assert (catch(tmp_path), opened.gaps, len(opened.hauls)) == (as_drawn(haul[1]), [], 1)
    assert [each.trip_s for each in opened.fish] == pytest.approx([e.trip_s for e in open_trip(trip).fish], abs=0.4)
    assert all(each.clip for each in opened.fish)


@pytest.mark.thorough
def test_a_raw_stream_has_the_rate_that_it_states_or_is_given(haul, tmp_path):
    files = pieces(haul[0], [tmp_path / f"20270301_12000{n}.h264" for n in (0, 8)], [(0, 120), (120, 240)])
    replay(*files, out=tmp_path)
    opened = open_trip(tmp_path)
    assert (catch(tmp_path), opened.gaps) == (as_drawn(haul[1]), [])
    for fish in opened.fish:
        with VideoFile(tmp_path / fish.clip) as clip:
            assert len(list(clip.frames())) / 15 == pytest.approx(fish.end_s - fish.start_s + 0.7, abs=0.8)
    replay(files[0], "--fps", 10, out=tmp_path / "slower")
    assert open_trip(tmp_path / "slower").cameras[0].seconds == 12


@pytest.mark.parametrize("goes_on", [False, True])
def test_a_picture_that_grows_past_the_limit_is_a_gap(tmp_path, goes_on):
    small = numbered_video(tmp_path / "small.ts", range(0, 2000, 100))
    after = small.read_bytes() if goes_on else b""
    with av.open(str(tmp_path / "large.ts"), "w") as file:
        stream = file.add_stream("libx264", 10, options={"preset": "ultrafast"})
        stream.codec_context.width, stream.codec_context.height = 8400, 4400
        image = av.VideoFrame.from_ndarray(np.zeros((6600, 8400), np.uint8), format="yuv420p")
        for image.pts in range(7):
            file.mux(stream.encode(image))
        file.mux(stream.encode())
    (tmp_path / "both.ts").write_bytes((tmp_path / "large.ts").read_bytes().join([small.read_bytes(), after]))
    with VideoFile(tmp_path / "both.ts") as video:
        assert max(frame.size for frame in video.frames()) == (64, 48)
    [gap] = (each for each in video.gaps if each.cause == "damaged file")
    assert (gap.start_s, gap.end_s) == pytest.approx((2, 2.7 if goes_on else None), abs=0.25)


def test_an_avi_keeps_its_times_though_its_pictures_are_stored_out_of_order(haul, tmp_path):
    with VideoFile(*pieces(haul[0], [tmp_path / "haul.avi"], [(0, 90)])) as video:
        assert [frame.time_s for frame in video.frames()] == pytest.approx(np.arange(90) / 15, abs=0.2)
    assert video.gaps == []


def test_zeros_in_a_transport_stream_cost_only_what_they_cover(haul, tmp_path):
    content = remuxed(haul[0], tmp_path / "whole.ts").read_bytes()
    middle, zeros = len(content) // 376 * 188, bytes(300_000)
    (tmp_path / "zeros.ts").write_bytes(content[:middle] + zeros + content[middle:] + zeros)
    with VideoFile(tmp_path / "zeros.ts") as video:
        assert len(list(video.frames())) > 200
    assert (video.gaps[-1].cause, video.gaps[-1].end_s) == ("damaged file", None)


@pytest.mark.thorough
def test_a_second_that_is_lost_between_files_is_a_gap_and_costs_no_fish(haul, tmp_path):
    names = [tmp_path / f"files/rail_20270301_1200{second:02}.mp4" for second in (0, 5, 10)]
    pieces(haul[0], names, [(0, 60), (75, 135), (150, 240)])
    replay(tmp_path / "files", out=tmp_path / "trip")
    gaps = read_csv(tmp_path / "trip/gaps.csv")
    assert [(row["cause"], float(row["seconds"])) for row in gaps] == [("no footage", 1)] * 2
    assert len(read_csv(tmp_path / "trip/catch.csv")) == len(haul[1])
