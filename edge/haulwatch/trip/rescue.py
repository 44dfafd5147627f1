"""Saving a log that was moved or deleted while it was open, as when someone empties the daemon's folder."""

import os
import time
from contextlib import suppress
from pathlib import Path

from haulwatch.errors import HaulwatchError
from haulwatch.position.clock import Clock, Moment
from haulwatch.system.disk import locked, sync
from haulwatch.trip.ending import TRIP_BEGAN
from haulwatch.trip.folder import LOG_FILE, WRITE_LOCK, finish_ending, replace_log, set_aside
from haulwatch.trip.reading import read_as_stored
from haulwatch.trip.records import Deletion, Event, StoredFile
from haulwatch.trip.shelves import record_deletions
from haulwatch.trip.writing import LOG_REMOVED, TURN_TIMEOUT_S, TripWriter

QUIET_S = 1.0
RESCUED = ".rescued.sqlite"


def was_ended(trip: Path, since: Moment) -> bool:
    """Whether the folder's log is one that `trip end` has begun since then."""
    with suppress(FileNotFoundError, HaulwatchError), locked(trip / WRITE_LOCK, TURN_TIMEOUT_S):
        finish_ending(trip)
        with read_as_stored(trip) as log:
            began = log.last(Event, kind=TRIP_BEGAN, boot_id=since.boot_id)
        return began is not None and began.time_s >= since.time_s
    return False


def wait_until_quiet(trip: Path) -> None:
    """What is put back while the folder is still being emptied would be deleted again."""
    files = None
    while files != (files := sum(len(names) for _, _, names in os.walk(trip))):
        time.sleep(QUIET_S)


def put_log_back(writer: TripWriter) -> None:
    """An open file outlives its name, so every record is still there. Whatever is in its place is set aside."""
    trip = writer.trip
    with locked(trip / WRITE_LOCK, TURN_TIMEOUT_S):
        (trip / RESCUED).unlink(missing_ok=True)
        writer.log.copy_to(trip / RESCUED)
        sync(trip / RESCUED)
        if (trip / LOG_FILE).exists():
            set_aside(trip, [f"{LOG_FILE}*"])
        writer.close()
        replace_log(trip, trip / RESCUED)


def record_removal(writer: TripWriter, clock: Clock) -> bool:
    """Returns whether pictures went too, which means that someone has taken the trip away."""
    with writer.transaction() as log:
        deleted, now = {each.file for each in log.find(Deletion)}, clock.now()
        lost = [
            each for each in log.find(StoredFile) if each.id not in deleted and not (writer.trip / each.path).exists()
        ]
        detail = f"it was put back with every record, but {len(lost)} pictures were gone"
        log.add_event(LOG_REMOVED, detail, now)
        record_deletions(log, lost, now)
    return bool(lost)
