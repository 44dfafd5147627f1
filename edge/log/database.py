"""Opening log.sqlite, and its format's version."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from edge.errors import HaulwatchError

LOG_FILE = "log.sqlite"
FORMAT_VERSION = 1
BUSY_TIMEOUT_S = 10.0


@contextmanager
def connect(trip: Path, write: bool) -> Iterator[sqlite3.Connection]:
    """Nothing is in a transaction unless it begins one. SQLite's errors in the block become HaulwatchError."""
    path = trip / LOG_FILE
    if write:
        trip.mkdir(parents=True, exist_ok=True)
    elif not path.is_file():
        raise HaulwatchError(f"{trip}: not a trip, as it has no {LOG_FILE}")
    try:
        with closing(sqlite3.connect(path, timeout=BUSY_TIMEOUT_S, isolation_level=None)) as connection:
            connection.row_factory = sqlite3.Row
            if write and not connection.execute("SELECT 1 FROM sqlite_master").fetchone():
                schema = Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")
                connection.execute("PRAGMA journal_mode = WAL")
                connection.executescript(f"BEGIN IMMEDIATE; {schema} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;")
            version = connection.execute("PRAGMA user_version").fetchone()[0]
            if version != FORMAT_VERSION:
                raise HaulwatchError(f"{path}: has format {version}, and this release reads format {FORMAT_VERSION}")
            connection.execute("PRAGMA synchronous = FULL")
            connection.execute("PRAGMA foreign_keys = ON")
            yield connection
    except sqlite3.Error as error:
        hint = "; another haulwatch is writing to this trip" if "locked" in str(error) else ""
        raise HaulwatchError(f"{path}: {error}{hint}", exit_status=1) from error
