"""The real daemon, `check` and `diagnose`, where the GPU or the decoder is missing or late."""

import json

import pytest

from haulwatch.demo.haul import draw_haul
from tests.commands import as_drawn, catch, haulwatch
from tests.rtsp import PASSWORD

pytestmark = pytest.mark.live


def verdicts(vessel, status):
    results = json.loads(vessel.command("check", "--json", status=status).stdout)
    return {each["subject"]: (each["verdict"], each["detail"]) for each in results}


def state(vessel):
    return json.loads(vessel.command("status", "--json").stdout)


def test_check_fails_on_the_cpu_and_in_software_with_the_remedies(jetson, vessel, footage):
    jetson.decoder("absent")
    vessel.configure(footage.haul, inference={})
    found = verdicts(vessel, status=1)
    assert found["model"][0] == found["camera cam1"][0] == "FAILED"
    assert "apt install nvidia-jetpack" in found["model"][1]
    assert "apt install nvidia-l4t-gstreamer" in found["camera cam1"][1]
    jetson.decoder("")
    jetson.plug_in_a_gpu()
    found = verdicts(vessel, status=None)
    assert found["model"][0] == found["camera cam1"][0] == "ok"
    assert "TensorRT" in found["model"][1]
    assert "decoder: jetson" in found["camera cam1"][1]


@pytest.mark.thorough
def test_a_camera_854_wide_gives_every_fish_through_the_hardware(jetson, vessel, tmp_path):
    fish = draw_haul(tmp_path / "haul.mp4", 2, 12, (854, 480), fps=10)
    vessel.configure(tmp_path / "haul.mp4")
    vessel.command("run")
    assert catch(vessel.data) == as_drawn(fish)
    assert vessel.query("SELECT camera, runtime, decoder FROM computing") == [("cam1", "cpu int8", "jetson")]


def test_it_goes_back_to_the_gpu_and_the_decoder_when_their_driver_comes_late(jetson, vessel, camera, footage):
    jetson.decoder("absent")
    camera.show(footage.sea)
    vessel.configure(camera.url, inference={}, hardware_retry_s=1)
    vessel.start()
    vessel.wait_until(
        lambda: "decoder of cam1: software" in vessel.said and state(vessel)["cameras"]["cam1"]["decoder"]
    )
    assert "tensorrt" in state(vessel)["gpu_fault"]
    assert "nvidia-l4t-gstreamer" in vessel.command("status").stdout
    assert "without the GPU" in (vessel.data / "status.html").read_text()
    jetson.decoder("")
    jetson.plug_in_a_gpu()
    wanted = [("tensorrt fp16", "jetson")]
    vessel.wait_until(lambda: vessel.query("SELECT runtime, decoder FROM computing")[-1:] == wanted, timeout_s=120)
    vessel.wait_until(lambda: state(vessel)["gpu_fault"] is None)
    assert "camera lost" not in vessel.states()
    vessel.command("trip", "end")
    vessel.stop()
    [ended] = (vessel.data / "ended").glob("*/summaries/*.json")
    summary = json.loads(ended.read_text())
    assert summary["runtimes"] == ["cpu int8", "tensorrt fp16"]
    assert summary["decoders"] == {"jetson": ["cam1"], "software": ["cam1"]}
    assert json.loads(haulwatch("summary", vessel.data).stdout)["decoders"] == {"jetson": ["cam1"]}


@pytest.mark.thorough
def test_where_cuda_stays_broken_in_its_process_the_service_restarts(jetson, vessel, footage, tmp_path):
    jetson.plug_in_a_gpu()
    (late := tmp_path / "the driver is late").touch()
    vessel.configure(footage.sea, inference={}, hardware_retry_s=1)
    vessel.start(DOUBLE_LATE_DRIVER=str(late))
    late.unlink()
    assert vessel.process.wait(120) == 1
    assert "the GPU works again" in vessel.said
    vessel.start(DOUBLE_LATE_DRIVER=str(late))
    vessel.stop()
    assert ["TensorRT" in runtime for (runtime,) in vessel.query("SELECT runtime FROM setups")] == [False, True]


def test_software_takes_over_from_a_decoder_that_dies(jetson, vessel, camera, footage):
    jetson.decoder("stops-midway")
    camera.show(footage.sea)
    vessel.configure(camera.url)
    vessel.start()
    vessel.wait_until(lambda: "decoder of cam1: software (jetson: " in vessel.said)
    vessel.wait_for("watching")
    vessel.stop()
    assert vessel.query("SELECT decoder FROM computing") == [("jetson",), ("software",)]


@pytest.mark.thorough
def test_software_plays_the_rest_of_a_trials_video_where_the_decoder_dies(jetson, vessel, tmp_path):
    jetson.decoder("stops-midway")
    fish = draw_haul(tmp_path / "haul.mp4", 2, 12, (480, 270), fps=10)
    vessel.configure(tmp_path / "haul.mp4")
    vessel.command("run")
    assert catch(vessel.data).total() == len(fish)
    assert vessel.query("SELECT decoder FROM computing") == [("jetson",), ("software",)]


@pytest.mark.thorough
def test_the_report_has_what_we_need_and_nothing_private(jetson, vessel, camera, footage, tmp_path):
    camera.show(footage.sea)
    (tmp_path / "gps.nmea").write_text("$GPRMC,120000,A,5712.3456,N,15254.3210,W,2,0,010327,,\r\n")
    settings = {"gps": {"source": "gps.nmea"}, "inference": {"runtime": "cpu", "precision": "int8"}}
    vessel.configure(camera.url, camera={"options": {"user_agent": PASSWORD}}, **settings)
    vessel.start()
    vessel.wait_until(lambda: "decoder of" in vessel.said)
    busy = vessel.command("diagnose").stdout
    assert "The service is running" in json.loads(busy)["benchmark"]["error"]
    vessel.stop()
    report = json.loads(text := vessel.command("diagnose").stdout)
    assert report["machine"]["release"].startswith("R36")
    assert {"haulwatch", "numpy", "av"} <= report["versions"].keys()
    assert report["benchmark"]["decoder"] == "jetson"
    assert {each["subject"]: each["verdict"] for each in report["checks"]["results"]}["GPS"] == "ok"
    assert [each["cause"] for each in report["recent"]["gaps"]][-1] == "service down"
    assert len(text) < 20_000
    assert not {"catch", "flagged", "haul"} & report["status"].keys()
    assert not [each for each in (PASSWORD, "57.2", "152.9") if each in busy + text.partition('"benchmark"')[0]]


def test_the_report_survives_a_wrong_config(tmp_path):
    (tmp_path / "config.yaml").write_text(f"cameras: [{{source: rtsp://admin:{PASSWORD},x@cam/}}")
    done = haulwatch("diagnose", "--config", tmp_path / "config.yaml")
    assert "not valid YAML" in json.loads(done.stdout)["checks"]["error"]
    assert "cores" in json.loads(done.stdout)["machine"]["hardware"]
    assert PASSWORD not in done.stdout + done.stderr


@pytest.mark.parametrize("source", ["admin:{}@cam:554", "rtsp:/admin:{}@cam", "rtsp//cam/user=admin&password={}"])
@pytest.mark.sampled
def test_the_report_does_not_quote_a_mistyped_source(tmp_path, source):
    # The benchmark is left out for want of a precision.
    config = {"cameras": [{"source": source.format(PASSWORD)}], "inference": {"runtime": "cpu", "precision": "fp16"}}
    (tmp_path / "config.yaml").write_text(json.dumps(config))
    done = haulwatch("diagnose", "--config", tmp_path / "config.yaml")
    assert json.loads(done.stdout)["config"]["cameras"][0]["source"] == "missing file"
    assert PASSWORD not in done.stdout + done.stderr
