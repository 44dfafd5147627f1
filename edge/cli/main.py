"""The haulwatch command."""

from edge.cli import measures, runtimes, trips
from edge.cli.shell import new_app, run_app

app = new_app("Count and identify the catch at the rail of a longline vessel.")
for command in (trips.demo, trips.replay, measures.score, measures.evaluate, measures.bench, runtimes.engine):
    app.command()(command)


def main() -> None:
    run_app(app)
