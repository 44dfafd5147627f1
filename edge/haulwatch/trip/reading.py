"""Opening a trip to read it. That changes no record, and needs no permission to write."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from haulwatch.errors import HaulwatchError
from haulwatch.system.disk import is_there
from haulwatch.trip.folder import LOG_FILE, NEXT_LOG, Traces
from haulwatch.trip.log import Log, connect
from haulwatch.trip.schema import VERSION, migrate, require_known


@contextmanager
def log_errors(trip: Path) -> Iterator[None]:
    """SQLite's errors become the user's."""
    try:
        yield
    except sqlite3.Error as error:
        hint = "; another program is writing to this trip" if "locked" in str(error) else ""
        raise HaulwatchError(f"{trip / LOG_FILE}: {error}{hint}", exit_status=1) from error


def require_log(trip: Path) -> None:
    if not is_there(trip / LOG_FILE):
        raise HaulwatchError(f"{trip}: not a trip, as it has no {LOG_FILE}")


def require_content(trip: Path) -> None:
    """SQLite would take an emptied file for a new database, and delete what is left beside it."""
    if not (trip / LOG_FILE).stat().st_size:
        raise sqlite3.DatabaseError("the file is empty")


def behind_its_folder(traces: Traces, log: Log | None) -> HaulwatchError | None:
    """Where there is more in the folder than in the log, which is what losing the end of a log looks like."""
    if not (names := traces.beyond(log)):
        return None
    return HaulwatchError(
        f"{traces.trip}: the log lacks what this folder shows: {traces.describe(names, log)}.\n"
        f"If the trip was copied, copy it again with {LOG_FILE} and {LOG_FILE}-wal. "
        "If you added a missed fish, leave its id blank. To go on without them, move those files out of the folder.",
        exit_status=1,
    )


@contextmanager
def read_as_stored(trip: Path) -> Iterator[Log]:
    """One unchanging state of the log, even while the daemon writes, in whatever version it has."""
    if (trip / NEXT_LOG).exists():
        raise HaulwatchError(f"{trip}: its trip is being ended. If that was interrupted, run `haulwatch trip end`", 1)
    require_log(trip)
    with log_errors(trip), ExitStack() as stack:
        require_content(trip)
        log = Log(stack.enter_context(closing(connect(_address(trip, stack)))))
        log.sql.execute("PRAGMA query_only = ON")
        log.sql.execute("BEGIN")
        require_known(log, trip / LOG_FILE)
        yield log


def _address(trip: Path, stack: ExitStack) -> str:
    """SQLite reads a log of recent writes through a file of its own, which it cannot make in a read-only folder."""
    path, recent, index = (trip.absolute() / f"{LOG_FILE}{suffix}" for suffix in ("", "-wal", "-shm"))
    if os.access(trip, os.W_OK) and os.access(path, os.W_OK):
        return path.as_uri()
    if not recent.exists():
        return f"{path.as_uri()}?immutable=1"
    if index.exists():
        return f"{path.as_uri()}?mode=ro"
    scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    for each in (path, recent):
        shutil.copyfile(each, scratch / each.name)
    return (scratch / LOG_FILE).as_uri()


@contextmanager
def in_this_version(stored: Log) -> Iterator[Log]:
    """An older log is migrated in a scratch copy, which has the same links."""
    if stored.version == VERSION:
        yield stored
        return
    with scratch_log(stored) as log:
        yield log


@contextmanager
def scratch_log(copy_of: Log | None = None) -> Iterator[Log]:
    """A log in this version that is gone when the block ends."""
    with closing(connect("")) as scratch:
        if copy_of:
            copy_of.sql.backup(scratch)
        scratch.execute("BEGIN")
        migrate(Log(scratch), recorded=False)
        yield Log(scratch)


@contextmanager
def read_log(trip: Path) -> Iterator[Log]:
    """Refuses a log that is damaged or behind its folder, since its catch would be short."""
    traces = Traces.of(trip)
    with read_as_stored(trip) as stored:
        if fault := behind_its_folder(traces, stored if stored.version else None):
            raise fault
        stored.check_soundness(thorough=True)
        with in_this_version(stored) as log:
            yield log


@contextmanager
def read_counts(trip: Path) -> Iterator[Log]:
    """For a reader that would take proposals for a catch."""
    with read_log(trip) as log:
        require_counts(log, trip)
        yield log


class ProposalsError(HaulwatchError):
    pass


def require_counts(log: Log, trip: Path) -> None:
    if log.holds_proposals:
        raise ProposalsError(
            f"{trip}: holds proposals, which are not counts. "
            "Name them, train a bundle on the trip, and replay the footage with that bundle"
        )
