"""The wheelhouse page in a real browser."""

import os
import shutil
import subprocess

import pytest

from haulwatch.daemon.status_page import StatusPublisher
from haulwatch.formats.config import Config
from tests.rtsp import free_port, wait_until

pytestmark = pytest.mark.skipif(shutil.which("chromium") is None, reason="Chromium is not installed")

STATUS = {
    "running": True,
    "vessel": "<script>document.title = 'ran'</script>",
    "time_s": 1.0,
    "utc": "2027-06-01T12:00:00.000Z",
    "utc_trust": "gps",
    "position": "57.50000, -152.25000",
    "fish": 3,
    "catch": {"Sablefish": 3},
    "cameras": {"rail": {"state": "watching", "detail": "", "fps": 15.0, "unfamiliar": False}},
}
QUIET = (
    "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update --disable-sync"
)


def page_after(seconds, address, folder):
    options = [*QUIET.split(), f"--user-data-dir={folder}/{seconds}", f"--virtual-time-budget={1000 * seconds}"]
    options += ["--no-sandbox"] * (os.geteuid() == 0)
    return subprocess.run(
        ["chromium", *options, "--dump-dom", address], capture_output=True, text=True, timeout=120
    ).stdout


def test_a_page_that_stops_changing_stops_saying_that_it_counts(tmp_path):
    port = free_port()
    publisher = StatusPublisher(Config(data_dir=tmp_path, status_page={"port": port}))
    publisher.publish(STATUS)
    wait_until(lambda: publisher.page)
    fresh, stale = (page_after(seconds, f"http://127.0.0.1:{port}/", tmp_path) for seconds in (7, 25))
    assert '<h1 class="">Counting</h1>' in fresh
    assert "<title>ran</title>" not in fresh
    assert '<h1 class="bad">No news: not counting</h1>' in stale
