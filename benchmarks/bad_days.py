"""Rough hauls by event, and again at other speeds, with no colour, misted, in strange colours, and with large fish.

usage: python -m benchmarks.bad_days HAULS CONFIG SCRATCH BUNDLE...

The remade footage is kept in SCRATCH, and used again by a later run.
"""

import sys
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from pathlib import Path

import av

from benchmarks.footage import Variant, remake
from benchmarks.large_fish import with_large_fish
from benchmarks.robustness import replayed
from haulwatch import Doubt, open_trip
from haulwatch.cli.tables import print_figures
from haulwatch.evaluation.score import score
from haulwatch.formats.config import read_config

SHOWN = ("recall", "precision", "count_error", "kept_error", "outcome_accuracy", "named_accuracy", "coverage", "clean")


def at_speed(video: Path, folder: Path, speed: Fraction) -> None:
    """The same frames, stamped closer or farther apart."""
    folder.mkdir(parents=True, exist_ok=True)
    with av.open(str(video)) as source, av.open(str(folder / video.name), "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        for packet in source.demux(video=0):
            if packet.pts is not None and packet.dts is not None:
                packet.pts, packet.dts = int(packet.pts / speed), int(packet.dts / speed)
                packet.stream, packet.duration = stream, int((packet.duration or 0) / speed)
                target.mux(packet)
        rate = float(source.streams.video[0].average_rate or 0) * speed
    rows = [line for line in video.with_suffix(".csv").read_text().splitlines(keepends=True) if line[0] != "#"]
    (folder / f"{video.stem}.csv").write_text(f"# metadata,fps: {rate}\n" + "".join(rows))


FORMS: dict[str, Callable[[Path, Path], None]] = {
    "half speed": partial(at_speed, speed=Fraction(1, 2)),
    "twice the speed": partial(at_speed, speed=Fraction(2)),
    "no colour": lambda video, folder: remake(video, Variant(colours="none"), folder),
    "misted": lambda video, folder: remake(video, Variant(blur_px=5), folder),
    "negative": lambda video, folder: remake(video, Variant(colours="negative"), folder),
    "large fish": with_large_fish,
}


def main() -> None:
    hauls, config, scratch, *bundles = map(Path, sys.argv[1:])
    for name, make in FORMS.items():
        for video in sorted(hauls.glob("*.mp4")) if not (scratch / name).exists() else ():
            make(video, scratch / name)
    for bundle in bundles:
        rows, by_event = {}, dict[str, object]()
        for name, folder in {"as it is": hauls, **{name: scratch / name for name in FORMS}}.items():
            with replayed(folder, bundle, read_config(config)) as trip:
                figures, doubts = score(trip, folder), [fish.doubt for fish in open_trip(trip).fish]
            rows[name] = {key: figures[key] for key in SHOWN}
            rows[name] |= {"in doubt": sum(map(bool, doubts)), "unfamiliar": doubts.count(Doubt.UNFAMILIAR)}
            by_event = figures.get("by_event", {}) | by_event
        print_figures({"bundle": str(bundle), "footage": rows, "event": by_event}, as_json=False)


if __name__ == "__main__":
    main()
