"""The hash chain that runs through every record."""

import hashlib
import json
import sqlite3
from dataclasses import dataclass

CHAINED_TABLES = (
    "setups",
    "videos",
    "fish",
    "files",
    "deletions",
    "gaps",
    "gap_ends",
    "positions",
    "revisions",
    "events",
)


@dataclass(frozen=True)
class Head:
    """The last link. Anyone who holds it can tell later whether anything up to it has changed."""

    link: int = 0
    hash: str = ""


def digest_of(table: str, record: sqlite3.Row) -> str:
    """Empty columns are left out, so that a later format can add columns and keep old hashes."""
    filled = {column: value for column, value in dict(record).items() if value is not None}
    return hashlib.sha256(json.dumps([table, filled], sort_keys=True, default=bytes.hex).encode()).hexdigest()


def next_hash(previous: str, digest: str) -> str:
    return hashlib.sha256(f"{previous}{digest}".encode()).hexdigest()


def head_of(connection: sqlite3.Connection) -> Head:
    return Head(*(connection.execute("SELECT link, hash FROM chain ORDER BY link DESC LIMIT 1").fetchone() or ()))


def trip_id(connection: sqlite3.Connection) -> str:
    """Tells one trip from another, once it has a fish."""
    first = connection.execute("SELECT hash FROM chain WHERE kind = 'fish' ORDER BY link LIMIT 1").fetchone()
    return first[0][:12] if first else ""


def append(connection: sqlite3.Connection, table: str, **values: object) -> int:
    """Add a record and its link, inside the caller's transaction. Returns the record's id."""
    columns, marks = ", ".join(f'"{column}"' for column in values), ", ".join("?" * len(values))
    number = connection.execute(f"INSERT INTO {table} ({columns}) VALUES ({marks})", tuple(values.values())).lastrowid
    # It is hashed as it reads back, since SQLite turns a whole number in a REAL column into a float.
    record = connection.execute(f"SELECT * FROM {table} WHERE id = ?", (number,)).fetchone()
    digest, head = digest_of(table, record), head_of(connection)
    link = (head.link + 1, table, number, digest, next_hash(head.hash, digest))
    connection.execute("INSERT INTO chain VALUES (?, ?, ?, ?, ?)", link)
    return record["id"]
