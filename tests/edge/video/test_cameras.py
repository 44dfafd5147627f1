import socket
import time
from itertools import pairwise

import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from haulwatch.formats.config import Camera
from haulwatch.video import connection
from haulwatch.video.feed import Feed
from haulwatch.video.frames import Break, Frame, Unwatched
from haulwatch.video.health import PictureHealth
from haulwatch.video.inbox import Inbox
from haulwatch.video.timing import CameraClock


@given(st.lists(st.none() | st.floats(-1e9, 1e9), min_size=2, max_size=50))
def test_whatever_the_timestamps_time_runs_forwards_and_stays_near_the_clock(stamps):
    clock = CameraClock()
    times = [clock.place(stamp, 100 + n / 10) for n, stamp in enumerate(stamps)]
    assert all(earlier < later for earlier, later in pairwise(times))
    assert times[-1] <= 100 + len(times) / 10 + 0.5


def test_timestamps_that_resume_after_an_outage_do_not_hide_it():
    clock = CameraClock()
    assert [clock.place(stamp, arrived) for stamp, arrived in ((1.0, 50), (1.1, 110))] == [50, 110]


def test_frames_that_arrive_in_a_burst_keep_their_spacing():
    clock = CameraClock()
    times = [clock.place(n / 10, arrived) for n, arrived in enumerate([50, 50.4, 50.4, 50.4, 50.4])]
    assert times == pytest.approx([50, 50.1, 50.2, 50.3, 50.4], abs=0.01)


def test_overload_is_skipped_evenly_and_a_slow_camera_loses_nothing():
    inbox, taken = Inbox(batch_size=4), []
    for index in range(1200):
        inbox.put(Frame(None, "fast", "", index, index / 30))
        if index % 10 == 0:
            inbox.put(Frame(None, "slow", "", index, index / 30))
        if index % 10 == 9:
            taken += inbox.take()
    steps = [later.index - earlier.index for earlier, later in pairwise(f for f in taken if f.camera == "fast")]
    assert inbox.skipped["slow"] == 0
    assert inbox.skipped["fast"] > 800
    assert max(steps) <= 2 * 10 / 3


def test_a_camera_may_come_and_go_while_the_pipeline_is_stalled():
    inbox = Inbox(batch_size=1000)
    for index in range(40):
        inbox.put(Frame(None, "rail", "", index, 5.0 * index))
        inbox.put(Break("rail"))
    assert [type(each) for each in inbox.take()].count(Break) == 40


def test_the_same_picture_before_and_after_an_outage_is_not_yet_frozen():
    picture = av.VideoFrame.from_ndarray(np.arange(90 * 160 * 3).astype(np.uint8).reshape(90, 160, 3), format="rgb24")
    check, faults = PictureHealth(print), []
    for time_s in (0, 60, 61, 63):
        check.see(Frame(picture, "rail", "", 0, time_s))
        faults.append(check.fault)
    assert faults == [None, None, None, Unwatched("picture frozen", 59.6)]


def test_a_connection_is_given_up_even_if_the_librarys_time_out_never_fires(monkeypatch):
    monkeypatch.setattr(connection, "OPEN_TIMEOUT_S", 3600)
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(0.05)
        feed, links = Feed(Camera(source=f"rtsp://127.0.0.1:{server.getsockname()[1]}/"), print), []
        deadline = time.monotonic() + 30
        while len(links) < 2 and time.monotonic() < deadline:
            feed.tend()
            try:
                links.append(server.accept()[0])
            except TimeoutError:
                continue
        feed.stop()
    for link in links:
        link.close()
    assert len(links) == 2
    assert feed.wait_until_stopped(30)


@pytest.mark.parametrize(
    ("source", "address"),
    [
        ("rtsp://admin:hunter2@cam.local:554/main", "rtsp://cam.local:554"),
        ("rtsp://admin:hun@ter2@[::1]/main", "rtsp://[::1]"),
        ("rtsp://admin:12/hunter2@cam.local/main", "network camera"),
        ("rtsp://cam.local/user=admin&password=x@hunter2", "network camera"),
        ("http://cam.local/video?pwd=hunter2", "http://cam.local"),
        ("gst:rtspsrc user-pw=hunter2 ! decodebin", "GStreamer"),
        ("0", "video0"),
    ],
)
def test_an_address_holds_no_password(source, address):
    assert Camera(source=source).address == address


@pytest.mark.parametrize("size", [(640, 360), (854, 480)])
def test_nv12_gives_the_same_pixels_as_planar_video(size):
    pixels = cv2.resize(np.random.default_rng(0).integers(0, 256, (9, 16, 3), np.uint8), size)
    planar = av.VideoFrame.from_ndarray(pixels, format="rgb24").reformat(format="yuv420p")
    frames = [Frame(image, "", "", 0, 0) for image in (planar, planar.reformat(format="nv12"))]
    box = np.array([101, 51, size[0], 300])
    for look in (lambda e: e.thumbnail(160, 90), lambda e: e.window(box, 96).rgb(), lambda e: e.grey(64, 36)):
        assert cv2.absdiff(*map(look, frames)).max() <= 3
