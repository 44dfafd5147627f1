"""Commands for the reviewer ashore."""

import shlex
from getpass import getuser
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from haulwatch.cli.shell import FootageOption, JsonOption, PortOption, TripArgument
from haulwatch.errors import HaulwatchError

Reviewer = Annotated[str | None, Option(metavar="NAME", help="Who is logged. By default, your login name.")]
Wider = Annotated[
    Path | None, Option("--taxonomy", metavar="FILE", help="Has species that the model lacks. The trip keeps the list.")
]
MAX_CONFLICTS_SHOWN = 20


def keep_names(trip: Path, taxonomy: Path | None, reviewer: str | None = None) -> None:
    from haulwatch.formats.taxonomy import read_taxonomy
    from haulwatch.trip.names import add_names
    from haulwatch.trip.writing import write_log

    if wider := taxonomy and read_taxonomy(taxonomy):
        with write_log(trip) as log:
            add_names(log, wider, reviewer or getuser())


def review(
    trip: TripArgument,
    footage: FootageOption = None,
    reviewer: Reviewer = None,
    taxonomy: Wider = None,
    port: PortOption = 0,
) -> None:
    """Check the fish and the video in a browser. Each answer is logged as it is given."""
    import signal
    from contextlib import suppress

    from haulwatch.review.server import review_page
    from haulwatch.system.process_wide import tune_for_video
    from haulwatch.system.serving import invite

    keep_names(trip, taxonomy, reviewer)
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    with review_page(trip, footage or [], reviewer or getuser(), port) as address, suppress(KeyboardInterrupt):
        tune_for_video()
        invite(address, "Each answer is logged as you give it. Ctrl-C ends the review.")
        while True:
            signal.pause()
    _name_what_is_outdated(trip)


def _name_what_is_outdated(trip: Path) -> None:
    from haulwatch.handover.noaa import is_outdated
    from haulwatch.system.progress import say
    from haulwatch.trip.folder import NOAA_FILE

    if is_outdated(trip):
        say(f"{trip / NOAA_FILE} is from before the latest change. Run `haulwatch noaa` again")


def audit(trip: TripArgument, as_json: JsonOption = False) -> None:
    """Show the miss rate and the false count that the review's audit found."""
    import json
    from dataclasses import asdict

    from haulwatch.trip.audit import Audit, Estimate
    from haulwatch.trip.reading import read_counts
    from haulwatch.trip.records import Revision
    from haulwatch.trip.revisions import Revisions

    def told(estimate: Estimate | None, form: str) -> str:
        if estimate is None:
            return "not known, as no fish was in the stretches"
        return f"{estimate.value:{form}} (95% interval {estimate.low:{form}} to {estimate.high:{form}})"

    with read_counts(trip) as log:
        drawn = Audit(Revisions(log.find(Revision)))
    found = drawn.findings()
    if as_json:
        print(json.dumps({"findings": found and asdict(found), "waiting": len(drawn.waiting)}))
        return
    if found:
        print(f"{found.stretches} stretches in {found.draws} draw(s): {found.seconds:.0f} of {found.hauling_s:.0f} s")
        print(f"Missed: {found.missed} of the {found.tallied} fish tallied. Miss rate: {told(found.miss_rate, '.1%')}")
        print(f"False: {found.false}. In the whole catch: {told(found.false_count, '.1f')}")
    if drawn.waiting or not found:
        state = f"{len(drawn.waiting)} stretches wait to be tallied" if drawn.draws else "No audit has been drawn"
        print(f"{state}. Open Audit in: haulwatch review {shlex.quote(str(trip))}")


def report(trip: TripArgument, taxonomy: Wider = None) -> None:
    """Make the page, the spreadsheets, the JSON and the track files again from the log."""
    from haulwatch.cli.results import print_proposals, print_totals
    from haulwatch.reports.all_reports import write_reports
    from haulwatch.system.progress import say

    keep_names(trip, taxonomy)
    catch = write_reports(trip)
    (print_proposals if catch.is_of_proposals else print_totals)(catch.fish)
    _name_what_is_outdated(trip)
    say(f"Open {trip / 'report.html'}, or run: haulwatch review {shlex.quote(str(trip))}")


def correct(
    trip: TripArgument,
    corrections: Annotated[
        Path, Argument(metavar="CORRECTIONS", help="The file that report.html saved, or an edited catch.csv.")
    ],
    reviewer: Annotated[
        str | None,
        Option(metavar="NAME", help="Who is logged, where the file names nobody. By default, your login name."),
    ] = None,
    taxonomy: Wider = None,
    overrule: Annotated[
        bool, Option("--overrule", help="Log the rows that conflict with what others have said meanwhile.")
    ] = False,
) -> None:
    """Add a reviewer's corrections to the log."""
    from collections import Counter

    from haulwatch.formats.taxonomy import read_taxonomy
    from haulwatch.reports.catch_sheet import note_applied
    from haulwatch.review.corrections import take_file
    from haulwatch.review.rule import conflict_in
    from haulwatch.system.progress import say
    from haulwatch.trip.standing import Standing
    from haulwatch.trip.writing import write_log

    wider = read_taxonomy(taxonomy) if taxonomy else None
    with write_log(trip) as log:
        rulings = take_file(corrections, Standing(log), reviewer or getuser(), overrule, wider)
    logged = [each.revision for _, each in rulings if each.result == "logged"]
    conflicts = [f"{corrections}, line {line}: {conflict_in(e)}" for line, e in rulings if e.result == "conflict"]
    if not conflicts:
        note_applied(corrections, trip)
    if logged:
        actions = ", ".join(f"{count} {action}" for action, count in Counter(each.action for each in logged).items())
        say(f"Logged for {', '.join(dict.fromkeys(each.reviewer for each in logged))}: {actions}")
    if known := len(rulings) - len(logged) - len(conflicts):
        say(f"{corrections}: {known} of its corrections were in the log already" + ", and none is new" * (not logged))
    if not rulings:
        say(f"{corrections}: nothing in it differs from the log")
    report(trip)
    if conflicts:
        opening = f"{len(conflicts)} correction(s) conflict with others', and were not logged:"
        ending = "To log them all the same, run this again with --overrule. Delete any row that should give way first."
        raise HaulwatchError("\n".join([opening, *conflicts[:MAX_CONFLICTS_SHOWN], ending]), exit_status=1)


def withdraw(
    trip: TripArgument,
    revisions: Annotated[list[int], Argument(metavar="REVISION...", help="Numbers from review-history.csv.")],
    reviewer: Reviewer = None,
) -> None:
    """Take corrections back. The log keeps both them and their withdrawal."""
    from haulwatch.review.corrections import withdraw_all
    from haulwatch.review.rule import told
    from haulwatch.system.progress import say
    from haulwatch.trip.standing import Standing
    from haulwatch.trip.writing import write_log

    with write_log(trip) as log:
        withdrawn = withdraw_all(revisions, Standing(log), reviewer or getuser())
    for each in withdrawn:
        say(f"Withdrawn: revision {each.id}, by {each.reviewer}: {told(each)}")
    report(trip)


def rethreshold(
    trip: TripArgument,
    species: Annotated[float | None, Option(min=0, max=1, help="The confidence that a species needs.")] = None,
    group: Annotated[float | None, Option(min=0, max=1, help="The confidence that a group needs.")] = None,
    reset: Annotated[
        bool, Option("--reset", help="Go back to the thresholds that each fish was logged under.")
    ] = False,
    reviewer: Reviewer = None,
) -> None:
    """Decide every fish again from its stored scores. The first decisions and all reviews stay."""
    import math

    from haulwatch.trip.records import Revision
    from haulwatch.trip.revisions import Revisions
    from haulwatch.trip.writing import write_log

    given = {name: value for name, value in (("species", species), ("group", group)) if value is not None}
    if bool(given) == reset or any(map(math.isnan, given.values())):
        raise HaulwatchError("give --species or --group a number from 0 to 1, or else give --reset")
    with write_log(trip) as log:
        standing = {} if reset else Revisions(log.find(Revision)).thresholds
        log.add(Revision(action="thresholds", reviewer=reviewer or getuser(), details=standing | given))
    report(trip)


def crops(
    trip: TripArgument, out: Annotated[Path, Option(metavar="FOLDER", help="A folder of crops to make or add to.")]
) -> None:
    """Export the reviewed fish as crops to train on."""
    from haulwatch.review.crops import export_crops

    print(f"{export_crops(trip, out)} fish are in {out}")
