"""catch.csv and gaps.csv."""

import csv
import sqlite3
from pathlib import Path

from edge.storage import replacing

CATCH_QUERY = """
    SELECT id, camera, source, start_s, end_s, utc, latitude, longitude, level, label, "group", species,
        confidence, outcome, frames, still, best_species, CASE WHEN catch THEN 'yes' ELSE 'no' END AS catch,
        given_track
    FROM current_fish ORDER BY id
"""
GAPS_QUERY = "SELECT camera, source, start_s, end_s, cause FROM current_gaps ORDER BY id"


def as_text(cell: object) -> object:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def write_spreadsheets(connection: sqlite3.Connection, trip: Path) -> None:
    for name, query in (("catch.csv", CATCH_QUERY), ("gaps.csv", GAPS_QUERY)):
        rows = connection.execute(query)
        # Excel takes a file with no byte order mark to be in the local code page.
        with replacing(trip / name) as scratch, scratch.open("w", newline="", encoding="utf-8-sig") as file:
            writer = csv.writer(file)
            writer.writerow(column[0] for column in rows.description)
            writer.writerows(map(as_text, row) for row in rows)
