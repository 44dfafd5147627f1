"""Lengths against the truth, boat by boat, and what measuring them costs.

usage: python -m benchmarks.lengths HAULS BOARDS BUNDLE SCRATCH

HAULS has a config.yaml. BOARDS has a clip for each of its cameras, of 9 x 6 corners that are 8 cm apart.
"""

import shutil
import statistics
import sys
from pathlib import Path

import yaml

from benchmarks.commands import run
from haulwatch.cli.tables import print_figures

TURNS = 3


def calibrated(config: Path, boards: Path, scratch: Path) -> Path:
    settings = yaml.safe_load(config.read_text())
    for camera in settings["cameras"]:
        camera["calibration"] = f"{camera['name']}.yaml"
        if not (out := scratch / camera["calibration"]).exists():
            clip = boards / f"{camera['name']}.mp4"
            run("haulwatch", "calibrate", clip, "--board", "9x6", "--square-cm", "8", "--out", out)
    (scratch / config.name).write_text(yaml.safe_dump(settings))
    return scratch / config.name


def main() -> None:
    hauls, boards, bundle, scratch = map(Path, sys.argv[1:])
    configs = {"plain": hauls / "config.yaml", "measuring": calibrated(hauls / "config.yaml", boards, scratch)}
    times_s, trip = {name: list[float]() for name in configs}, scratch / "trip"
    for name in [*configs] * TURNS:
        shutil.rmtree(trip, ignore_errors=True)
        done = run("haulwatch", "replay", hauls, "--bundle", bundle, "--config", configs[name], "--out", trip)
        times_s[name].append(done.seconds)
    scores = run("haulwatch", "score", trip, "--truth", hauls, "--json").figures
    boats = scores["lengths_by_video"]
    boats["all"] = {name: scores[name] for name in next(iter(boats.values()))}
    print_figures({"boat": boats} | {f"{name}_s": statistics.median(times_s[name]) for name in configs}, as_json=False)


if __name__ == "__main__":
    main()
