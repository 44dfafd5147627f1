"""Opening log.sqlite, and its format's version."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from haulwatch.errors import HaulwatchError

LOG_FILE = "log.sqlite"
FORMAT_VERSION = 1
SCHEMA = Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")
BUSY_TIMEOUT_S = 10.0


def open_connection(trip: Path, write: bool, create: bool = True) -> sqlite3.Connection:
    """Nothing is in a transaction unless it begins one. A commit returns once it is on the disk."""
    path = trip / LOG_FILE
    if write and create:
        trip.mkdir(parents=True, exist_ok=True)
    elif not path.is_file():
        raise HaulwatchError(f"{trip}: not a trip, as it has no {LOG_FILE}")
    # On a read-only drive SQLite cannot make its shared memory file, and needs none if no log of writes is left.
    sealed = not write and os.statvfs(trip).f_flag & os.ST_RDONLY and not path.with_name(f"{LOG_FILE}-wal").exists()
    address = f"{path.absolute().as_uri()}{'?immutable=1' if sealed else ''}"
    with ExitStack() as on_failure:
        connection = on_failure.enter_context(
            closing(sqlite3.connect(address, uri=True, timeout=BUSY_TIMEOUT_S, isolation_level=None))
        )
        connection.row_factory = sqlite3.Row
        if write and not connection.execute("SELECT 1 FROM sqlite_master").fetchall():
            connection.execute("PRAGMA journal_mode = WAL")
            connection.executescript(f"BEGIN IMMEDIATE; {SCHEMA} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;")
        version = connection.execute("PRAGMA user_version").fetchone()[0]
        if version != FORMAT_VERSION:
            raise HaulwatchError(f"{path}: has format {version}, and this release reads format {FORMAT_VERSION}")
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA foreign_keys = ON")
        on_failure.pop_all()
    return connection


@contextmanager
def connect(trip: Path, write: bool, create: bool = True) -> Iterator[sqlite3.Connection]:
    """A reader sees one unchanging state, even while the daemon writes. SQLite's errors become HaulwatchError."""
    try:
        with closing(open_connection(trip, write, create)) as connection:
            if not write:
                connection.execute("BEGIN")
            yield connection
    except sqlite3.Error as error:
        hint = "; another haulwatch is writing to this trip" if "locked" in str(error) else ""
        raise HaulwatchError(f"{trip / LOG_FILE}: {error}{hint}", exit_status=1) from error


@contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[None]:
    """All of the block reaches the disk, or none of it."""
    connection.execute("BEGIN IMMEDIATE")
    try:
        yield
        connection.commit()
    finally:
        connection.rollback()
