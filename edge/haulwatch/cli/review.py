"""Commands for the reviewer ashore."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from haulwatch.cli.shell import TripArgument
from haulwatch.errors import HaulwatchError


def report(trip: TripArgument) -> None:
    """Make the page, the spreadsheets, the JSON and the track files again from the log."""
    from haulwatch.cli.tables import print_totals
    from haulwatch.reports.all_reports import write_reports
    from haulwatch.system.progress import say

    print_totals(write_reports(trip).fish)
    say(f"Open {trip / 'report.html'}")


def correct(
    trip: TripArgument,
    corrections: Annotated[
        Path, Argument(metavar="CORRECTIONS", help="The file that report.html saved, or an edited catch.csv.")
    ],
    reviewer: Annotated[
        str | None,
        Option(metavar="NAME", help="Who is logged, where the file names nobody. By default, your login name."),
    ] = None,
    taxonomy: Annotated[Path | None, Option(metavar="FILE", help="Has the species that the model lacks.")] = None,
) -> None:
    """Add a reviewer's corrections to the log."""
    from collections import Counter
    from getpass import getuser

    from haulwatch.formats.taxonomy import read_taxonomy
    from haulwatch.reports.catch_sheet import note_applied
    from haulwatch.review.corrections import read_corrections
    from haulwatch.system.progress import say
    from haulwatch.trip.writing import write_log

    wider = read_taxonomy(taxonomy) if taxonomy else None
    with write_log(trip) as log:
        revisions = read_corrections(corrections, log, reviewer or getuser(), wider)
        for revision in revisions:
            log.add(revision)
    note_applied(corrections, trip)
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
    reviewer: Annotated[str | None, Option(metavar="NAME", help="Who is logged. By default, your login name.")] = None,
) -> None:
    """Decide every fish again from its stored scores. The first decisions and all reviews stay."""
    import math
    from getpass import getuser

    from haulwatch.trip.records import Revision
    from haulwatch.trip.writing import write_log

    given = {name: value for name, value in (("species", species), ("group", group)) if value is not None}
    if bool(given) == reset or any(map(math.isnan, given.values())):
        raise HaulwatchError("give --species or --group a number from 0 to 1, or else give --reset")
    with write_log(trip) as log:
        log.add(Revision(action="thresholds", reviewer=reviewer or getuser(), details=given))
    report(trip)


def crops(
    trip: TripArgument, out: Annotated[Path, Option(metavar="FOLDER", help="A folder of crops to make or add to.")]
) -> None:
    """Export the reviewed fish as crops to train on."""
    from haulwatch.review.crops import export_crops

    print(f"{export_crops(trip, out)} fish are in {out}")
