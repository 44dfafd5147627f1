"""Noticing an edit to catch.csv that no correction can carry out, however a spreadsheet has respelt the other cells."""

import re
from contextlib import suppress
from datetime import datetime, timezone

from haulwatch.formats.sheets import shows_number
from haulwatch.formats.times import typed_time
from haulwatch.review.rows import NAME_COLUMNS, PAGE_COLUMNS, Row
from haulwatch.trip.fish import Fish, listed_fields

_OF_A_FISH = listed_fields(Fish)
_FREE = {"id", "outcome", "review", "reviewer", "note", "length_cm", *NAME_COLUMNS}
# People change these to suit a new name.
_WITH_THE_NAME = {"level", "catch", "confidence", "best_species"}
_OF_A_MISSED_FISH = {*_FREE, *_WITH_THE_NAME, "camera", "source", "start_s", "utc", "haul"}
_YES, _NO = ("yes", "true", "1"), ("no", "false", "0")


def refuse_other_edits(row: Row, was: Fish | None, is_renamed: bool) -> None:
    """Raises ValueError with a message for the user. A blank cell says nothing."""
    for column, cell in row.items():
        if not cell or column in (*PAGE_COLUMNS, "revision"):
            continue
        if column not in _OF_A_FISH and not column.startswith("code_"):
            where = f"the column {column!r}" if column else "a column with no name"
            raise ValueError(f"the log has no place for {cell!r} in {where}; move it to note, or delete the column")
        follows_the_name = column in _WITH_THE_NAME or column.startswith("code_")
        if was is None:
            if column not in _OF_A_MISSED_FISH and not follows_the_name:
                raise ValueError(f"a missed fish cannot be given its {column}; clear that cell")
        elif not (column in _FREE or (follows_the_name and is_renamed)):
            codes = {f"code_{'_'.join(name.casefold().split())}": code for name, code in was.codes.items()}
            logged = getattr(was, column) if column in _OF_A_FISH else codes.get(column)
            if not _says(cell, logged):
                raise ValueError(
                    f"the {column} of fish {was.id} cannot be edited: the log has {logged or 'none'}, not {cell!r}. "
                    "Put it back, or clear the cell"
                )


def _says(cell: str, logged: object) -> bool:
    if isinstance(logged, bool):
        return cell.casefold() in (_YES if logged else _NO)
    if isinstance(logged, datetime):
        with suppress(ValueError):
            return abs(typed_time(cell, timezone.utc) - logged.timestamp()) < 60
        return {logged.day, logged.minute} <= set(map(int, re.findall(r"[0-9]{1,4}", cell)))
    return shows_number(cell, logged) or cell.casefold() == str(logged).strip().casefold()
