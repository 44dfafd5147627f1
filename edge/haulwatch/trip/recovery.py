"""Carrying on after the database is damaged."""

import sqlite3
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

from haulwatch.trip.database import LOG_FILE, open_connection

# A new log numbers its fish from 1, so all that is named by number goes with the old one. The log moves last, so
# a power cut in between leaves it to be found damaged again.
_BELONGINGS = ("stills", "clips", "summaries", "catch.csv", "gaps.csv", f"{LOG_FILE}-shm", f"{LOG_FILE}-wal", LOG_FILE)


def is_damage(error: Exception) -> bool:
    """sqlite3 raises this very class for a corrupt file, and subclasses of it for a full or failing disk."""
    return type(error) is sqlite3.DatabaseError


def check_soundness(trip: Path) -> None:
    """Raises an error that `is_damage` recognises."""
    # SQLite takes an emptied file for a new database, and the old fish's stills would then be overwritten.
    with suppress(FileNotFoundError):
        if (trip / LOG_FILE).stat().st_size == 0 and (trip / "stills").exists():
            raise sqlite3.DatabaseError("the file is empty")
    if not (trip / LOG_FILE).exists() and (trip / "stills").exists():
        raise sqlite3.DatabaseError("the file is missing")
    with closing(open_connection(trip, write=True)) as connection:
        verdict = connection.execute("PRAGMA quick_check(1)").fetchone()[0]
    if verdict != "ok":
        raise sqlite3.DatabaseError(" ".join(verdict.split()))


def set_aside(trip: Path) -> Path:
    """Nothing is deleted: most of a damaged file can be recovered ashore."""
    folder = next(path for path in (trip / f"damaged-{n}" for n in count(1)) if not path.exists())
    folder.mkdir()
    for name in _BELONGINGS:
        with suppress(FileNotFoundError):
            (trip / name).rename(folder / name)
    return folder
