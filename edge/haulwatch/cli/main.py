"""The haulwatch command."""

import os

from haulwatch.cli import (
    aboard,
    calibrating,
    evidence,
    handing_over,
    installing,
    measures,
    models,
    review,
    trip_ends,
    trips,
)
from haulwatch.cli.shell import Jobs, new_program, run_app

JOBS: Jobs = {
    "Count recorded video": {
        trips.demo: ["demo --out demo-trip"],
        trips.replay: [
            "replay footage/ --plan",
            "replay footage/ --bundle bundle/ --config vessel.yaml --out trip/",
            "replay footage/ --config vessel.yaml --out proposals/",
        ],
    },
    "Review a trip": {
        review.review: ["review trip/", "review trip/ --footage videos/ --taxonomy all-species.yaml"],
        review.audit: ["audit trip/"],
        review.report: ["report trip/"],
        review.correct: ["correct trip/ edited-catch.csv --reviewer NAME"],
        review.withdraw: ["withdraw trip/ 12 13"],
        review.rethreshold: ["rethreshold trip/ --species 0.9", "rethreshold trip/ --reset"],
        review.crops: ["crops trip/ --out crops/"],
    },
    "Hand over": {
        handing_over.noaa: ["noaa trip/ --details details.yaml"],
        handing_over.reconcile: ["reconcile trip/ logbook.csv --timezone America/Anchorage"],
        handing_over.season: ["season trips/ --out season/"],
    },
    "Run aboard": {
        installing.setup: ["setup --config vessel.yaml", "setup haul.mp4 --bundle bundle/ --out vessel.yaml"],
        calibrating.calibrate: ["calibrate board.mp4 --board 9x6 --square-cm 8 --out rail-lens.yaml"],
        aboard.check: ["check --config vessel.yaml"],
        aboard.run: ["run --config vessel.yaml"],
        aboard.status: ["status --config vessel.yaml"],
        installing.diagnose: ["diagnose > report.json"],
        trip_ends.app: ["trip end --to /media/usb", "trip copy --to /media/usb", "trip upgrade old-trip/"],
        models.engine: ["engine bundle/"],
        models.app: ["model install /media/usb/bundle", "model list", "model rollback"],
    },
    "Show that a log is unchanged": {
        evidence.key: ["key > vessel.pub"],
        evidence.summary: ["summary trip/ > summary.json"],
        evidence.verify: ["verify trip/", "verify trip/ --key vessel.pub --summary received/"],
    },
    "Measure accuracy and speed": {
        measures.score: ["score trip/ --truth labels/"],
        measures.compare: ["compare trip-1/ trip-2/ --bundle new-bundle/"],
        measures.evaluate: ["evaluate crops/ --bundle bundle/ --charts charts.html"],
        measures.bench: ["bench --bundle bundle/", "bench haul.mp4 --bundle bundle/ --json > report.json"],
    },
}
app = new_program("haulwatch", "Count and identify the catch at the rail of a longline vessel.", JOBS)


def main() -> None:
    # Our matrices are tiny, and OpenBLAS would start a spinning thread for each core when numpy is imported.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    run_app(app)
