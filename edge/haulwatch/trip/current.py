"""The corrected catch and the gaps as tables, for people who query the log, the disk budget and a season's totals."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from haulwatch.trip.catch import Catch, CatchReader
from haulwatch.trip.columns import columns_of, encoded
from haulwatch.trip.fish import Fish
from haulwatch.trip.gaps import Gap, read_gaps
from haulwatch.trip.log import Log
from haulwatch.trip.records import GapEnd, GapStart, Video

FISH, GAPS = "current_fish", "current_gaps"
CURRENT_TABLES: dict[str, type] = {FISH: Fish, GAPS: Gap}


@dataclass(frozen=True)
class News:
    """`catch` is the whole catch, or its new and changed fish. `gaps` is all of them, or None if none has changed."""

    catch: Catch
    is_whole: bool
    gaps: list[Gap] | None


class Follower:
    """Says what has changed in a log since it was last asked. After a rollback or an error, make a new one."""

    def __init__(self, log: Log) -> None:
        self._log, self._link = log, 0
        self._reader: CatchReader | None = None

    def news(self) -> News | None:
        after, self._link = self._link, self._log.head.link
        if self._reader and after == self._link:
            return None
        if self._reader and (catch := self._reader.read_new()):
            has_gaps = any(map(self._log.between(after, self._link).last_id, (GapStart, GapEnd, Video)))
            return News(catch, False, read_gaps(self._log, self._reader.clock) if has_gaps else None)
        self._reader = CatchReader(self._log)
        return News(self._reader.read_all(), True, read_gaps(self._log, self._reader.clock))


def write_current(log: Log, news: News) -> None:
    """Inside the transaction that brought the news. Only the rows that differ are written."""
    log.sql.executemany(f"DELETE FROM {FISH} WHERE id = ?", [(_stored_id(name),) for name in news.catch.outdated])
    for table, rows, is_whole in ((FISH, news.catch.fish, news.is_whole), (GAPS, news.gaps, True)):
        if rows is not None:
            stale, missing = _differences(log, table, rows) if is_whole else ([], list(map(_as_stored, rows)))
            log.sql.executemany(f"DELETE FROM {table} WHERE rowid = ?", [(number,) for number in stale])
            marks = ", ".join("?" * len(columns_of(CURRENT_TABLES[table])))
            log.sql.executemany(f"INSERT INTO {table} VALUES ({marks})", missing)


def altered_tables(log: Log) -> list[str]:
    """Those that do not say what the records do."""
    reader = CatchReader(log)
    wanted: dict[str, Iterable[object]] = {FISH: reader.read_all().fish, GAPS: read_gaps(log, reader.clock)}
    return [table for table, rows in wanted.items() if any(_differences(log, table, rows))]


def _differences(log: Log, table: str, rows: Iterable[object]) -> tuple[list[int], list[tuple[Any, ...]]]:
    """The row ids that should go, and the rows that should come."""
    wanted, stale = Counter(map(_as_stored, rows)), []
    for number, *values in log.sql.execute(f"SELECT rowid, * FROM {table}"):
        if wanted[row := tuple(values)]:
            wanted[row] -= 1
        else:
            stale.append(number)
    return stale, list(wanted.elements())


def _as_stored(row: object) -> tuple[Any, ...]:
    name, *others = encoded(row).values()
    return _stored_id(name), *others


def _stored_id(name: Any) -> Any:
    """That of a fish that the model counted is a number, as in the table `fish`."""
    return int(name) if str(name).isdigit() else name
