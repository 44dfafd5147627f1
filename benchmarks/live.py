"""The real daemon under load.

usage: python benchmarks/live.py cameras BUNDLE VIDEO COUNT...  frames skipped, delay and load, with COUNT of each VIDEO
       python benchmarks/live.py soak                           memory over 10,000 drawn fish
       python benchmarks/live.py log                            the cost of logging a fish, as the log grows
"""

import itertools
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from haulwatch.cli.tables import print_figures
from haulwatch.counting.paths import shifted
from haulwatch.daemon.live_trip import LiveFinding, LiveTrip
from haulwatch.demo.haul import draw_haul
from haulwatch.demo.showing import BUNDLE, CONFIG
from haulwatch.formats.bundle import open_bundle
from haulwatch.formats.config import Config, read_config
from haulwatch.inference.model import open_model
from haulwatch.pipeline import Pipeline, counter_for
from haulwatch.position.clock import Clock
from haulwatch.trip.records import Count, LoggedObservation, Setup
from haulwatch.video.files import VideoFile

DECK = [[0, 0], [1, 0], [1, 0.26], [0, 0.26]]
START_S, WATCH_S = 15, 70
SOAK_FISH, WARM_UP_FISH, SOAK_CAMERAS, SOAK_SPEED = 10_000, 1_000, 16, 3


@contextmanager
def daemon(folder: Path, videos: list[Path], bundle: Path) -> Iterator[subprocess.Popen[str]]:
    cameras = [
        {"name": f"camera {n}", "line": n, "source": str(video.resolve()), "deck": DECK}
        for n, video in enumerate(videos)
    ]
    settings = {
        "data_dir": "data",
        "bundle": str(bundle.resolve()),
        "cameras": cameras,
        "storage": {"max_media_gb": 0.05},
    }
    (folder / "config.yaml").write_text(json.dumps(settings))
    command: list[str | Path] = [Path(sys.executable).with_name("haulwatch"), "run", "--config", folder / "config.yaml"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()
            process.wait()


def memory_mb(process: subprocess.Popen[str]) -> float:
    return int(Path(f"/proc/{process.pid}/status").read_text().partition("VmRSS:")[2].split()[0]) * 1024 / 1e6


def frames_skipped(folder: Path) -> int:
    return sum(each["shed"] for each in json.loads((folder / "data/status.json").read_text())["cameras"].values())


def processor_s(process: subprocess.Popen[str]) -> float:
    ticks = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def cameras(folder: Path, videos: list[Path], bundle: Path) -> dict[str, object]:
    """The delay runs from a fish's last sighting to its announcement. The processor's time leaves out the start."""
    heard_s = dict[int, float]()

    def listen(lines: Iterable[str]) -> None:
        for line in lines:
            heard_s[int(line.partition("fish ")[2].split()[0].rstrip(":"))] = time.monotonic()

    with daemon(folder, videos, bundle) as process:
        threading.Thread(target=listen, args=[process.stdout], daemon=True).start()
        time.sleep(START_S)
        before_s = processor_s(process)
        time.sleep(WATCH_S)
        cores, resident_mb = (processor_s(process) - before_s) / WATCH_S, memory_mb(process)
    with closing(sqlite3.connect(folder / "data/log.sqlite")) as log:
        delays_s = [
            heard_s[number] - end_s
            for number, end_s in log.execute("SELECT id, end_s FROM current_fish")
            if number in heard_s
        ]
    return {
        "cameras": len(videos),
        "fish": len(heard_s),
        "frames_skipped": frames_skipped(folder),
        "delay_s": {"median": float(np.median(delays_s)), "longest": max(delays_s)} if delays_s else None,
        "cores": cores,
        "memory_mb": resident_mb,
    }


def soak(folder: Path) -> dict[str, object]:
    """The haul is played at three times its speed, so that the fish come in minutes."""
    draw_haul(folder / "haul.mp4", seed=5, seconds=120, size=(384, 216), fps=5)
    with av.open(str(folder / "fast.mkv"), "w") as target:
        for repeat in range(20):
            with av.open(str(folder / "haul.mp4")) as source:
                stream = target.streams.video[0] if repeat else target.add_stream_from_template(source.streams.video[0])
                for packet in source.demux(video=0):
                    if packet.dts is not None and packet.pts is not None and packet.time_base:
                        shift = round((1 + 120 * repeat) / packet.time_base)
                        packet.stream, packet.dts, packet.pts = stream, packet.dts + shift, packet.pts + shift
                        packet.time_base *= Fraction(1, SOAK_SPEED)
                        target.mux(packet)
    sizes_mb = []
    with daemon(folder, SOAK_CAMERAS * [folder / "fast.mkv"], BUNDLE) as process:
        for _ in itertools.islice((line for line in process.stdout or () if line.startswith("fish")), SOAK_FISH):
            sizes_mb.append(memory_mb(process))
    warm, last = (float(np.mean(sizes_mb[end - 200 : end])) for end in (WARM_UP_FISH, len(sizes_mb)))
    return {
        "fish": len(sizes_mb),
        "warm_mb": warm,
        "last_mb": last,
        "growth": last / warm - 1,
        "frames_skipped": frames_skipped(folder),
    }


def log_cost(folder: Path) -> dict[str, object]:
    """Milliseconds for a fish's stills, its record and its row in catch.csv."""
    draw_haul(folder / "haul.mp4", seed=1, seconds=8)
    config: Config = read_config(CONFIG).model_copy(update={"data_dir": folder / "data"})
    with open_model(open_bundle(BUNDLE), config.inference) as model, VideoFile(folder / "haul.mp4") as video:
        findings = Pipeline(model, config).watch([each] for each in video.frames())
        found, counter = max(findings, key=lambda each: each.observation.frames), counter_for(model, config)
    clock, setup, costs_ms = Clock("boot"), Setup.of(model.bundle, config, model.description, model.reason), {}
    trip, seen, offsets_s = LiveTrip(config, clock), found.observation, itertools.count(clock.now().time_s, 10)

    def next_fish() -> LiveFinding:
        offset_s = next(offsets_s)
        later = replace(seen, end_s=seen.end_s + offset_s, boxes=shifted(seen.boxes, 0, offset_s))
        return LiveFinding(
            replace(found, observation=later), setup, counter, clock.at(seen.start_s + offset_s), None, None
        )

    trip.add(next_fish())
    for earlier in (0, 100_000):
        with trip.writer.transaction() as log:
            [observation], [count] = log.find(LoggedObservation, id=1), log.find(Count, id=1)
            for _ in range(earlier):
                log.add(replace(count, observation=log.add(observation)))
        times_s = []
        for _ in range(300):
            started = time.perf_counter()
            trip.add(next_fish())
            trip.update_spreadsheets()
            times_s.append(time.perf_counter() - started)
        costs_ms[f"ms_with_{earlier}_in_the_log"] = 1000 * float(np.median(times_s))
    return dict(costs_ms)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        match sys.argv[1:]:
            case ["cameras", bundle, *pairs]:
                videos = [
                    Path(video) for video, count in zip(pairs[::2], pairs[1::2], strict=True) for _ in range(int(count))
                ]
                print_figures(cameras(Path(scratch), videos, Path(bundle)), as_json=False)
            case ["soak"]:
                print_figures(soak(Path(scratch)), as_json=False)
            case ["log"]:
                print_figures(log_cost(Path(scratch)), as_json=False)
            case _:
                sys.exit(__doc__)


if __name__ == "__main__":
    main()
