"""`haulwatch trip end` and `trip copy`: from a running trip to a verified copy on another drive."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from haulwatch.errors import HaulwatchError
from haulwatch.formats.config import Config
from haulwatch.position.clock import Clock, this_boot
from haulwatch.reports.all_reports import write_reports
from haulwatch.system.disk import is_locked, locked
from haulwatch.system.progress import say
from haulwatch.trip.copying import copy_footage, copy_trip, delete_if_safe, ended_trips
from haulwatch.trip.ending import end_trip, has_begun
from haulwatch.trip.folder import ENDED
from haulwatch.trip.keys import SigningKey
from haulwatch.trip.reading import log_errors, read_log
from haulwatch.trip.shelves import idle_reels
from haulwatch.trip.summary import write_last_summary
from haulwatch.trip.writing import TURN_TIMEOUT_S, TripWriter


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


@dataclass(frozen=True)
class Handed:
    """`copy` is None where there was no drive. `left_bytes` of footage, in `left_reels`, did not fit on it."""

    trip: Path
    copy: Path | None = None
    left_reels: int = 0
    left_bytes: int = 0


def hand_over(config: Config, drive: Path | None) -> Iterator[Handed]:
    """Makes the reports of each ended trip, and moves it to the drive if there is one.

    One that cannot be moved holds up no other, and no footage is copied until the rest of every trip has been.
    """
    if not (config.data_dir / ENDED).is_dir():
        return
    faults, copies = list[str](), dict[Path, Path]()
    with locked(config.data_dir / ENDED, timeout_s=1), ExitStack() as kept_from_the_budget:
        # An older trip may be here only for its footage, with the rest of it ashore already.
        for trip in reversed(ended_trips(config.data_dir)):
            with _noting(faults, trip):
                kept_from_the_budget.enter_context(locked(trip, TURN_TIMEOUT_S))
                _make_reports(trip, may_fail=drive is not None)
                if drive:
                    copies[trip] = copy_trip(trip, drive)
                else:
                    yield Handed(trip)
        for trip, copy in copies.items():
            with _noting(faults, trip):
                yield _finish_moving(trip, copy, config)
    if faults:
        raise HaulwatchError("\n".join(faults), 1)


@contextmanager
def _noting(faults: list[str], trip: Path) -> Iterator[None]:
    try:
        yield
    except HaulwatchError as error:
        faults.append(f"{error}\nNothing was deleted: the trip is still in {trip}.")


def _make_reports(trip: Path, may_fail: bool) -> None:
    """A trip with a fault is copied too, since what is left of it is wanted ashore."""
    try:
        with read_log(trip) as log:
            write_last_summary(log, trip)
        write_reports(trip)
    except HaulwatchError as error:
        if not may_fail:
            raise
        say(f"Its reports cannot be made: {error}")


def _finish_moving(trip: Path, copy: Path, config: Config) -> Handed:
    left = copy_footage(trip, copy, idle_reels(trip, config.haul_pause_s))
    try:
        delete_if_safe(trip, copy, is_whole=not left)
    except HaulwatchError as error:
        advice = "It was copied as it is. Once that copy is safe ashore, delete the one aboard yourself."
        raise HaulwatchError(f"{error}\n{advice}", 1) from error
    return Handed(trip, copy, len(left), sum((trip / reel).stat().st_size for reel in left))
