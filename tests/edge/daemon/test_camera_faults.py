"""The real daemon on a real RTSP server."""

import os
import shutil
import time

import av
import pytest

from haulwatch.demo.haul import draw_haul
from tests.commands import read_csv
from tests.reels import picture_times
from tests.tampering import run_sql
from tests.videos import pieces

pytestmark = pytest.mark.live


def count_the_haul(vessel, footage):
    vessel.wait_until(lambda: len(vessel.announced) >= len(footage.catch))
    time.sleep(1)
    vessel.stop()
    assert vessel.catch() == footage.catch


def test_a_camera_that_is_absent_at_boot_stalls_no_other(vessel, camera, footage):
    vessel.configure(camera.url, footage.haul)
    vessel.start()
    vessel.wait_for("camera lost")
    vessel.wait_until(lambda: len(vessel.announced) == len(footage.catch))
    camera.show(footage.sea)
    vessel.wait_for("watching")
    vessel.stop()
    assert vessel.catch("cam2") == footage.catch
    [gap] = vessel.gaps()
    assert (gap["cause"], gap["source"]) == (
        "camera lost",
        camera.url.replace("viewer:hunter2@", "").removesuffix("/rail"),
    )
    assert float(gap["seconds"]) > 5


@pytest.mark.parametrize("decoder", ["software", "gstreamer"])
@pytest.mark.sampled
def test_a_camera_that_reboots_and_then_changes_resolution(vessel, camera, footage, tmp_path, decoder):
    if decoder == "gstreamer" and shutil.which("gst-launch-1.0") is None:
        pytest.skip("GStreamer is not installed")
    camera.show(footage.sea)
    vessel.configure(camera.url, camera={"decoder": decoder})
    vessel.start()
    vessel.wait_for("watching")
    camera.power_off()
    vessel.wait_for("camera lost")
    camera.show(*footage.growing)
    count_the_haul(vessel, footage)
    assert {gap["cause"] for gap in vessel.gaps()} == {"camera lost"}
    times_s = picture_times(vessel.data, "cam1")
    assert all(any(abs(float(fish["start_s"]) - time_s) < 0.2 for time_s in times_s) for fish in vessel.fish)
    for fish in vessel.fish:
        # A clip is of one observation, and a fish may have several.
        query = "SELECT end_s - start_s FROM files JOIN observations ON observations.id = observation"
        [(seen_s,)] = run_sql(vessel.data, f"{query} WHERE path = '{fish['clip']}'")
        with av.open(str(vessel.data / fish["clip"])) as clip:
            times = [frame.time for frame in clip.decode(video=0)]
        assert times[-1] - times[0] >= seen_s - 0.5


def test_a_camera_that_accepts_the_connection_and_sends_nothing(vessel, camera, footage):
    camera.silent = True
    camera.show(footage.sea)
    vessel.configure(camera.url)
    vessel.start()
    for _ in range(2):
        vessel.wait_for("camera lost")
        time.sleep(2)
        camera.silent = False
        vessel.wait_for("watching")
        camera.silent = True
    vessel.stop()
    assert [gap["cause"] for gap in vessel.gaps()] == ["camera lost"] * 2


def test_a_frozen_black_or_blocked_picture_is_a_gap(vessel, camera, footage):
    vessel.configure(camera.url)
    vessel.start()
    camera.show(footage.sea, footage.frozen, footage.black, footage.blocked, footage.sea)
    vessel.wait_for("picture blocked")
    vessel.wait_for("watching")
    vessel.stop()
    gaps = [gap for gap in vessel.gaps() if gap["cause"] != "camera lost"]
    assert [gap["cause"] for gap in gaps] == ["picture frozen", "picture black", "picture blocked"]
    assert [float(gap["seconds"]) for gap in gaps] == pytest.approx([6, 6, 6], abs=1.5)
    assert vessel.fish == []


def test_timestamps_and_a_wall_clock_that_jump(vessel, camera, footage):
    vessel.configure(camera.url)
    vessel.start()
    camera.show(footage.sea, footage.apart, footage.sea)
    vessel.wait_for("watching")
    (vessel.faults / "1970").touch()
    for camera.shift_s in (3600, 0, -7200, -7201, 5, 4):
        time.sleep(1.3)
    vessel.wait_until(lambda: vessel.announced)
    (vessel.faults / "1970").unlink()
    count_the_haul(vessel, footage)
    assert [vessel.fish[n]["utc_trust"] for n in (0, -1)] == ["system-held", "system"]
    times = [fish["utc"] for fish in vessel.fish]
    assert times == sorted(times)
    assert times[0] > "2027"
    assert {fish["haul"] for fish in vessel.fish} == {"1"}


def test_a_wrong_password_is_named_and_not_shown(vessel, camera, footage):
    camera.show(footage.sea)
    vessel.configure(camera.url.replace("viewer", "nobody"))
    vessel.start()
    vessel.wait_for("camera lost")
    vessel.stop()
    assert "401" in vessel.gaps()[0]["detail"]


def test_a_gstreamer_pipeline_as_the_source(vessel, footage):
    if shutil.which("gst-launch-1.0") is None:
        pytest.skip("GStreamer is not installed")
    vessel.configure(f"gst:filesrc location={footage.haul} ! qtdemux ! h264parse ! avdec_h264 ! identity sync=true")
    vessel.start()
    count_the_haul(vessel, footage)


def test_a_hardware_decoder_that_gives_nothing_yields_to_software(jetson, vessel, camera, footage, tmp_path):
    for name, script in (("gst-inspect-1.0", "exit 0"), ("gst-launch-1.0", f'echo "$@" >> {tmp_path}/tried; exit 1')):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    camera.show(footage.sea)
    vessel.configure(camera.url)
    vessel.start(PATH=f"{tmp_path}:{os.environ['PATH']}")
    vessel.wait_for("watching")
    vessel.stop()
    assert (tmp_path / "tried").read_text().count("nvv4l2decoder") == 1


def test_a_camera_whose_key_frames_are_far_apart_says_so(vessel, camera, tmp_path):
    draw_haul(tmp_path / "sea.mp4", 2, 30, (480, 270), fps=10, fish=[])
    camera.show(*pieces(tmp_path / "sea.mp4", [tmp_path / "rare.mp4"], [(0, 300)], key_frame_every=300))
    vessel.configure(camera.url)
    vessel.start()
    vessel.wait_for("camera lost")
    vessel.wait_until(lambda: "key frame" in vessel.command("status", "--json").stdout)
    vessel.stop()
    assert "key frame" in read_csv(vessel.data / "gaps.csv")[1]["detail"]
