"""The log's tables, and the numbered migrations that bring an older log up to them.

A migration moves values and never changes one, so every old link still hashes as it did. To change the format:
raise `VERSION`, and add a module like `version_1` that says how the last release's records are moved and put back.
"""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from haulwatch.errors import HaulwatchError
from haulwatch.position.clock import Moment
from haulwatch.trip import version_1
from haulwatch.trip.columns import definition_of
from haulwatch.trip.current import CURRENT_TABLES
from haulwatch.trip.log import Log
from haulwatch.trip.records import KINDS, Migration

VERSION = 2
_CHAIN = """CREATE TABLE IF NOT EXISTS chain (
    link INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,  -- the record's table
    record INTEGER NOT NULL,
    digest TEXT NOT NULL,  -- of the record
    hash TEXT NOT NULL  -- of the digest and the previous link's hash
)"""


@dataclass(frozen=True)
class Step:
    """From one version to the next. `move` fills the new tables from the old, which have "old_" before their names.

    `put_back` takes a table and a row of the next version, and gives the row that this version hashed.
    """

    move: Callable[[Log], None]
    put_back: Callable[[Log, str, dict[str, Any]], dict[str, Any]]


STEPS = {1: Step(version_1.move, version_1.put_back)}


def require_known(log: Log, name: object) -> None:
    if log.version > VERSION:
        raise HaulwatchError(f"{name}: has format {log.version}, from a later release. This one reads up to {VERSION}")


def create_tables(log: Log) -> None:
    log.sql.execute(_CHAIN)
    log.sql.execute(f"CREATE TABLE pulse {definition_of(Moment, '')}")
    for kind in KINDS:
        log.sql.execute(f"CREATE TABLE {kind.table} {definition_of(kind, 'INTEGER PRIMARY KEY')}")
        for columns in kind.indexed:
            name = "_".join(column.split()[0] for column in columns.split(","))
            log.sql.execute(f"CREATE INDEX {kind.table}_by_{name} ON {kind.table} ({columns})")
    for table, row in CURRENT_TABLES.items():
        log.sql.execute(f"CREATE TABLE {table} {definition_of(row, 'INTEGER')}")
        log.sql.execute(f"CREATE INDEX {table}_by_id ON {table} (id)")


def migrate(log: Log, recorded: bool = True) -> None:
    """Inside one transaction of the caller's, so a kill leaves the log as it was. A blank database becomes a log."""
    if log.version == VERSION:
        return
    if log.version == 0:
        create_tables(log)
    else:
        _move(log, STEPS[log.version])
    log.sql.execute(f"PRAGMA user_version = {VERSION}")
    if recorded:
        log.add(Migration(version=VERSION, software=version("haulwatch")))


def _move(log: Log, step: Step) -> None:
    query = (
        "SELECT type, name FROM sqlite_master WHERE sql IS NOT NULL AND name != 'chain' AND name NOT LIKE 'sqlite_%'"
    )
    found = [(kind, name.replace('"', '""')) for kind, name in log.sql.execute(query)]
    tables = [name for kind, name in found if kind == "table"]
    for kind, name in found:
        if kind != "table":
            log.sql.execute(f'DROP {kind} IF EXISTS "{name}"')
    for name in tables:
        log.sql.execute(f'ALTER TABLE "{name}" RENAME TO "old_{name}"')
    create_tables(log)
    step.move(log)
    for name in tables:
        log.sql.execute(f'DROP TABLE "old_{name}"')
