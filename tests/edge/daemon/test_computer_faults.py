"""The real daemon, when the power, the disk or the runner fails."""

import random
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from itertools import pairwise

import pytest

from benchmarks.kills import check_announcements
from tests.commands import haulwatch
from tests.reels import picture_times

pytestmark = pytest.mark.live


@pytest.mark.thorough
def test_kills_at_random_moments_on_a_real_camera(vessel, camera, footage):
    camera.show(footage.haul, speed=2)
    vessel.configure(camera.url)
    rng = random.Random(0)

    def progress():
        return len(list(vessel.data.glob("stills/*/*"))), len(vessel.announced)

    for _ in range(25):
        moment = rng.choice(["starting", "watching", "logging"])
        vessel.start(wait=moment != "starting")
        if moment == "logging":
            before = progress()
            vessel.wait_until(lambda before=before: progress() != before)
        time.sleep(rng.uniform(0, 0.03 if moment == "logging" else 3))
        vessel.process.kill()
        vessel.process.wait()
    vessel.start()
    vessel.wait_until(lambda: vessel.states()[-1] == "watching")
    vessel.stop()

    check_announcements(vessel.data, vessel.printed)
    assert len(vessel.announced) > 3
    assert picture_times(vessel.data, "cam1")
    assert not [*vessel.data.glob("damaged-*"), *vessel.data.glob(".spool/*")]
    assert len(vessel.fish) == vessel.query("SELECT count(*) FROM fish WHERE id NOT IN (SELECT fish FROM merges)")[0][0]
    # Fish reach the deck at least 0.3 s apart, so two ends closer than that would be one fish twice.
    ends = sorted(float(row["end_s"]) for row in vessel.fish if row["outcome"] == "aboard")
    assert all(later - earlier > 0.15 for earlier, later in pairwise(ends))
    down = vessel.query("SELECT start_s, coalesce(end_s, 1e12) FROM current_gaps WHERE cause = 'service down'")
    for (start_s,) in vessel.query("SELECT time_s FROM events WHERE kind = 'start'")[1:]:
        assert any(since <= start_s - 0.2 and start_s <= until for since, until in down)


def test_an_unclean_stop_across_a_reboot_is_lost_power(vessel, footage):
    vessel.configure(footage.haul)
    vessel.start()
    vessel.wait_until(lambda: vessel.announced and any(e.stat().st_size for e in vessel.data.glob(".spool/*.ts")))
    vessel.process.kill()
    vessel.process.wait()
    with closing(sqlite3.connect(vessel.data / "log.sqlite")) as connection, connection:
        connection.execute("UPDATE pulse SET boot_id = 'the boot before'")
    vessel.start()
    vessel.wait_until(lambda: vessel.states() == ["watching"] * 2)
    vessel.stop()
    [gap] = vessel.gaps()
    assert gap["cause"] == "power lost"
    assert float(gap["seconds"]) > 0.5
    assert min(picture_times(vessel.data, "cam1")) < float(vessel.fish[0]["start_s"])


def test_a_slow_disk_delays_the_announcements_and_loses_nothing(vessel, footage):
    vessel.configure(footage.haul)
    vessel.start()
    (vessel.faults / "slow disk").touch()
    vessel.wait_for("video ended")
    assert vessel.announced == []
    (vessel.faults / "slow disk").unlink()
    vessel.stop()
    assert vessel.catch() == footage.catch
    assert [gap["cause"] for gap in vessel.gaps()] == ["video ended"]


@pytest.fixture
def small_disk(vessel):
    vessel.data.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", vessel.data], capture_output=True).returncode:
        pytest.skip("a small tmpfs cannot be mounted without root")
    yield
    subprocess.run(["umount", "--lazy", vessel.data], check=True)


def test_a_disk_that_something_else_fills(vessel, footage, small_disk):
    vessel.configure(footage.haul, storage={"min_free_gb": 0.001})
    vessel.start()
    vessel.wait_until(lambda: vessel.announced)
    with (vessel.data / "filler").open("wb", buffering=0) as filler:
        while "video ended" not in vessel.said:
            with suppress(OSError):
                filler.write(bytes(65536))
            time.sleep(0.001)
    assert "disk fault" in vessel.said
    (vessel.data / "filler").unlink()
    vessel.wait_until(lambda: len(vessel.announced) == len(footage.catch))
    vessel.stop()
    assert vessel.catch() == footage.catch
    assert vessel.query("SELECT 1 FROM events WHERE kind = 'disk fault'")


def test_the_disk_budget_takes_the_footage_then_the_oldest_clips_and_then_stills(vessel, footage):
    vessel.configure(footage.haul)
    vessel.start()
    vessel.wait_for("video ended")
    vessel.stop()
    files = vessel.query("SELECT path, bytes FROM files ORDER BY kind != 'footage', kind, id")
    assert files[0][0].startswith("footage/")
    pictures, page = sum(not path.startswith("footage/") for path, _ in files), vessel.data / "status.html"
    for kept, said in ((pictures - 1, "clips are being deleted"), (2, "stills are being deleted")):
        most_gb = (sum(size for _, size in files[-kept:]) + 1) / 1e9
        vessel.configure(footage.sea, storage={"max_media_gb": most_gb, "keep_footage": False})
        vessel.start()
        vessel.wait_until(lambda said=said: said in page.read_text(), timeout_s=15)
        vessel.stop()
        assert [(vessel.data / path).exists() for path, _ in files] == [False] * (len(files) - kept) + [True] * kept
        assert vessel.query("SELECT count(*) FROM deletions") == [(len(files) - kept,)]
    assert vessel.catch() == footage.catch


@pytest.mark.parametrize("damage", ["header", "pages", "emptied"])
@pytest.mark.sampled
def test_a_damaged_database_is_set_aside(vessel, trip, footage, damage):
    shutil.copytree(trip, vessel.data)
    content = (trip / "log.sqlite").read_bytes()
    damaged = {
        "header": b"\xff" * 100 + content[100:],
        "pages": content[:8192] + b"\xff" * (len(content) - 8192),
        "emptied": b"",
    }
    (vessel.data / "log.sqlite").write_bytes(damaged[damage])
    vessel.configure(footage.haul)
    vessel.start()
    vessel.wait_until(lambda: vessel.announced)
    vessel.stop()
    assert (vessel.data / "damaged-1/log.sqlite").read_bytes() == damaged[damage]
    assert (vessel.data / "damaged-1/stills/000/000001.jpg").read_bytes() == (
        trip / "stills/000/000001.jpg"
    ).read_bytes()
    assert "set aside in damaged-1" in vessel.query("SELECT detail FROM events WHERE kind = 'log damaged'")[0][0]
    assert vessel.catch()[0] == footage.catch[0]


@pytest.mark.parametrize(("fault", "message"), [("raise", "illegal memory access"), ("nan", "not finite")])
@pytest.mark.sampled
def test_a_runner_that_fails_is_replaced_with_the_fish_still_on_the_line(vessel, footage, fault, message):
    vessel.configure(footage.haul)
    vessel.start()
    (vessel.faults / fault).touch()
    vessel.wait_for("video ended")
    vessel.stop()
    assert vessel.catch() == footage.catch
    assert message in vessel.query("SELECT detail FROM events WHERE kind = 'runner fault'")[0][0]
    assert [("INT8" in runtime) for (runtime,) in vessel.query("SELECT runtime FROM setups")] == [True, False]


def test_a_runner_that_hangs_ends_the_process_with_the_gap_recorded(vessel, camera, footage):
    camera.show(footage.sea)
    vessel.configure(camera.url)
    vessel.start()
    vessel.wait_for("watching")
    (vessel.faults / "hang").touch()
    hung_s = time.monotonic()
    assert vessel.process.wait(90) == 1
    assert "the pipeline has hung" in vessel.said
    haulwatch("verify", vessel.data)
    gaps = vessel.query("SELECT cause, start_s, end_s FROM current_gaps ORDER BY id")[1:]
    assert gaps[0][1] < hung_s + 1
    assert "model not running" in [gap[0] for gap in gaps]
    assert (gaps[-1][0], gaps[-1][2]) == ("service down", None)


def test_under_overload_frames_are_skipped_and_that_is_logged(vessel, footage):
    vessel.configure(footage.haul, footage.haul)
    vessel.start()
    (vessel.faults / "slow runner").touch()
    vessel.wait_for("video ended")
    vessel.stop()
    for name in ("cam1", "cam2"):
        assert vessel.gaps(name)[0]["cause"] == "overload"
        assert int(vessel.gaps(name)[0]["detail"].removesuffix(" frames skipped")) > 10
        # How many frames are left depends on the machine's load, so one fish may be lost or split.
        assert abs(len(vessel.catch(name)) - len(footage.catch)) <= 1
