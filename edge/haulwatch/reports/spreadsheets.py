"""The trip's CSV files."""

import csv
import sqlite3
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from haulwatch.formats.sheets import as_text
from haulwatch.reports.totals import Haul, Total, hauls, totals
from haulwatch.review.catch import Catch
from haulwatch.review.naming import UNKNOWN, Naming
from haulwatch.review.record import Record
from haulwatch.system.disk import replacing

CATCH, HAULS, GAPS, HISTORY = "catch.csv", "hauls.csv", "gaps.csv", "review-history.csv"
_CATCH_COLUMNS = (
    "id", "camera", "source", "start_s", "end_s", "utc", "latitude", "longitude", "level", "label", "group", "species",
    "confidence", "outcome", "frames", "still", "best_species", "catch", "haul", "clip", "utc_trust", "boot_id",
    "given_track", "model_label", "review", "reviewer", "note",
)  # fmt: skip
_OF_THE_RECORD = [name for name in _CATCH_COLUMNS if hasattr(Record, name)]
_HISTORY = """SELECT id AS revision, utc, reviewer, action, fish, json_extract(naming, '$.label') AS label, outcome,
    note, nullif(details, '{}') AS details FROM revisions ORDER BY id"""
Row = dict[str, Any]


def _names(naming: Naming) -> Row:
    return {"level": naming.level, "label": naming.label, "group": naming.group, "species": naming.species}


def fish_row(record: Record) -> Row:
    return {name: getattr(record, name) for name in _OF_THE_RECORD} | _names(record.naming)


def total_row(total: Total) -> Row:
    counts = {"count": total.count, "aboard": total.aboard, "dropped": total.dropped, "outcome_unknown": total.unknown}
    return _names(total.naming) | counts


def gap_rows(connection: sqlite3.Connection) -> sqlite3.Cursor:
    return connection.execute("SELECT * FROM current_gaps ORDER BY id IS NULL, id, start_utc")


def _codes(naming: Naming) -> Row:
    return {f"code_{name}": code for name, code in naming.codes.items()}


def _catch_rows(catch: Catch) -> Iterable[Row]:
    for record in catch.fish:
        yield (
            fish_row(record)
            | _codes(record.naming)
            | {"catch": "yes" if record.is_catch else "no", "revision": catch.revision}
        )


def _cells(columns: Sequence[str], rows: Iterable[Row]) -> Iterable[Iterable[object]]:
    return (map(as_text, map(row.get, columns)) for row in rows)


def _write(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    # Excel takes a file with no byte order mark to be in the local code page.
    with replacing(path) as scratch, scratch.open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file).writerows([columns, *_cells(columns, rows)])


def _write_query(path: Path, rows: sqlite3.Cursor) -> None:
    _write(path, [column[0] for column in rows.description], map(dict, rows))


def write_catch(catch: Catch, trip: Path) -> None:
    _write(
        trip / CATCH, [*_CATCH_COLUMNS, *(f"code_{name}" for name in catch.code_lists), "revision"], _catch_rows(catch)
    )


def extend_catch(latest: Catch, trip: Path) -> None:
    """Add the latest fish to a file that holds all those before."""
    with (trip / CATCH).open(newline="", encoding="utf-8-sig") as file:
        columns = next(csv.reader(file))
    with (trip / CATCH).open("a", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(_cells(columns, _catch_rows(latest)))


def write_hauls(catch: Catch, trip: Path) -> None:
    columns = [
        "haul",
        *Haul(None, []).span,
        *total_row(Total(UNKNOWN, 0, 0, 0)),
        *(f"code_{n}" for n in catch.code_lists),
    ]
    spans = [({"haul": haul.number} | haul.span, totals(haul.fish)) for haul in hauls(catch.fish)]
    _write(trip / HAULS, columns, (span | total_row(t) | _codes(t.naming) for span, counted in spans for t in counted))


def write_gaps(connection: sqlite3.Connection, trip: Path) -> None:
    _write_query(trip / GAPS, gap_rows(connection))


def write_history(connection: sqlite3.Connection, trip: Path) -> None:
    _write_query(trip / HISTORY, connection.execute(_HISTORY))
