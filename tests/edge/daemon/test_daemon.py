"""The real daemon when nothing goes wrong, and the commands around it."""

import json
import shutil
import socket
import threading
import time
import urllib.request
from contextlib import ExitStack
from datetime import datetime, timedelta, timezone
from pathlib import Path

import cv2
import numpy as np
import pynmea2
import pytest
import yaml

from haulwatch import open_trip
from haulwatch.demo.haul import draw_haul
from haulwatch.demo.showing import BUNDLE, CONFIG
from haulwatch.system.disk import sha256_of
from tests.commands import haulwatch, read_csv
from tests.reels import picture_times
from tests.reviewing import Server
from tests.rtsp import PASSWORD, free_port
from tests.videos import BAD_DAY, altered, without_colour

pytestmark = pytest.mark.live


def sentence(moment):
    fields = (
        f"{moment:%H%M%S}",
        "A",
        "5730.000",
        "N",
        "15215.000",
        "W",
        "1.0",
        "90.0",
        f"{moment:%d%m%y}",
        "",
        "",
        "A",
    )
    return f"{pynmea2.RMC('GP', 'RMC', fields)}\r\n".encode()


@pytest.fixture
def gps():
    """A receiver on UDP, whose clock runs `ahead` of the system's."""

    class Gps:
        port, ahead, stop = free_port(), timedelta(), threading.Event()
        source = f"udp://127.0.0.1:{port}"

    def send():
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as link:
            while not Gps.stop.wait(0.25):
                link.sendto(sentence(datetime.now(timezone.utc) + Gps.ahead), ("127.0.0.1", Gps.port))

    threading.Thread(target=send, daemon=True).start()
    yield Gps
    Gps.stop.set()


def test_four_cameras_count_as_replay_does(vessel, footage, gps, tmp_path):
    vessel.configure(*[footage.haul] * 4, gps={"source": gps.source})
    vessel.start()
    vessel.wait_until(lambda: len(vessel.announced) >= 4)
    assert len(vessel.query("SELECT id FROM fish")) >= 4
    vessel.wait_until(lambda: len(vessel.fish) >= 4)
    vessel.wait_for("video ended", "cam4")
    vessel.stop()
    haulwatch("replay", footage.haul, "--bundle", BUNDLE, "--config", CONFIG, "--out", tmp_path / "trip")
    replayed = [(row["best_species"], row["outcome"]) for row in read_csv(tmp_path / "trip/catch.csv")]
    assert [vessel.catch(f"cam{n}") for n in (1, 2, 3, 4)] == [replayed] * 4 == [footage.catch] * 4
    assert {(row["latitude"], row["longitude"], row["utc_trust"]) for row in vessel.fish} == {
        ("57.5", "-152.25", "gps")
    }
    assert all((vessel.data / row["clip"]).exists() for row in vessel.fish)
    assert vessel.query("SELECT latitude, longitude FROM positions") == [(57.5, -152.25)]
    for name in ("cam1", "cam2", "cam3", "cam4"):
        times_s = picture_times(vessel.data, name)
        assert len(times_s) == 100
        for start_s, boxes in vessel.query(f"SELECT start_s, boxes FROM observations WHERE camera = '{name}'"):
            assert times_s[round(json.loads(boxes)[0][0])] == pytest.approx(start_s, abs=0.3)
    with ExitStack() as stack:
        server, fish = Server(stack, vessel.data), open_trip(vessel.data).fish[0]
        piece = server.ask(f"pictures?camera={fish.camera}&first_s={fish.trip_s}&seconds=2")[1]
        assert (len(piece["pictures"]), str(fish.observation) in piece["paths"]) == (pytest.approx(20, abs=3), True)
        assert server.ask("audit", {"count": 2})[0] == 200


def test_a_pause_begins_a_haul_a_stale_fix_is_blank_and_midnight_brings_a_summary(vessel, gps):
    drawn = draw_haul(video := vessel.folder / "haul.mp4", 2, 16, (480, 270), fps=10)
    vessel.configure(
        video,
        gps={"source": gps.source, "max_age_s": 1.2},
        haul_pause_s=0.5,
        vessel="Ørn",
        storage={"keep_footage": False},
    )
    vessel.start()
    vessel.wait_until(lambda: vessel.announced)
    gps.ahead = timedelta(days=1)
    time.sleep(0.6)
    gps.stop.set()
    [summary] = vessel.wait_until(lambda: list(vessel.data.glob("summaries/[!.]*")))
    vessel.wait_for("video ended")
    vessel.stop()
    assert [row["haul"] for row in vessel.fish] == [str(n + 1) for n in range(len(drawn))]
    assert [vessel.fish[n]["latitude"] for n in (0, -1)] == ["57.5", ""]
    assert not list(vessel.data.rglob("*.ts"))
    sent = json.loads(summary.read_text())
    assert (sent["vessel"], sent["day"]) == ("Ørn", vessel.fish[0]["utc"][:10])
    assert sum(sent["catch"][vessel.fish[0]["label"]]) >= 1
    (vessel.folder / "vessel.pub").write_text(vessel.command("key").stdout)
    checks = ["--summary", summary.parent, "--key", vessel.folder / "vessel.pub", "--unsealed"]
    assert (
        f"the key vouches for the first {sent['last_link']} records" in haulwatch("verify", vessel.data, *checks).stdout
    )


def test_sigterm_decides_the_open_track_and_systemd_hears_of_each_stage(vessel, footage, tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0{tmp_path}")
        systemd.settimeout(60)
        (vessel.faults / "hang").touch()
        vessel.configure(footage.haul)
        vessel.start(wait=False, NOTIFY_SOCKET=f"@{tmp_path}")
        heard = []
        while heard.count("WATCHDOG=1") < 1:
            heard.append(systemd.recv(999).decode())
            if heard[-1].startswith("EXTEND_TIMEOUT_USEC="):
                assert "READY=1" not in heard
                (vessel.faults / "hang").unlink(missing_ok=True)
        assert "READY=1" in heard
    vessel.wait_until(lambda: json.loads((vessel.data / "status.json").read_text())["cameras"]["cam1"]["frames"] >= 16)
    vessel.stop()
    assert vessel.catch()[0] == (footage.catch[0][0], "unknown")


def test_status_its_page_and_no_open_port(vessel, footage):
    vessel.configure(footage.haul, vessel="<b>Ørn</b>")
    assert "has not reported" in vessel.command("status", status=1).stderr
    vessel.start()
    vessel.wait_until(lambda: vessel.announced and "<b>1</b> lost" in (vessel.data / "status.html").read_text())
    state = json.loads(vessel.command("status", "--json").stdout)
    assert state["running"]
    assert state["fish"] >= 1
    assert "haul 1" in vessel.command("status").stdout
    assert "&lt;b&gt;Ørn" in (vessel.data / "status.html").read_text()
    assert not any("socket:" in str(link.resolve()) for link in Path(f"/proc/{vessel.process.pid}/fd").iterdir())
    assert "already running" in vessel.command("run", status=1).stderr
    vessel.process.kill()
    vessel.process.wait()
    assert "service down" in vessel.command("status", status=1).stdout

    port = free_port()
    vessel.configure(footage.haul, status_page={"port": port})
    vessel.start()
    vessel.wait_until(lambda: b">Counting<" in urllib.request.urlopen(f"http://127.0.0.1:{port}/../log.sqlite").read())
    vessel.stop()


def test_privacy_polygons_are_blank_in_every_picture_and_no_clip_or_footage_is_stored(vessel, footage):
    vessel.configure(footage.haul, camera={"privacy": [[[0, 0], [1, 0], [1, 1], [0, 1]]]})
    vessel.start()
    vessel.wait_until(lambda: vessel.announced)
    vessel.stop()
    stills = list(vessel.data.glob("stills/*/*"))
    assert stills
    assert all(cv2.imread(str(still)).max() == 0 for still in stills)
    assert not [*vessel.data.rglob("*.mp4"), *vessel.data.rglob("*.ts")]
    assert vessel.catch()[0] == footage.catch[0]


def test_check_passes_a_sound_vessel_and_logs_that(vessel, camera, footage, gps):
    camera.show(footage.sea)
    vessel.configure(camera.url, gps={"source": gps.source}, camera={"privacy": [[[0, 0.5], [0.3, 0.5], [0, 1]]]})
    done = vessel.command("check", "--json")
    findings = {each["subject"]: each["verdict"] for each in json.loads(done.stdout)}
    assert findings == dict.fromkeys(["camera cam1", "GPS", "clock", "model", "speed", "signing key", "disk"], "ok")
    assert json.loads(vessel.query("SELECT detail FROM events WHERE kind = 'check'")[0][0]) == json.loads(done.stdout)
    picture = cv2.imread(str(vessel.data / "check/cam1.jpg"))
    assert picture[150:170, 8:20].max() < 30
    assert picture[67, 100, 1] - int(picture[67, 100, 2]) > 60


def test_check_names_all_that_is_wrong(vessel, camera, footage, tmp_path):
    settings = {"gps": {"source": "absent"}, "bundle": "absent", "storage": {"min_free_gb": 1e6}}
    vessel.configure(camera.url, footage.black, **settings)
    done = vessel.command("check", status=1)
    assert "not ready to sail: camera cam1, camera cam2, GPS, model, disk" in done.stderr
    assert "picture black" in done.stdout
    assert all(len(line) <= 80 or len(line[22:].split()) == 1 for line in done.stdout.splitlines())
    assert PASSWORD not in done.stdout + done.stderr


def test_check_gives_its_results_where_it_can_write_nothing(vessel, footage):
    vessel.configure(footage.sea)
    vessel.data.touch()
    verdicts = {e["subject"]: e["verdict"] for e in json.loads(vessel.command("check", "--json", status=1).stdout)}
    assert (verdicts["camera cam1"], verdicts["log"]) == ("ok", "FAILED")


def variant_bundle(folder, name, wrong_answers=False):
    shutil.copytree(BUNDLE, folder)
    manifest = yaml.safe_load((folder / "bundle.yaml").read_text())
    manifest["taxonomy"]["name"] = name
    if wrong_answers:
        with np.load(BUNDLE / "classifier.answers.npz") as stored:
            np.savez(folder / "classifier.answers.npz", **{**stored, "images": np.roll(stored["images"], 1, axis=0)})
        manifest["files"]["classifier.answers.npz"] = sha256_of(folder / "classifier.answers.npz")
    (folder / "bundle.yaml").write_text(yaml.safe_dump(manifest))
    return folder


def test_models_are_proven_switched_live_and_rolled_back(vessel, camera, footage, tmp_path):
    def current():
        return next(
            line.split()[2] for line in vessel.command("model", "list").stdout.splitlines() if "current" in line
        )

    camera.show(footage.sea)
    vessel.configure(camera.url, bundle=None)
    assert "no earlier bundle" in vessel.command("model", "rollback", status=2).stderr
    vessel.command("model", "install", variant_bundle(tmp_path / "a", "first"))
    vessel.start()
    vessel.command("model", "install", variant_bundle(tmp_path / "b", "second"))
    vessel.wait_until(lambda: len(vessel.query("SELECT id FROM setups")) == 2)
    refused = vessel.command("model", "install", variant_bundle(tmp_path / "c", "wrong", wrong_answers=True), status=1)
    assert "self-test" in refused.stderr
    assert current() == "second"
    vessel.command("model", "rollback")
    assert current() == "first"
    vessel.stop()

    shutil.copytree(tmp_path / "c", vessel.data / "models/current", dirs_exist_ok=True)
    vessel.start()
    vessel.stop()
    assert current() == "second"
    assert "self-test" in vessel.query("SELECT detail FROM events WHERE kind = 'model rolled back'")[-1][0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("camras: []", "config.yaml: unknown key 'camras' (did you mean 'cameras'?)"),
        ("cameras: [{name: rail}]", "config.yaml: cameras.0.source: missing. Give an rtsp:// address"),
        ("cameras: [{source: rail.mp4}]", "config.yaml: cameras.0.source: no such file"),
        ("gps: {source: 'tcp://plotter'}", "config.yaml: gps.source: give a serial device"),
        ("{cameras: [{source: /dev/video0}], data_dir: data}", "no model is installed"),
    ],
)
def test_a_wrong_config_ends_with_status_2_and_the_remedy(vessel, text, message):
    vessel.config.write_text(text)
    assert message in vessel.command("run", status=2).stderr


def test_reports_and_corrections_while_it_runs_lose_and_double_no_fish(vessel, footage):
    vessel.configure(footage.haul)
    vessel.start()
    vessel.wait_until(lambda: vessel.announced)
    (vessel.folder / "review.csv").write_text("id,action\n1,duplicate\n")
    haulwatch("correct", vessel.data, vessel.folder / "review.csv")
    vessel.wait_until(lambda: len(vessel.announced) == len(footage.catch))
    vessel.stop()
    assert vessel.catch() == footage.catch[1:]
    assert (vessel.data / "report.html").exists()


def test_a_fish_is_announced_when_it_lands_and_amended_when_it_is_thrown_back(vessel, tmp_path):
    draw_haul(tmp_path / "haul.mp4", 2, 11, (480, 270), fps=10, fish=BAD_DAY)
    vessel.configure(tmp_path / "haul.mp4", tmp_path / "haul.mp4", camera={"line": "one"})
    vessel.start()
    for name in ("cam1", "cam2"):
        vessel.wait_for("video ended", name)
    vessel.wait_until(lambda: json.loads((vessel.data / "status.json").read_text())["fish"] == 2)
    vessel.wait_until(lambda: "1 thrown back" in (vessel.data / "status.html").read_text())
    vessel.stop()
    first = [line for line in vessel.printed if line.startswith("fish")]
    assert [line.split(", ")[1:3] for line in first] == [[fish.species, "aboard"] for fish in BAD_DAY]
    assert vessel.printed[-1].startswith("amended fish 1: ")
    assert [(row["label"], row["outcome"]) for row in vessel.fish] == [(f.species, f.outcome) for f in BAD_DAY]
    assert vessel.query("SELECT id, outcome FROM current_fish ORDER BY id") == [(1, "discarded"), (2, "aboard")]
    assert vessel.fish[0]["clip"] == "clips/000/000001-2.mp4"
    assert not list(vessel.data.glob("catch-edited*"))


def test_the_status_says_when_a_picture_is_unfamiliar(vessel, footage, tmp_path, version_1):
    vessel.configure(altered(footage.haul, tmp_path / "grey.mp4", without_colour), bundle=str(version_1 / "bundle"))
    vessel.start()
    page = vessel.data / "status.html"
    vessel.wait_until(lambda: page.exists() and "picture is unfamiliar" in page.read_text())
    assert json.loads(vessel.command("status", "--json").stdout)["cameras"]["cam1"]["unfamiliar"]
    vessel.stop()
