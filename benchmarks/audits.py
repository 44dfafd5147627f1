"""How often an audit's interval holds the share of fish that was removed from a trip.

usage: python -m benchmarks.audits TRIP SCRATCH

TRIP is replayed from undated videos. Its fish are logged over and over, at 300 an hour for six hours. Each audit
removes a share of them, draws the usual stretches, and tallies all the fish, each at some moment while it is in view.
"""

import shutil
import sys
from pathlib import Path

import numpy as np

from benchmarks.big_trips import enlarge
from haulwatch.cli.tables import print_table
from haulwatch.review.corrections import Intake
from haulwatch.review.footage import Footage, VideoFinder
from haulwatch.review.sampling import USUAL_STRETCHES, draw
from haulwatch.trip.audit import Audit, Estimate
from haulwatch.trip.log import Log
from haulwatch.trip.names import Names
from haulwatch.trip.reading import read_log, scratch_log
from haulwatch.trip.records import Revision
from haulwatch.trip.standing import Standing

AUDITS, FISH, FISH_A_FILE, IN_VIEW_S = 200, 1800, 25, 3.0
SHARES = (0.02, 0.05, 0.1, 0.3)


class Unwatched(Footage):
    """The made-up trip has no videos, and this reviewer needs none."""

    def require(self, camera: str, first_s: float, last_s: float) -> None:
        pass


def audited(trip: Path, log: Log, seed: int, run: int) -> tuple[float, Estimate | None]:
    """The share that was removed, `run` fish in a row at a time, and what the audit made of it."""
    rng, fish = np.random.default_rng(seed), Standing(log).catch.fish
    removed = np.repeat(rng.random(len(fish) // run + 1) < SHARES[seed % len(SHARES)], run)[: len(fish)]
    for place in np.flatnonzero(removed).tolist():
        log.add(Revision(action="not a fish", reviewer="script", fish=fish[place].id))
    standing = Standing(log)
    draw(standing, Unwatched(trip, log, standing.clock, VideoFinder([])), USUAL_STRETCHES, "script", str(seed))
    rows, firsts_s = [], np.array([each.trip_s for each in fish])
    for place, stretch in enumerate(Audit(standing.revisions).stretches):
        seen_s = firsts_s - standing.clock.at(stretch.source, stretch.start_s).seconds
        seen_s = seen_s[(seen_s + IN_VIEW_S > stretch.first_s) & (seen_s < stretch.last_s)]
        marks_s = (seen_s + rng.uniform(0, IN_VIEW_S, len(seen_s))).clip(stretch.first_s, stretch.last_s)
        rows.append({"action": "tally", "stretch": str(place), "marks_s": " ".join(map(str, marks_s))})
    intake = Intake(standing, Names.of(standing.catch), rows, "script")
    for row in rows:
        intake.take(row)
    findings = Audit(standing.revisions).findings()
    return float(removed.mean()), findings.miss_rate if findings else None


def main() -> None:
    trip, scratch = map(Path, sys.argv[1:])
    shutil.rmtree(made := scratch / "audited", ignore_errors=True)
    enlarge(trip, made, FISH, FISH_A_FILE)
    rows = []
    with read_log(made) as stored:
        for run in (1, 5):
            held, widths = 0, []
            for seed in range(AUDITS):
                with scratch_log(stored) as log:
                    share, found = audited(made, log, seed, run)
                held += bool(found and found.low <= share <= found.high)
                widths.append(found.high - found.low if found else 1)
            rows.append([run, AUDITS, held / AUDITS, float(np.median(widths))])
    print_table(["Removed in runs of", "Audits", "Held", "Median width"], rows)


if __name__ == "__main__":
    main()
