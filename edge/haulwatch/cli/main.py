"""The haulwatch command."""

from haulwatch.cli import aboard, evidence, measures, models, review, runtimes, trip_ends, trips
from haulwatch.cli.shell import new_app, run_app

app = new_app("Count and identify the catch at the rail of a longline vessel.")
for command in (
    trips.demo,
    trips.replay,
    review.report,
    review.correct,
    review.rethreshold,
    review.crops,
    aboard.run,
    aboard.check,
    aboard.status,
    evidence.verify,
    evidence.summary,
    evidence.key,
    measures.score,
    measures.evaluate,
    measures.bench,
    runtimes.engine,
):
    app.command()(command)
app.add_typer(models.app, name="model")
app.add_typer(trip_ends.app, name="trip")


def main() -> None:
    run_app(app)
