"""Time `season` on 80 trips and on 800, of 1,250 fish each.

usage: python -m benchmarks.season TRIP SCRATCH

TRIP is small and undated. The trips are copies of one enlargement of it. Each is read and checked whole before the
command finds that it is a copy, so they cost what different trips would.
"""

import shutil
import sys
from pathlib import Path

from benchmarks.big_trips import enlarge
from benchmarks.commands import run
from haulwatch.cli.tables import print_table
from haulwatch.trip.folder import AS_WRITTEN, CATCH_FILE, LOG_FILE

FISH_A_TRIP = 1250


def main() -> None:
    small, scratch = map(Path, sys.argv[1:])
    for name in ("trip", "trips"):
        shutil.rmtree(scratch / name, ignore_errors=True)
    enlarge(small, scratch / "trip", FISH_A_TRIP)
    run("haulwatch", "report", scratch / "trip")
    rows = []
    for count in (80, 800):
        for number in range(count):
            (trip := scratch / "trips" / str(number)).mkdir(parents=True, exist_ok=True)
            for name in (LOG_FILE, CATCH_FILE, AS_WRITTEN):
                shutil.copy(scratch / "trip" / name, trip)
        done = run("haulwatch", "season", scratch / "trips", "--out", scratch / "season")
        rows.append([count, count * FISH_A_TRIP, done.seconds, done.peak_mb])
    print_table(["Trips", "Fish", "Seconds", "Peak MB of one process"], rows)


if __name__ == "__main__":
    main()
