"""catch.csv and gaps.csv."""

import csv
import sqlite3
from pathlib import Path

from edge.storage import replacing

CATCH, GAPS = "catch.csv", "gaps.csv"
_CATCH_QUERY = """
    SELECT id, camera, source, start_s, end_s, utc, latitude, longitude, level, label, "group", species,
        confidence, outcome, frames, still, best_species, CASE WHEN catch THEN 'yes' ELSE 'no' END AS catch,
        haul, clip, utc_trust, boot_id, given_track
    FROM current_fish WHERE id >= ? ORDER BY id
"""


def as_text(cell: object) -> object:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def _write(path: Path, rows: sqlite3.Cursor) -> None:
    # Excel takes a file with no byte order mark to be in the local code page.
    with replacing(path) as scratch, scratch.open("w", newline="", encoding="utf-8-sig") as file:
        writer = csv.writer(file)
        writer.writerow(column[0] for column in rows.description)
        writer.writerows(map(as_text, row) for row in rows)


def write_catch(connection: sqlite3.Connection, trip: Path) -> None:
    _write(trip / CATCH, connection.execute(_CATCH_QUERY, (0,)))


def extend_catch(connection: sqlite3.Connection, trip: Path, first_fish: int) -> None:
    """Add the fish from `first_fish` on to a file that holds all those before."""
    with (trip / CATCH).open("a", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(map(as_text, row) for row in connection.execute(_CATCH_QUERY, (first_fish,)))


def write_gaps(connection: sqlite3.Connection, trip: Path) -> None:
    _write(trip / GAPS, connection.execute("SELECT * FROM current_gaps ORDER BY id"))
