"""`haulwatch trip end` and `trip copy`: from a running trip to a verified copy on another drive."""

import os
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from haulwatch.errors import HaulwatchError
from haulwatch.formats.config import Config
from haulwatch.position.clock import Clock, this_boot
from haulwatch.reports.all_reports import write_reports
from haulwatch.system.disk import is_locked, locked
from haulwatch.system.progress import say
from haulwatch.trip.copying import copy_trip, delete_if_safe, ended_trips
from haulwatch.trip.ending import end_trip, has_begun
from haulwatch.trip.folder import ENDED
from haulwatch.trip.keys import SigningKey
from haulwatch.trip.reading import log_errors, read_log
from haulwatch.trip.summary import write_last_summary
from haulwatch.trip.writing import TripWriter


def prepare_drive(drive: Path, config: Config) -> None:
    """Before the trip is ended, so that a slip in the folder's name costs nothing."""
    if drive.resolve().is_relative_to(config.data_dir.resolve()):
        raise HaulwatchError(f"{drive}: lies inside the data folder. Give --to a folder on another drive")
    try:
        drive.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise HaulwatchError(f"{drive}: cannot be made: {error.strerror}. Is the drive mounted?") from None
    if not os.access(drive, os.W_OK):
        raise HaulwatchError(f"{drive}: this user cannot write to it")


def end_current_trip(config: Config) -> Path | None:
    """None where nothing has been watched since the last trip ended."""
    if not config.data_dir.is_dir():
        raise HaulwatchError(f"{config.data_dir}: no such folder, so there is no trip to end")
    key, clock = SigningKey(config.key_dir), Clock(this_boot())
    with log_errors(config.data_dir), closing(TripWriter(config.data_dir, clock)) as writer:
        if not has_begun(writer.log):
            return None
        return end_trip(writer, config, key, clock, is_watching=is_locked(config.data_dir))


def hand_over(config: Config, drive: Path | None) -> Iterator[Path]:
    """Makes the reports of each ended trip, moves it to the drive if there is one, and yields where it is then.

    One that cannot be moved holds up no other.
    """
    if not (config.data_dir / ENDED).is_dir():
        return
    faults = []
    with locked(config.data_dir / ENDED, timeout_s=1):
        for trip in ended_trips(config.data_dir):
            try:
                yield _hand_over_one(trip, drive)
            except HaulwatchError as error:
                faults.append(f"{error}\nNothing was deleted: the trip is still in {trip}.")
    if faults:
        raise HaulwatchError("\n".join(faults), 1)


def _hand_over_one(trip: Path, drive: Path | None) -> Path:
    """A trip with a fault is copied too, since what is left of it is wanted ashore."""
    try:
        with read_log(trip) as log:
            write_last_summary(log, trip)
        write_reports(trip)
    except HaulwatchError as error:
        if drive is None:
            raise
        say(f"Its reports cannot be made: {error}")
    if drive is None:
        return trip
    copy = copy_trip(trip, drive)
    try:
        delete_if_safe(trip, copy)
    except HaulwatchError as error:
        advice = "It was copied as it is. Once that copy is safe ashore, delete the one aboard yourself."
        raise HaulwatchError(f"{error}\n{advice}", 1) from error
    return copy
