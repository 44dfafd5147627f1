"""The test before departure."""

import json
import re
import shutil
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from itertools import cycle, islice
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from haulwatch.daemon.models import ModelStore
from haulwatch.errors import HaulwatchError
from haulwatch.formats.config import Camera, Config
from haulwatch.formats.terms import Decoder
from haulwatch.inference.model import Model, open_model
from haulwatch.inference.runner import MAX_BATCH
from haulwatch.inference.trials import images_a_second
from haulwatch.pipeline import Pipeline
from haulwatch.position.clock import Clock, this_boot
from haulwatch.position.receiver import Receiver
from haulwatch.system.disk import write_whole
from haulwatch.system.hardware import is_a_jetson, missing_serial_drivers
from haulwatch.system.process import usable_cores
from haulwatch.system.progress import say
from haulwatch.trip.keys import SigningKey
from haulwatch.trip.media import FOOTAGE
from haulwatch.trip.writing import log_event
from haulwatch.video.decoder_choice import DecoderChoice
from haulwatch.video.feed import Feed
from haulwatch.video.frames import Batch, Frame
from haulwatch.video.health import FAULT_AFTER_S
from haulwatch.video.pictures import as_jpeg, blank, corners_in

LOOK_S, PATIENCE_S = FAULT_AFTER_S + 1.5, 10.0
# A decoder that hangs takes this long to fail its trial.
TRIAL_S = 20.0
MIN_FPS = 4.5
MAX_LOAD = 0.8
MAX_CLOCK_ERROR_S = 5.0
# A busy day's fishing, for the estimates of load and of disk.
FISH_IN_VIEW, FISH_A_DAY, CLIP_S, STILLS_AND_RECORD_BYTES = 2, 3000, 6, 60_000
MIN_DAYS = 14
GPS_REMEDY = "Use a GPS that appears as /dev/ttyACM0, an adapter with another maker's chip, or the vessel's network"


@dataclass(frozen=True)
class Result:
    subject: str
    verdict: Literal["ok", "warning", "FAILED"]
    detail: str


@dataclass(frozen=True)
class _Sample:
    feed: Feed
    frames: deque[Frame]
    fps: float
    bytes_a_second: float


def check(config: Config) -> list[Result]:
    """The results are logged too."""
    clock = Clock(this_boot())
    say("Looking through the cameras")
    with Receiver(config.gps, clock) as receiver:
        samples, decoding_load = _look(config, receiver)
        results = [_camera_result(sample, config.data_dir) for sample in samples]
        results += [_gps_result(config, receiver), _clock_result(clock)]
    try:
        with open_model(ModelStore(config).current_bundle(), config.inference) as model:
            results += [_model_result(model, config), _speed_result(model, config, samples, decoding_load)]
    except HaulwatchError as error:
        results.append(Result("model", "FAILED", str(error)))
    try:
        config.data_dir.mkdir(parents=True, exist_ok=True)
        results += [_key_result(config), _disk_result(config, samples)]
        log_event(config.data_dir, clock, "check", json.dumps([asdict(each) for each in results]))
    except (HaulwatchError, OSError) as error:
        results.append(Result("log", "FAILED", str(error)))
    return results


def _look(config: Config, receiver: Receiver) -> tuple[list[_Sample], float]:
    """A few seconds from each camera, and the share of the processor that decoding them took."""
    frames = [deque[Frame](maxlen=8) for _ in config.cameras]
    feeds = [Feed(camera, kept.append) for camera, kept in zip(config.cameras, frames, strict=True)]
    started_s, used_s = time.monotonic(), time.process_time()
    first_s: dict[Feed, float] = {}
    rates: dict[Feed, float] = {}
    while (now_s := time.monotonic()) - started_s < PATIENCE_S + TRIAL_S * is_a_jetson():
        for feed in feeds:
            feed.tend()
            if feed.arrived_s:
                first_s.setdefault(feed, feed.arrived_s)
            if not feed.has_ended:
                rates[feed] = feed.fps
        located = not config.gps.source or receiver.place_at(now_s)
        if located and all(now_s - first_s.get(feed, now_s) >= LOOK_S for feed in feeds):
            break
        time.sleep(0.1)
    load = (time.process_time() - used_s) / (now_s - started_s) / usable_cores()
    samples = [
        _Sample(feed, kept.copy(), rates[feed], feed.kept_bytes / max(now_s - first_s.get(feed, 0), 1))
        for feed, kept in zip(feeds, frames, strict=True)
    ]
    for feed in feeds:
        feed.stop()
        feed.wait_until_stopped(1)
    return samples, load


def _camera_result(sample: _Sample, data_dir: Path) -> Result:
    camera, subject = sample.feed.camera, f"camera {sample.feed.camera.name}"
    if not sample.frames:
        return Result(subject, "FAILED", f"no picture from {camera.address}: {sample.feed.fault}")
    frame, decoding = sample.frames[-1], sample.feed.decoding or DecoderChoice()
    path = data_dir / "check" / (re.sub(r"[^\w-]", "_", camera.name) + ".jpg")
    # The log's result reports a disk that cannot be written.
    with suppress(OSError):
        write_whole(path, as_jpeg(with_polygons(frame, camera)))
    detail = f"{frame.size[0]} x {frame.size[1]} at {sample.fps:.1f} fps; decoder: {decoding}; see {path}"
    if fault := sample.feed.chain.health.fault:
        return Result(subject, "FAILED", f"{fault.cause}; {detail}")
    if sample.fps < MIN_FPS:
        return Result(subject, "FAILED", f"too slow to follow a fish; {detail}")
    if decoding.is_a_fallback and is_a_jetson():
        remedy = "If that cannot be mended, give this camera `decoder: software`"
        return Result(subject, "FAILED", f"the hardware decoder does not work; {detail}\n{remedy}")
    if camera.deck is None:
        return Result(subject, "warning", f"no `deck`, so no outcomes. `haulwatch setup` draws one; {detail}")
    if decoding.is_a_fallback or (decoding.decoder == Decoder.SOFTWARE and is_a_jetson()):
        return Result(subject, "warning", f"decoding takes the processor's time; {detail}")
    return Result(subject, "ok", detail)


def with_polygons(frame: Frame, camera: Camera) -> np.ndarray:
    picture, stroke = frame.picture.copy(), max(1, frame.size[1] // 300)
    blank(picture, camera.privacy)
    outlines = [("privacy", polygon, (255, 70, 70)) for polygon in camera.privacy]
    for name, polygon, colour in outlines + ([("deck", camera.deck, (60, 255, 60))] if camera.deck else []):
        corners = corners_in(picture, polygon)
        cv2.polylines(picture, [corners], True, colour, 2 * stroke)
        cv2.putText(
            picture, name, corners.mean(0).astype(int).tolist(), cv2.FONT_HERSHEY_SIMPLEX, stroke / 2, colour, stroke
        )
    return picture


def _model_result(model: Model, config: Config) -> Result:
    detail = f"{model.description}\nWhy these: {model.reason}"
    if failure := model.bundle.manifest.failure:
        return Result("model", "FAILED", failure)
    if model.is_on_the_gpu or not is_a_jetson():
        return Result("model", "ok", f"it passes its self-test; {detail}")
    remedy = "Take `inference.runtime` and `inference.precision` out of the config"
    if config.inference.runtime == config.inference.precision == "auto":
        remedy = "Run `sudo apt install nvidia-jetpack`, reboot, and run deploy/install.sh again"
    return Result("model", "FAILED", f"this Jetson's GPU is not in use. {remedy}.\n{detail}")


def _gps_result(config: Config, receiver: Receiver) -> Result:
    if place := receiver.place_at(time.monotonic()):
        return Result("GPS", "ok", f"{place.latitude:.5f}, {place.longitude:.5f}")
    detail = f"{receiver.fault}; fish will have no position"
    for driver in missing_serial_drivers():
        detail += f"\nA USB serial adapter is plugged in, but this kernel lacks its driver, {driver}. {GPS_REMEDY}"
    return Result("GPS", "FAILED" if config.gps.source else "warning", detail)


def _key_result(config: Config) -> Result:
    if config.key_dir.resolve().is_relative_to(config.data_dir.resolve()):
        return Result("signing key", "warning", "`key_dir` is inside the data folder, so a copy of that has the key")
    try:
        return Result(
            "signing key", "ok", f"{SigningKey(config.key_dir).public.fingerprint}; `haulwatch key` prints it"
        )
    except HaulwatchError as error:
        return Result("signing key", "FAILED", str(error))


def _clock_result(clock: Clock) -> Result:
    now, error_s = clock.now(), clock.system_error_s()
    if now.utc is None:
        return Result("clock", "FAILED", "the system clock is not set, and GPS gives no date")
    if error_s is None:
        return Result("clock", "warning", f"{now.utc} by the system clock, which GPS does not confirm")
    if abs(error_s) > MAX_CLOCK_ERROR_S:
        return Result("clock", "warning", f"{now.utc} by GPS, which is used; the system clock is {error_s:+.0f} s out")
    return Result("clock", "ok", f"{now.utc} by GPS")


def _speed_result(model: Model, config: Config, samples: Sequence[_Sample], decoding_load: float) -> Result:
    frames, needed_fps = [frame for sample in samples for frame in sample.frames], sum(each.fps for each in samples)
    if not needed_fps:
        return Result("speed", "FAILED", "no camera gave frames to time")

    def batches() -> Iterator[Batch]:
        copies = (replace(frame, time_s=n / needed_fps) for n, frame in enumerate(cycle(frames)))
        while time.perf_counter() - started < 1.5:
            yield list(islice(copies, MAX_BATCH["detector"]))

    tracked, started = list[float](), time.perf_counter()
    # The rail is empty in port, so the detector is made to work as it would on a busy one.
    busy = config.model_copy(update={"inference": config.inference.model_copy(update={"every_frame": True})})
    deque(Pipeline(model, busy, on_frame=lambda frame: tracked.append(frame.time_s)).watch(batches()), maxlen=0)
    pipeline_fps = len(tracked) / (time.perf_counter() - started)
    crops = model.bundle.known_answers("classifier", model.classifier.graph.precision)[0]
    interval_s = 0 if config.inference.every_frame else model.bundle.manifest.tracking.detection_interval_s
    looks = sum(1 / max(1 / each.fps, interval_s) for each in samples if each.fps)
    load = decoding_load + looks / pipeline_fps + FISH_IN_VIEW * looks / images_a_second(model.classifier, crops)
    detail = f"{needed_fps:.0f} frames a second from a busy rail would take {load:.0%} of this computer"
    return Result("speed", "ok" if load <= MAX_LOAD else "FAILED", detail)


def _disk_result(config: Config, samples: Sequence[_Sample]) -> Result:
    # Footage fills whatever is free, and gives way to pictures.
    footage = sum(reel.stat().st_size for reel in config.data_dir.glob(f"**/{FOOTAGE}/*/*.ts"))
    room = max(shutil.disk_usage(config.data_dir).free + footage - 1e9 * config.storage.min_free_gb, 0)
    room = min(room, 1e9 * (config.storage.max_media_gb or np.inf))
    clip_bytes = CLIP_S * max(sample.bytes_a_second for sample in samples)
    with_clips, with_stills = (room / FISH_A_DAY / (STILLS_AND_RECORD_BYTES + each) for each in (clip_bytes, 0))
    detail = f"at {FISH_A_DAY} fish a day, {with_clips:.0f} days of clips and {with_stills:.0f} days of stills"
    if config.storage.keep_footage and (bytes_a_second := sum(sample.bytes_a_second for sample in samples)):
        detail += f". What they leave holds footage, {room / bytes_a_second / 3600:.0f} hours of it at first"
    return Result("disk", "FAILED" if with_stills < MIN_DAYS else "warning" if with_clips < MIN_DAYS else "ok", detail)
