"""Finding the first record that was changed, removed, added or reordered."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from haulwatch.errors import HaulwatchError
from haulwatch.system.disk import sha256_of
from haulwatch.trip.chain import CHAINED_TABLES, Head, digest_of, head_of, next_hash
from haulwatch.trip.database import SCHEMA, connect
from haulwatch.trip.summary import summarise


def verify(trip: Path, summaries: Sequence[Path]) -> Head:
    """Returns the chain's head, or raises HaulwatchError with the first fault."""
    with connect(trip, write=False) as connection:
        faults = (_altered_definitions(connection), _chain_faults(connection, trip), _unlinked_records(connection))
        for fault in (
            fault for kind in (*faults, *(_summary_faults(connection, each) for each in summaries)) for fault in kind
        ):
            raise HaulwatchError(f"{trip}: {fault}", exit_status=1)
        return head_of(connection)


def _altered_definitions(connection: sqlite3.Connection) -> Iterator[str]:
    """A changed view or an added trigger could hide fish from every report and leave each record intact."""
    query = "SELECT name, sql FROM sqlite_master WHERE type IN ('view', 'trigger')"
    with closing(sqlite3.connect(":memory:")) as fresh:
        fresh.executescript(SCHEMA)
        wanted = set(fresh.execute(query))
    for name, _ in sorted(wanted ^ set(map(tuple, connection.execute(query)))):
        yield f"{name} was redefined"


def _chain_faults(connection: sqlite3.Connection, trip: Path) -> Iterator[str]:
    previous = Head()
    for link, table, number, digest, linked_hash in connection.execute("SELECT * FROM chain ORDER BY link"):
        name, record = f"record {number} in {table} (link {link})", None
        if link != previous.link + 1:
            yield f"link {previous.link + 1} was removed, just before {name}"
        if table in CHAINED_TABLES:
            record = connection.execute(f"SELECT * FROM {table} WHERE id = ?", (number,)).fetchone()
        if record is None:
            yield f"{name} was removed"
        elif digest_of(table, record) != digest:
            yield f"{name} was changed"
        elif next_hash(previous.hash, digest) != linked_hash:
            yield f"{name} is out of order: it was moved or rewritten, or what came before it was removed"
        elif table == "files":
            yield from _file_faults(connection, trip, record)
        previous = Head(link, linked_hash)


def _file_faults(connection: sqlite3.Connection, trip: Path, file: sqlite3.Row) -> Iterator[str]:
    name = f"{file['path']}, a {file['kind']} of fish {file['fish']},"
    try:
        if sha256_of(trip / file["path"]) != file["sha256"]:
            yield f"{name} was changed"
    except FileNotFoundError:
        if not _was_deleted(connection, file):
            # The daemon may have deleted it since this check began.
            with connect(trip, write=False) as latest:
                if not _was_deleted(latest, file):
                    yield f"{name} was removed"


def _was_deleted(connection: sqlite3.Connection, file: sqlite3.Row) -> bool:
    return bool(connection.execute("SELECT 1 FROM deletions WHERE file = ?", (file["id"],)).fetchone())


def _unlinked_records(connection: sqlite3.Connection) -> Iterator[str]:
    for table in CHAINED_TABLES:
        query = f"SELECT id FROM {table} WHERE id NOT IN (SELECT record FROM chain WHERE kind = ?)"
        for (number,) in connection.execute(query, (table,)):
            yield f"record {number} in {table} has no link: it was added, or its link was removed"


def _summary_faults(connection: sqlite3.Connection, path: Path) -> Iterator[str]:
    try:
        sent = json.loads(path.read_bytes())
        stretch = str(sent["vessel"]), str(sent["day"]), int(sent["after_link"]), int(sent["last_link"])
    except (ValueError, KeyError, TypeError) as error:
        raise HaulwatchError(f"{path}: not a Haulwatch summary") from error
    found = json.loads(summarise(connection, *stretch))
    if head_of(connection).link < stretch[3]:
        yield f"the log ends at link {head_of(connection).link}, but {path} saw {stretch[3]}: its end was removed"
    elif found["head"] != sent.get("head"):
        yield f"the log up to link {stretch[3]} is not the one that {path} saw: it was rewritten"
    elif differing := [key for key in found if found[key] != sent.get(key)]:
        yield f"{path} disagrees with the log on {', '.join(differing)}"
