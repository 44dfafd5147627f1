"""Every command that reads a trip, timed on a usual one and on one ten times as large.

usage: python -m benchmarks.trip_commands TRIP SCRATCH

TRIP is a small replay of undated footage, whose fish are logged over and over.
"""

import shutil
import sys
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.big_trips import enlarge
from benchmarks.commands import Done, run
from haulwatch import open_trip
from haulwatch.cli.tables import print_table

FISH = (2000, 20_000)
haulwatch = partial(run, "haulwatch")


def logbook_of(trip: Path) -> str:
    fish = [each for each in open_trip(trip).fish if each.species]
    began = {each.haul: f"{each.utc:%Y-%m-%d,%H:%M}" for each in reversed(fish)}
    counts = Counter(f"{began[each.haul]},{each.species}" for each in fish)
    return "Date,Time,Species,Count\n" + "".join(f"{row},{count}\n" for row, count in counts.items())


def timed(folder: Path) -> Iterator[tuple[str, Done]]:
    trip = folder / "trip"
    for command in ("report", "verify", "summary"):
        yield command, haulwatch(command, trip)
    opening = "import sys, haulwatch, pandas; pandas.DataFrame(haulwatch.open_trip(sys.argv[1]).fish)"
    yield "open_trip into pandas", run("python", "-c", opening, trip)
    yield "score", haulwatch("score", trip, "--truth", shutil.copytree(trip / "tracks", folder / "truth"))
    edited = (trip / "catch.csv").read_text(encoding="utf-8").replace(",dropped,", ",aboard,")
    (folder / "edited.csv").write_text(edited, encoding="utf-8")
    yield "correct", haulwatch("correct", trip, folder / "edited.csv")
    yield "withdraw", haulwatch("withdraw", trip, 1)
    yield "rethreshold", haulwatch("rethreshold", trip, "--species", 0.5)
    yield "noaa", haulwatch("noaa", trip, "--details", folder / "details.yaml")
    (folder / "logbook.csv").write_text(logbook_of(trip), encoding="utf-8")
    yield "reconcile", haulwatch("reconcile", trip, folder / "logbook.csv")
    (config := folder / "config.yaml").write_text("data_dir: trip")
    yield "trip end --to", haulwatch("trip", "end", "--to", folder / "stick", "--config", config)


def main() -> None:
    (small, scratch), results = map(Path, sys.argv[1:]), []
    for fish in FISH:
        shutil.rmtree(folder := scratch / str(fish), ignore_errors=True)
        enlarge(small, folder / "trip", fish)
        results.append(dict(timed(folder)))
    usual, large = results
    rows = [[name, usual[name].seconds, large[name].seconds, large[name].peak_mb] for name in usual]
    print_table(["Command", *(f"Seconds for {fish} fish" for fish in FISH), "Peak MB"], rows)


if __name__ == "__main__":
    main()
