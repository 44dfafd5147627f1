"""Commands that show whether a log is as it was written."""

from pathlib import Path
from typing import Annotated

from typer import Option

from haulwatch.cli.options import TripArgument
from haulwatch.errors import HaulwatchError


def verify(
    trip: TripArgument,
    summary: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A summary that was sent ashore, or a folder of them.")
    ] = None,
) -> None:
    """Check that no record, still or clip has been changed, removed or reordered."""
    from haulwatch.trip import verify as verifying

    summaries = [file for path in summary or [] for file in (sorted(path.glob("*.json")) if path.is_dir() else [path])]
    if summary and not summaries:
        raise HaulwatchError(f"{summary[0]}: no summaries in this folder")
    head = verifying.verify(trip, summaries)
    print(f"Intact: {head.link} records, and {len(summaries)} summaries agree. The chain's head is {head.hash}")


def summary(trip: TripArgument) -> None:
    """Print a summary of the whole log so far, in the form of the daily ones."""
    import json

    from haulwatch.trip.chain import head_of
    from haulwatch.trip.database import connect
    from haulwatch.trip.summary import summarise

    with connect(trip, write=False) as connection:
        setup = connection.execute("SELECT settings FROM setups ORDER BY id DESC LIMIT 1").fetchone()
        print(
            summarise(connection, json.loads(setup[0])["vessel"] if setup else "", "all", 0, head_of(connection).link)
        )
