"""Version 1 of the log and its summaries, in which a track and a fish were one record."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from haulwatch.errors import HaulwatchError
from haulwatch.system.disk import is_locked
from haulwatch.trip.columns import columns_of
from haulwatch.trip.log import Log
from haulwatch.trip.records import Count, GapEnd, GapStart, LoggedObservation

UNCHANGED = ("setups", "files", "deletions", "gaps", "gap_ends", "positions", "revisions", "events")
# Hauls are now derived, but the numbers that the daemon gave are part of what was hashed.
HAULS = "CREATE TABLE version_1_hauls (id INTEGER PRIMARY KEY, haul INTEGER)"
DAEMON_LOCK = ".daemon.lock"
# The first 16 digits of the SHA-256 of each view's definition.
VIEWS = {
    "current_videos": "74f439c82fe8e430",
    "current_fish": "87e1a84f439b6972",
    "holes": "aa65bdd74c870db6",
    "current_gaps": "37c86fa4589052b2",
}


def require_no_daemon(trip: Path) -> None:
    """One that still writes this version would lose every fish after a migration."""
    if (trip / DAEMON_LOCK).exists() and is_locked(trip / DAEMON_LOCK):
        raise HaulwatchError(f"{trip}: the daemon of release 0.1.0 is running on it, so restart the service first", 1)


def move(log: Log) -> None:
    """Each fish becomes an observation and a count, both of its id."""

    def old_columns(table: str) -> list[str]:
        return [column["name"] for column in log.sql.execute(f"PRAGMA table_info(old_{table})")]

    def copy(source: str, target: str, columns: Iterable[str], **others: str) -> None:
        pairs = {name: name for name in columns if name not in others.values() or name == "id"} | others
        into, taken = (", ".join(f'"{name}"' for name in side) for side in (pairs, pairs.values()))
        log.sql.execute(f"INSERT INTO {target} ({into}) SELECT {taken} FROM old_{source}")

    def of_a_fish(kind: type) -> list[str]:
        return [column.name for column in columns_of(kind) if column.name in old_columns("fish")]

    for table in UNCHANGED:
        copy(table, table, old_columns(table))
    copy("pulse", "pulse", set(old_columns("pulse")) - {"id"})
    copy("videos", "videos", old_columns("videos"), unix_s="start_s")
    copy("fish", "observations", of_a_fish(LoggedObservation))
    copy("fish", "fish", of_a_fish(Count), observation="id")
    log.sql.execute(HAULS)
    copy("fish", "version_1_hauls", ["id", "haul"])


def put_back(log: Log, table: str, row: dict[str, Any]) -> dict[str, Any]:
    if table == "videos":
        return row | {"start_s": row["unix_s"], "unix_s": None}
    if table == "fish":
        observation = log.row("observations", row["observation"])
        return log.row("version_1_hauls", row["id"]) | row | observation | {"observation": None}
    return row


def is_own_view(name: str, definition: str) -> bool:
    return VIEWS.get(name) == hashlib.sha256(definition.encode()).hexdigest()[:16]


def summarised(log: Log, after_link: int, last_link: int) -> dict[str, Any]:
    """What its summaries held: every fish and gap as it was logged, whatever was said of it later."""
    stretch, so_far = log.between(after_link, last_link), log.between(0, last_link)
    catch = log.sql.execute(f"""SELECT label, sum(outcome = 'aboard'), sum(outcome = 'dropped'),
        sum(outcome = 'unknown') FROM fish WHERE {stretch.within(Count)} AND catch
        GROUP BY label ORDER BY count(*) DESC, label""")
    ended = log.sql.execute(f"""SELECT cause, count(*), round(total(seconds)) FROM gap_ends JOIN gaps ON gaps.id = gap
        WHERE {stretch.within(GapEnd)} GROUP BY cause""")
    still_open = log.sql.execute(f"""SELECT cause, count(*) FROM gaps WHERE boot_id IS NOT NULL
        AND {so_far.within(GapStart)} AND id NOT IN (SELECT gap FROM gap_ends WHERE {so_far.within(GapEnd)})
        GROUP BY cause""")
    return {
        "gaps": {cause: [number, int(seconds)] for cause, number, seconds in ended},
        "open_gaps": dict(still_open.fetchall()),
        "catch": {label: counts for label, *counts in catch},
    }
