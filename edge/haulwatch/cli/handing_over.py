"""Commands for what an agency, a skipper or a manager is given."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from haulwatch.cli.review import Wider, keep_names
from haulwatch.cli.shell import JsonOption, TripArgument
from haulwatch.errors import HaulwatchError

MOST_TRIPS_SHOWN = 10


def noaa(
    trip: TripArgument,
    details: Annotated[
        Path,
        Option(metavar="FILE", help="What the footage cannot know. If there is no such file, a blank one is made."),
    ],
    out: Annotated[Path | None, Option(metavar="FILE", help="By default, noaa.json in the trip.")] = None,
) -> None:
    """Write a trip as the JSON that NOAA's West Coast programme takes."""
    import json

    from haulwatch.formats.documents import read_document
    from haulwatch.handover.noaa import is_a_submission, submission_of
    from haulwatch.handover.noaa_details import Details
    from haulwatch.system.disk import write_whole
    from haulwatch.system.progress import say
    from haulwatch.trip.folder import NOAA_FILE

    out, is_new = out or trip / NOAA_FILE, not details.exists()
    if out.exists() and not is_a_submission(out):
        raise HaulwatchError(f"{out}: exists already, and is no trip file for NOAA. Give --out a new name")
    made = submission_of(trip, Details() if is_new else read_document(details, Details))
    if is_new:
        write_whole(details, made.form)
    if made.missing:
        opening = f"{details} has been made, for you to fill in" if is_new else f"fill in {details}"
        raise HaulwatchError("\n  ".join([f"nothing was written: {opening}. Missing:", *made.missing]), exit_status=1)
    write_whole(out, json.dumps(made.content, indent=1, ensure_ascii=False) + "\n")
    for note in made.notes:
        say(f"Note that {note}")
    print(f"Wrote {out}, with {len(made.content['hauls'])} haul(s).")


def reconcile(
    trip: TripArgument,
    logbook: Annotated[Path, Argument(metavar="LOGBOOK", help="The skipper's CSV.")],
    timezone: Annotated[
        str, Option(metavar="ZONE", help="The skipper's, such as America/Anchorage or -09:00.")
    ] = "UTC",
    tolerance: Annotated[
        str, Option(metavar="PERCENT", help="How far a logbook's figure may be from the camera's.")
    ] = "10%",
    taxonomy: Wider = None,
    as_json: JsonOption = False,
) -> None:
    """Hold a trip against the skipper's logbook, and make a sheet for the skipper."""
    import json
    from dataclasses import asdict

    from haulwatch.cli.tables import print_table
    from haulwatch.formats.times import zone_named
    from haulwatch.handover import reconciling
    from haulwatch.handover.reconciliation_files import write_reconciliation
    from haulwatch.reports.all_reports import write_reports
    from haulwatch.system.progress import say
    from haulwatch.trip.folder import SKIPPERS_SHEET

    zone, share = zone_named(timezone), _share_in(tolerance)
    if taxonomy:
        keep_names(trip, taxonomy)
        write_reports(trip)
    found = reconciling.reconcile(trip, logbook, zone, share)
    write_reconciliation(found, trip)
    if found.other_days:
        say(f"{logbook}: its hauls on other days were not compared: {', '.join(found.other_days)}")
    say(f"For the skipper: {trip / SKIPPERS_SHEET}")
    if as_json:
        print(json.dumps(asdict(found), indent=2))
        return
    rows = (
        [
            (haul.start or haul.logbook_start or "no time")[:16].replace("T", " "),
            f"{haul.haul or 'none'}/{haul.logbook_haul or ('logged' if haul.logbook_start else 'none')}",
            line.label + ", not kept" * (not line.kept) + ", kg" * (line.unit == "kg"),
            *(line.verdict, line.logbook, line.camera, round(line.logbook - line.camera, 1)),
        ]
        for haul in found.hauls
        for line in haul.lines
    )
    print_table(["Local time", "Haul: ours/logbook", "Label", "Verdict", "Logbook", "Camera", "Difference"], rows, 4)
    print(
        f"{found.differences} figure(s) differ by over {100 * share:g}%, and {found.unclear} are unclear until review."
    )


def _share_in(tolerance: str) -> float:
    from haulwatch.formats.sheets import number_in

    try:
        percent = number_in(tolerance.removesuffix("%"), "tolerance")
    except ValueError as error:
        raise HaulwatchError(f"--tolerance: {error}") from None
    if not 0 <= percent <= 100 or (0 < percent < 1 and not tolerance.endswith("%")):
        raise HaulwatchError("--tolerance: give a percentage from 0 to 100, such as 10%")
    return percent / 100


def season(
    folder: Annotated[Path, Argument(metavar="FOLDER", help="Holds trips, at any depth.")],
    out: Annotated[Path, Option(metavar="FOLDER", help="For the spreadsheets and the page.")],
    verify: Annotated[
        bool, Option("--verify", help="Check every picture and path too, and not only the counts. That is far slower.")
    ] = False,
) -> None:
    """Add up many trips, and rank those that need attention."""
    from haulwatch.cli.tables import print_table
    from haulwatch.handover.season import read_season
    from haulwatch.handover.season_files import write_season
    from haulwatch.system.progress import say

    trips = read_season(folder, verify)
    totals, rows = write_season(trips, out, verify)
    shown = ("label", "count", "aboard", "kept_kg", "unweighed", "not_catch")
    print_table(
        ["Label", "Fish", "Kept", "Kept, kg", "With no weight", "No catch"], ([e[n] for n in shown] for e in totals)
    )
    if urgent := [[row["trip"], row["attention"]] for row in rows if row["attention"]]:
        print()
        print_table(["Trip", "Needs attention"], urgent[:MOST_TRIPS_SHOWN], text_columns=2)
    counted = sum(row["in_totals"] == "yes" for row in rows)
    say(f"{counted} of {len(rows)} trips are in the totals. Open {out / 'season.html'}")
    if faulty := sum(bool(each.digest.fault) if each.digest else not each.left_out for each in trips):
        raise HaulwatchError(f"{faulty} trip(s) cannot be read, or fail verify", exit_status=1)
