"""Replay, timed on many kinds of footage, and the commands that read no large trip.

usage: python -m benchmarks.timings HAULS BUNDLE CONFIG CROPS SCRATCH

HAULS holds 720p hauls at 15 fps with their truth, and CROPS suits the bundle. The footage that is made from them is
kept in SCRATCH, and used again by a later run.
"""

import json
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.commands import Done, run
from benchmarks.footage import Variant, crowded, fishless, looped, remake
from haulwatch.cli.tables import print_table
from haulwatch.daemon.status import STATUS_FILE
from haulwatch.trip.writing import claim
from haulwatch.video.files import VideoFile

FORMS = {
    "480p, 30 fps": Variant(height_px=480, fps=30),
    "720p, 5 fps": Variant(fps=5),
    "1080p": Variant(height_px=1080),
    "1080p, H.265": Variant(height_px=1080, codec="libx265"),
    "4K": Variant(height_px=2160),
}
haulwatch = partial(run, "haulwatch")


def footage_of(hauls: Path, scratch: Path) -> Iterator[tuple[str, Path]]:
    videos = sorted(hauls.glob("*.mp4"))
    makers: dict[str, Callable[[Path], object]] = {
        "one haul": lambda folder: looped(videos[0], folder, 1, 90),
        **{name: partial(remake, videos[0], form, seconds=30) for name, form in FORMS.items()},
        "crowded rail": lambda folder: crowded(videos, folder / "rail.mp4", 90),
        "no fish": lambda folder: fishless(videos, folder / "sea.mp4", 600),
        "one file of 40 min": lambda folder: looped(videos[0], folder, 1, 2400),
        "200 files of 12 s": lambda folder: looped(videos[0], folder, 200, 12),
    }
    for name, make in makers.items():
        if not (scratch / name).exists():
            make(scratch / name)
        yield name, scratch / name


def decode_only_fps(folder: Path) -> float:
    with VideoFile(min(folder.glob("*.mp4")), alone=True) as file:
        started = time.perf_counter()
        return sum(1 for _ in zip(file.frames(), range(3000), strict=False)) / (time.perf_counter() - started)


def other_commands(hauls: Path, bundle: Path, crops: Path, trips: Path) -> Iterator[tuple[str, Done]]:
    yield "--help", min((haulwatch("--help") for _ in range(5)), key=lambda done: done.seconds)
    (trips / "config.yaml").write_text("data_dir: .")
    with claim(trips):
        cameras = {"rail": {"state": "watching", "detail": "", "fps": 15, "frames": 1, "shed": 0}}
        (trips / STATUS_FILE).write_text(json.dumps({"running": True, "time_s": time.monotonic(), "cameras": cameras}))
        tries = [haulwatch("status", "--config", trips / "config.yaml") for _ in range(5)]
        yield "status", min(tries, key=lambda done: done.seconds)
    yield "demo", haulwatch("demo")
    yield "evaluate", haulwatch("evaluate", crops, "--bundle", bundle, "--strangers")
    yield "score", haulwatch("score", trips / "hauls", "--truth", hauls)


def main() -> None:
    hauls, bundle, config, crops, scratch = map(Path, sys.argv[1:])
    trips, rows = scratch / "trips", []
    shutil.rmtree(trips, ignore_errors=True)
    for name, folder in [("hauls", hauls), *footage_of(hauls, scratch)]:
        ceiling = decode_only_fps(folder)
        done = haulwatch("replay", folder, "--bundle", bundle, "--config", config, "--out", trips / name)
        rows.append([name, done.replay_fps, round(ceiling), done.replay_fps / ceiling, done.seconds, done.peak_mb])
    print_table(["Replay of", "Frames a second", "Decoding alone", "Share", "Seconds", "Peak MB"], rows)
    others = other_commands(hauls, bundle, crops, trips)
    print_table(
        ["Command", "Seconds", "Peak MB"], [[name, done.seconds, done.peak_mb or None] for name, done in others]
    )


if __name__ == "__main__":
    main()
