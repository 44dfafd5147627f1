"""Making every report again from the log."""

import sqlite3
from itertools import count
from pathlib import Path

from haulwatch.errors import HaulwatchError
from haulwatch.reports import spreadsheets
from haulwatch.reports.page import write_page
from haulwatch.reports.track_files import write_track_files
from haulwatch.reports.trip_json import trip_outline, write_trip_json
from haulwatch.review.catch import Catch, read_catch
from haulwatch.review.corrections import read_corrections
from haulwatch.system.disk import sha256_of
from haulwatch.system.progress import say
from haulwatch.trip.database import connect

AS_WRITTEN = ".catch.sha256"


def write_reports(trip: Path) -> Catch:
    """All show one state of the log, even while the daemon writes to it."""
    with connect(trip, write=False) as connection:
        _keep_edited_catch(connection, trip)
        catch = read_catch(connection)
        outline = trip_outline(connection, catch)
        spreadsheets.write_catch(catch, trip)
        (trip / AS_WRITTEN).write_text(sha256_of(trip / spreadsheets.CATCH))
        spreadsheets.write_hauls(catch, trip)
        spreadsheets.write_gaps(connection, trip)
        if catch.revision:
            spreadsheets.write_history(connection, trip)
        write_trip_json(outline, catch, trip)
        write_track_files(connection, catch, trip)
        write_page(connection, outline, catch, trip)
    return catch


def _keep_edited_catch(connection: sqlite3.Connection, trip: Path) -> None:
    """A reviewer may have worked in catch.csv itself, and not yet handed it to `correct`."""
    path = trip / spreadsheets.CATCH
    if not path.exists() or ((trip / AS_WRITTEN).exists() and (trip / AS_WRITTEN).read_text() == sha256_of(path)):
        return
    try:
        is_edited = bool(read_corrections(path, connection, ""))
    except HaulwatchError:
        is_edited = True
    if is_edited:
        kept = next(each for n in count(1) if not (each := trip / f"catch-edited-{n}.csv").exists())
        path.rename(kept)
        say(f"{path} had edits that are not in the log. It is kept as {kept.name}, for `haulwatch correct`.")
