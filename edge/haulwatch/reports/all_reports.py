"""Making every report again from the log."""

from pathlib import Path

from haulwatch.reports import spreadsheets
from haulwatch.reports.catch_sheet import CatchSheet
from haulwatch.reports.page import write_page
from haulwatch.reports.page_data import outline
from haulwatch.reports.track_files import write_track_files
from haulwatch.reports.trip_json import write_trip_json
from haulwatch.system.disk import clear_scratch, locked
from haulwatch.trip.catch import Catch
from haulwatch.trip.folder import REPORTS_LOCK
from haulwatch.trip.reading import read_log, require_log
from haulwatch.trip.watching import Watching

REPORTS_TIMEOUT_S = 300.0


def write_reports(trip: Path) -> Catch:
    """All show one state of the log, even while the daemon writes to it."""
    require_log(trip)
    with locked(trip / REPORTS_LOCK, REPORTS_TIMEOUT_S), read_log(trip) as log:
        clear_scratch(trip)
        watching = Watching.of(log)
        catch = watching.catch
        if not catch.is_of_proposals:
            CatchSheet(trip).write(catch, log)
            spreadsheets.write_hauls(catch, watching.hauls, trip)
            write_trip_json(log, watching, trip)
            write_track_files(log, catch, trip)
        spreadsheets.write_gaps(watching.gaps, trip)
        if catch.revision:
            spreadsheets.write_history(catch.revisions, trip)
        write_page(log, watching.clock, outline(log, watching, trip), catch, trip)
    return catch
