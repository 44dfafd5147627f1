"""Cutting a camera's stream into reels, and what a kill leaves of them."""

import sys
from contextlib import closing

import av
import pytest

from haulwatch.daemon.reeler import CameraReels
from haulwatch.trip.reels import SPOOL, close_reel, log_closed_reels
from haulwatch.trip.writing import TripWriter
from haulwatch.video.recent import RecentFootage
from haulwatch.video.transport_stream import TransportStream
from tests.commands import haulwatch
from tests.reels import add_reels, kept_reels, picture_times, spool
from tests.videos import numbered_video, remuxed


def reel_up(trip, times_ms, is_stalled=lambda time_s: False):
    """A camera whose pictures come at those times, with a key frame at least in every five."""
    recent = RecentFootage()
    reels = CameraReels(trip, "rail", "a boot", recent)
    with av.open(str(numbered_video(trip.parent / "camera.mkv", times_ms))) as camera:
        rewrapped = TransportStream(camera.streams.video[0], recent.write)
        for packet in camera.demux(video=0):
            for image in packet.decode():
                run = recent.begin_run(image.time + 0.3, packet.pts) if packet.is_keyframe else None
                recent.time_run(image, image.time)
                rewrapped.add(packet)
                if run:
                    run.stream_s = float(packet.pts * packet.time_base)
                if not is_stalled(image.time) and round(1000 * image.time) % 1400 == 0:
                    reels.write()
    reels.write(is_over=True)
    with closing(TripWriter(trip)) as writer:
        log_closed_reels(writer)
    return [reel.start_s for reel, _ in kept_reels(trip)]


def test_reels_last_30_s_and_a_hole_in_the_stream_begins_another(copy):
    times_ms = [*range(0, 70_000, 200), *range(75_000, 80_000, 200)]
    assert reel_up(copy, times_ms) == pytest.approx([0, 30, 60, 75], abs=1)
    assert picture_times(copy, "rail") == pytest.approx([each / 1000 for each in times_ms])
    haulwatch("verify", copy)


def test_a_writer_that_stalls_sheds_all_but_the_last_30_s(copy):
    starts_s = reel_up(copy, range(0, 80_000, 200), is_stalled=lambda time_s: 5 < time_s < 70)
    assert starts_s == pytest.approx([0, 39.5, 69.5], abs=1)
    kept = (*range(25), *range(round(5 * starts_s[1]), 400))
    assert picture_times(copy, "rail") == pytest.approx([n / 5 for n in kept])


@pytest.fixture
def stream(tmp_path):
    """Four seconds, in 20 pictures."""
    return remuxed(numbered_video(tmp_path / "camera.mkv", range(0, 4000, 200)), tmp_path / "camera.ts").read_bytes()


def test_whatever_a_power_cut_leaves_in_the_spool_is_kept_or_cleared(vessel, copy, stream):
    close_reel(spool(copy, stream, 10), may_be_torn=False)
    with closing(TripWriter(copy)) as writer, pytest.raises(SystemExit):
        log_closed_reels(writer, on_logged=sys.exit)
    close_reel(spool(copy, stream, 20), may_be_torn=False)
    spool(copy, stream[:-100] + bytes(5000), 30)
    for nothing in (b"", stream[:200], bytes(5000)):
        spool(copy, nothing, 40)
    spool(copy, stream, 50).with_suffix(".json").write_text("")
    haulwatch("verify", copy)
    vessel.configure("unused", data_dir=str(copy))
    vessel.command("trip", "end")
    [ended] = copy.glob("ended/*")
    assert [reel.start_s for reel, _ in kept_reels(ended)] == [10, 20, 30]
    assert 57 <= len(picture_times(ended, "rail")) < 60
    assert list((copy / SPOOL).iterdir()) == []
    haulwatch("verify", ended)


def test_verify_names_a_reel_that_was_changed_removed_or_added(copy, stream):
    add_reels(copy, stream, [10, 20])
    (_, first), (_, second) = kept_reels(copy)
    second.write_bytes(stream[:-188])
    assert "000002.ts, a reel of footage, was changed" in haulwatch("verify", copy, status=1).stderr
    first.unlink()
    assert "000001.ts, a reel of footage, was removed" in haulwatch("verify", copy, status=1).stderr
    second.with_name("000003.ts").write_bytes(stream)
    assert "the log lacks what this folder shows: footage/000/000003.ts" in haulwatch("verify", copy, status=1).stderr


@pytest.mark.live
def test_footage_that_cannot_be_written_holds_up_no_fish(vessel, footage):
    (vessel.faults / "stalled footage").touch()
    vessel.configure(footage.haul)
    vessel.start()
    vessel.wait_until(lambda: len(vessel.announced) > 1 and list(vessel.data.glob(f"{SPOOL}/*.ts")))
    assert kept_reels(vessel.data) == []
    (vessel.faults / "stalled footage").unlink()
    vessel.stop()
    assert picture_times(vessel.data, "cam1")[0] < float(vessel.fish[0]["start_s"])


def test_a_reel_that_is_cut_before_its_b_frames_ends_one_frame_after_its_last(haul, copy, tmp_path):
    content = remuxed(haul[0], tmp_path / "cut.ts", restamp=lambda time_s: time_s if time_s < -0.01 else None)
    add_reels(copy, content.read_bytes(), [100])
    [(reel, _)], (first_s, last_s) = kept_reels(copy), picture_times(copy, "rail")
    assert last_s - first_s > 0.1
    assert reel.end_s == pytest.approx(last_s + 1 / 15, abs=0.002)
