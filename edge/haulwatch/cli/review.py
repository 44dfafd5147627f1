"""Commands for the reviewer ashore."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from haulwatch.cli.options import TripArgument
from haulwatch.errors import HaulwatchError

ReviewerOption = Annotated[
    str | None, Option(metavar="NAME", help="Who did it, where the file does not say. By default, your login name.")
]


def report(trip: TripArgument) -> None:
    """Make the page, the spreadsheets, the JSON and the track files again from the log."""
    from haulwatch.cli.tables import print_totals
    from haulwatch.reports.everything import write_reports
    from haulwatch.system.progress import say

    print_totals(write_reports(trip).fish)
    say(f"Open {trip / 'report.html'}")


def correct(
    trip: TripArgument,
    corrections: Annotated[
        Path, Argument(metavar="CORRECTIONS", help="The file that report.html saved, or an edited catch.csv.")
    ],
    reviewer: ReviewerOption = None,
    taxonomy: Annotated[Path | None, Option(metavar="FILE", help="Has the species that the model lacks.")] = None,
) -> None:
    """Add a reviewer's corrections to the log."""
    from collections import Counter
    from getpass import getuser

    from haulwatch.formats.taxonomy import read_taxonomy
    from haulwatch.review.corrections import read_corrections
    from haulwatch.review.revisions import add_revision
    from haulwatch.system.progress import say
    from haulwatch.trip.database import connect, transaction

    wider = read_taxonomy(taxonomy) if taxonomy else None
    with connect(trip, write=True, create=False) as connection, transaction(connection):
        revisions = read_corrections(corrections, connection, reviewer or getuser(), wider)
        for revision in revisions:
            add_revision(connection, revision)
    actions = ", ".join(f"{count} {action}" for action, count in Counter(each.action for each in revisions).items())
    names = ", ".join(dict.fromkeys(each.reviewer for each in revisions))
    say(f"Logged for {names}: {actions}" if revisions else f"{corrections}: nothing in it differs from the log")
    report(trip)


def rethreshold(
    trip: TripArgument,
    species: Annotated[float | None, Option(min=0, max=1, help="The confidence that a species needs.")] = None,
    group: Annotated[float | None, Option(min=0, max=1, help="The confidence that a group needs.")] = None,
    reset: Annotated[
        bool, Option("--reset", help="Go back to the thresholds that each fish was logged under.")
    ] = False,
    reviewer: ReviewerOption = None,
) -> None:
    """Decide every fish again from its stored scores. The first decisions and all reviews stay."""
    import math
    from getpass import getuser

    from haulwatch.review.revisions import Revision, add_revision
    from haulwatch.trip.database import connect, transaction

    given = {name: value for name, value in (("species", species), ("group", group)) if value is not None}
    if bool(given) == reset or any(map(math.isnan, given.values())):
        raise HaulwatchError("give --species or --group a number from 0 to 1, or else give --reset")
    with connect(trip, write=True, create=False) as connection, transaction(connection):
        add_revision(connection, Revision("thresholds", reviewer or getuser(), details=given))
    report(trip)


def crops(
    trip: TripArgument, out: Annotated[Path, Option(metavar="FOLDER", help="A folder of crops to make or add to.")]
) -> None:
    """Export the reviewed fish as crops to train on."""
    from haulwatch.review.crops import export_crops

    print(f"{export_crops(trip, out)} fish are in {out}")
