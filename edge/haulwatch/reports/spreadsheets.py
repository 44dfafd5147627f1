"""The trip's CSV files, and the rows that they share with trip.json."""

import csv
import io
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

from haulwatch.formats.sheets import as_text
from haulwatch.formats.terms import Outcome
from haulwatch.formats.times import text_of
from haulwatch.species.decision import UNKNOWN
from haulwatch.system.disk import replacing
from haulwatch.trip.catch import Catch
from haulwatch.trip.fish import Fish, Haul, Total, listed_fields, totals
from haulwatch.trip.folder import GAPS_FILE
from haulwatch.trip.gaps import Gap
from haulwatch.trip.log import Log
from haulwatch.trip.records import Revision

# Excel takes a file with no byte order mark to be in the local code page.
ENCODING = "utf-8-sig"
Row = dict[str, Any]
_listed_fields = cache(listed_fields)


def row_of(record: Any) -> Row:
    """Of a fish, a haul or a gap."""
    values = ((name, getattr(record, name)) for name in _listed_fields(record.__class__))
    return {name: text_of(value) if isinstance(value, datetime) else value for name, value in values}


def total_row(total: Total) -> Row:
    names = {name: getattr(total.naming, name) for name in ("level", "label", "group", "species")}
    counts = {"outcome_unknown" if each == Outcome.UNKNOWN else str(each): total.outcomes[each] for each in Outcome}
    return names | {"count": total.count} | counts


def code_cells(codes: dict[str, str]) -> Row:
    return {f"code_{name}": code for name, code in codes.items()}


def code_columns(catch: Catch) -> list[str]:
    taxa = (t for each in catch.taxonomies.values() for group in each.groups for t in (group, *group.species))
    codes = [*(taxon.codes for taxon in taxa), *(fish.codes for fish in catch.with_removed if fish.review)]
    return list(dict.fromkeys(column for each in codes for column in code_cells(each)))


def as_csv(columns: Sequence[str], rows: Iterable[Row], header: bool = True) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([columns] * header + [[as_text(row.get(name)) for name in columns] for row in rows])
    return text.getvalue()


def _write(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(as_csv(columns, rows).encode(ENCODING))


def write_hauls(catch: Catch, hauls: Sequence[tuple[Haul, list[Fish]]], trip: Path) -> None:
    columns = [*listed_fields(Haul), *total_row(Total(UNKNOWN, Counter())), *code_columns(catch), "watched"]
    rows = (
        row_of(haul) | {"watched": haul.watched} | total_row(total) | code_cells(total.naming.codes)
        for haul, fish in hauls
        for total in totals(fish)
    )
    _write(trip / "hauls.csv", columns, rows)


def write_gaps(gaps: Iterable[Gap], trip: Path) -> None:
    _write(trip / GAPS_FILE, listed_fields(Gap), map(row_of, gaps))


def write_history(log: Log, trip: Path) -> None:
    columns = ["revision", "utc", "reviewer", "action", "fish", "label", "outcome", "note", "details"]
    rows = (
        vars(each)
        | {"revision": each.id, "label": each.naming and each.naming.label}
        | {"details": json.dumps(each.details) if each.details else None}
        for each in log.find(Revision)
    )
    _write(trip / "review-history.csv", columns, rows)
