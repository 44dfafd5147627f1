"""The report that a new vessel sends us. It is most wanted where something is broken, so no part can stop the rest."""

import json
import platform
import re
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import asdict
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from haulwatch.daemon.check import check
from haulwatch.daemon.status import read_status
from haulwatch.demo import showing
from haulwatch.errors import HaulwatchError
from haulwatch.evaluation.bench import bench
from haulwatch.formats.bundle import open_bundle
from haulwatch.formats.config import Config, read_config, read_vessel_config
from haulwatch.formats.times import text_of
from haulwatch.system.disk import is_locked
from haulwatch.system.hardware import describe_hardware, jetson_facts
from haulwatch.system.progress import say
from haulwatch.trip.clock import TripClock
from haulwatch.trip.gaps import read_gaps
from haulwatch.trip.reading import read_log
from haulwatch.trip.records import Computing, Event, Setup

RECENT = 100
PACKAGES = ("haulwatch", "av", "numpy", "onnxruntime", "opencv", "pycuda", "tensorrt")
# Where the vessel fishes and what it catches is its own business.
OPEN_STATUS = r"running|vessel|boot_id|time_s|utc\w*|bundle|runtime|backlog|cameras|disk_short_of|\w+_fault"
PRIVATE_EVENTS = ("check", "summary")
BUSY = "The service is running, and a benchmark would cost it frames. Stop it, and run this again."


def diagnosis(path: Path) -> dict[str, Any]:
    config = cache(lambda: read_vessel_config(path))
    parts: dict[str, Callable[[], Any]] = {
        "machine": lambda: {"hardware": describe_hardware(), "kernel": platform.release(), **jetson_facts()},
        "versions": _versions,
        "config": lambda: _settings(config()),
        "status": lambda: {k: v for k, v in read_status(config().data_dir).items() if re.fullmatch(OPEN_STATUS, k)},
        "recent": lambda: _recent(config().data_dir),
        "checks": lambda: _checks(read_vessel_config(path, needs_sources=True)),
        "benchmark": lambda: _benchmark(config()),
    }
    report = {}
    for name, part in parts.items():
        try:
            report[name] = part()
        except (HaulwatchError, OSError, subprocess.SubprocessError) as error:
            say(f"Left out {name}: {error}")
            report[name] = {"error": str(error)}
    return report


def _versions() -> dict[str, str]:
    # The first on the path is the one that is imported.
    found = {each.name: each.version for each in reversed([*distributions()]) if each.name}
    ours = {name: found[name] for name in sorted(found) if name.startswith(PACKAGES)}
    return {"python": platform.python_version(), **ours}


def _settings(config: Config) -> dict[str, Any]:
    settings = json.loads(Setup.settings_of(config))
    for entry, camera in zip(settings["cameras"], config.cameras, strict=True):
        entry["source"] = camera.address
    return settings


def _is_watching(config: Config) -> bool:
    return config.data_dir.is_dir() and is_locked(config.data_dir)


def _recent(trip: Path) -> dict[str, Any]:
    def picked(record: object, *names: str) -> dict[str, Any]:
        return {name: getattr(record, name) for name in names}

    with read_log(trip) as log:
        events = [each for each in log.find(Event) if each.kind not in PRIVATE_EVENTS][-RECENT:]
        gaps, computing = read_gaps(log, TripClock(log))[-RECENT:], log.find(Computing)[-RECENT:]
    return {
        "events": [picked(each, "utc", "kind", "detail") for each in events],
        "gaps": [
            {"utc": each.start_utc and text_of(each.start_utc), **picked(each, "camera", "cause", "seconds", "detail")}
            for each in gaps
        ],
        "computing": [picked(each, "utc", "camera", "runtime", "decoder", "reason") for each in computing],
    }


def _checks(config: Config) -> dict[str, Any]:
    """A running daemon may hold the cameras, so the last logged check then stands in."""
    if _is_watching(config):
        with read_log(config.data_dir) as log:
            if not (last := log.last(Event, kind="check")):
                raise HaulwatchError("The service is running, and this trip has no check. Stop it, and run this again.")
        when, results = last.utc, json.loads(last.detail)
    else:
        when, results = "now", [asdict(each) for each in check(config)]
    for each in results:
        if (each["subject"], each["verdict"]) == ("GPS", "ok"):
            each["detail"] = "it has a fix"
    return {"when": when, "results": results}


def _benchmark(config: Config) -> dict[str, Any]:
    if _is_watching(config):
        raise HaulwatchError(BUSY)
    is_installed = config.bundle_path.exists()
    bundle = open_bundle(config.bundle_path if is_installed else showing.BUNDLE)
    # The drawn haul has a deck of its own.
    cameras = (config.cameras[0].model_copy(update={"deck": read_config(showing.CONFIG).cameras[0].deck}),)
    with tempfile.TemporaryDirectory() as scratch:
        figures = bench(showing.draw_bench_haul(Path(scratch)), bundle, config.model_copy(update={"cameras": cameras}))
    return {"bundle": "the installed one" if is_installed else "the demo's", **figures}
