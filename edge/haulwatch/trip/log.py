"""An open log: typed records, each a link in a hash chain."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any, TypeVar

from haulwatch.position.clock import Moment
from haulwatch.trip.columns import decoded, encoded
from haulwatch.trip.records import Event, Record, Setup

AnyRecord = TypeVar("AnyRecord", bound=Record)
BUSY_TIMEOUT_S = 10.0
_as_json = json.JSONEncoder(sort_keys=True, default=bytes.hex, check_circular=False).encode


@dataclass(frozen=True)
class Head:
    """The last link. Anyone who holds it can tell later whether anything up to it has changed."""

    link: int = 0
    hash: str = ""


def digest_of(table: str, row: Mapping[str, Any]) -> str:
    filled = {column: value for column, value in row.items() if value is not None}
    return hashlib.sha256(_as_json([table, filled]).encode()).hexdigest()


def next_hash(previous: str, digest: str) -> str:
    return hashlib.sha256(f"{previous}{digest}".encode()).hexdigest()


def connect(address: str) -> sqlite3.Connection:
    """Nothing is in a transaction unless it begins one. An empty address gives a scratch database, for any thread."""
    connection = sqlite3.connect(
        address, uri=True, timeout=BUSY_TIMEOUT_S, isolation_level=None, check_same_thread=bool(address)
    )
    connection.row_factory = sqlite3.Row
    return connection


@dataclass(frozen=True)
class Log:
    """`sql` is for this package alone. A log from `between` reads only the records of those links."""

    sql: sqlite3.Connection
    _last_link: int = 2**62
    _ids: Mapping[str, tuple[int, int]] | None = None

    @property
    def version(self) -> int:
        return self.sql.execute("PRAGMA user_version").fetchone()[0]

    @property
    def head(self) -> Head:
        return self.head_at(self._last_link)

    def head_at(self, link: int) -> Head:
        query = "SELECT link, hash FROM chain WHERE link <= ? ORDER BY link DESC LIMIT 1"
        return Head(*(self.sql.execute(query, (link,)).fetchone() or ()))

    def between(self, after_link: int, last_link: int) -> "Log":
        query = "SELECT kind, min(record), max(record) FROM chain WHERE link > ? AND link <= ? GROUP BY kind"
        ids = {table: (first, last) for table, first, last in self.sql.execute(query, (after_link, last_link))}
        return Log(self.sql, last_link, ids)

    def within(self, kind: type[Record]) -> str:
        """An SQL condition that keeps to those records."""
        if self._ids is None:
            return "TRUE"
        first, last = self._ids.get(kind.table, (1, 0))
        return f"{kind.table}.id BETWEEN {first} AND {last}"

    def find(self, kind: type[AnyRecord], /, **equal: object) -> list[AnyRecord]:
        """Oldest first."""
        return list(self._select(kind, equal, "ORDER BY id"))

    def last(self, kind: type[AnyRecord], /, **equal: object) -> AnyRecord | None:
        return next(self._select(kind, equal, "ORDER BY id DESC LIMIT 1"), None)

    def last_id(self, kind: type[Record]) -> int:
        """0 where there is none."""
        return self.sql.execute(f"SELECT max(id) FROM {kind.table} WHERE {self.within(kind)}").fetchone()[0] or 0

    def _select(self, kind: type[AnyRecord], equal: Mapping[str, object], order: str) -> Iterator[AnyRecord]:
        conditions = " AND ".join([self.within(kind), *(f'"{column}" IS ?' for column in equal)])
        rows = self.sql.execute(f"SELECT * FROM {kind.table} WHERE {conditions} {order}", tuple(equal.values()))
        return (decoded(kind, row) for row in rows.fetchall())

    def add_event(self, kind: str, detail: str, moment: Moment) -> None:
        self.add(Event(kind=kind, detail=detail, **vars(moment)))

    def add(self, record: Record) -> int:
        """Inside the caller's transaction. Returns the record's id."""
        values = encoded(record)
        names, marks = ", ".join(f'"{name}"' for name in values), ", ".join("?" * len(values))
        query = f"INSERT INTO {record.table} ({names}) VALUES ({marks})"
        number = self.sql.execute(query, tuple((values | {"id": None}).values())).lastrowid or 0
        # It is hashed as it reads back, since SQLite turns a whole number in a REAL column into a float.
        digest, head = digest_of(record.table, self.row(record.table, number)), self.head
        link = head.link + 1, record.table, number, digest, next_hash(head.hash, digest)
        self.sql.execute("INSERT INTO chain VALUES (?, ?, ?, ?, ?)", link)
        return number

    def row(self, table: str, number: int) -> dict[str, Any]:
        """As it is stored. Empty where there is none."""
        cursor = self.sql.execute(f"SELECT * FROM {table} WHERE id = ?", (number,))
        return dict(zip((column[0] for column in cursor.description), cursor.fetchone() or (), strict=False))

    def add_setup(self, setup: Setup) -> int:
        """Returns its id, and adds it only if it is new."""
        same = {name: getattr(setup, name) for name in ("bundle_sha256", "config_sha256", "software", "runtime")}
        known = self.last(Setup, **same)
        return known.id if known else self.add(setup)

    @property
    def vessel(self) -> str:
        """Empty where no config has named one."""
        return next((name for setup in self.find(Setup)[::-1] if (name := setup.read_settings()["vessel"])), "")

    @property
    def holds_proposals(self) -> bool:
        return any(setup.read_taxonomy().is_of_proposals for setup in self.find(Setup))

    def is_of_another_vessel(self, name: str) -> bool:
        return bool(self.vessel) and name.casefold().split() != self.vessel.casefold().split()

    @property
    def trip_id(self) -> str:
        """Tells one trip from another, once it has a fish."""
        first = self.sql.execute("SELECT hash FROM chain WHERE kind = 'fish' ORDER BY link LIMIT 1").fetchone()
        return first[0][:12] if first else ""

    @property
    def pulse(self) -> Moment | None:
        """The moment up to which every fish is in the log. There is none after a clean stop."""
        row = self.sql.execute("SELECT boot_id, time_s, utc, utc_trust FROM pulse").fetchone()
        return Moment(*row) if row else None

    def set_pulse(self, settled: Moment | None) -> None:
        """It is overwritten every second, so it is no link in the chain."""
        self.sql.execute("DELETE FROM pulse")
        if settled:
            self.sql.execute("INSERT INTO pulse VALUES (?, ?, ?, ?)", astuple(settled))

    def copy_to(self, path: Path) -> None:
        with closing(connect(path.absolute().as_uri())) as copy:
            self.sql.backup(copy)

    def check_soundness(self, thorough: bool = False) -> None:
        """Raises an error that `is_damage` recognises. Only the thorough check compares indexes with their tables."""
        verdict = self.sql.execute(f"PRAGMA {'integrity' if thorough else 'quick'}_check(1)").fetchone()[0]
        if verdict != "ok":
            raise sqlite3.DatabaseError(" ".join(verdict.split()))


def is_damage(error: Exception) -> bool:
    """sqlite3 raises this very class for a corrupt file, and subclasses of it for a full or failing disk."""
    return type(error) is sqlite3.DatabaseError


def is_disk_fault(error: Exception) -> bool:
    """Such as a full or failing disk, or another writer that keeps its turn. Trying again may work."""
    return isinstance(error, sqlite3.OperationalError | OSError)
