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
from haulwatch.species.naming import UNKNOWN
from haulwatch.system.disk import write_whole
from haulwatch.trip.catch import Catch
from haulwatch.trip.fish import Fish, Haul, Total, Weights, listed_fields, totals
from haulwatch.trip.folder import GAPS_FILE
from haulwatch.trip.gaps import Gap
from haulwatch.trip.records import Revision
from haulwatch.trip.revisions import Revisions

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


def write_sheet(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    write_whole(path, as_csv(columns, rows).encode(ENCODING))


def write_hauls(catch: Catch, hauls: Sequence[tuple[Haul, list[Fish]]], trip: Path) -> None:
    """What is no catch has a column of its own, so that `count` adds up to the catch."""

    def cells(total: Total) -> Row:
        counted = total if total.naming.catch else Total(total.naming, Counter())
        return (
            total_row(counted)
            | vars(counted.weights)
            | code_cells(total.naming.codes)
            | {"not_catch": total.count - counted.count}
        )

    nothing = cells(Total(UNKNOWN, Counter())) | {"level": None, "label": None}
    columns = [*listed_fields(Haul), *total_row(Total(UNKNOWN, Counter())), *code_columns(catch)]
    rows = (
        row_of(haul) | {"watched": haul.watched, "hooks": haul.hooks} | each
        for haul, fish in hauls
        for each in list(map(cells, totals(fish))) or [nothing]
    )
    write_sheet(trip / "hauls.csv", [*columns, "watched", "hooks", "not_catch", *vars(Weights())], rows)


def write_gaps(gaps: Iterable[Gap], trip: Path) -> None:
    write_sheet(trip / GAPS_FILE, listed_fields(Gap), map(row_of, gaps))


def _history_row(revision: Revision, revisions: Revisions) -> Row:
    """An audit's draw holds our answers, and a list of names is long, so their details stay in the log."""
    told = {name: getattr(revision, name) for name in ("utc", "reviewer", "action", "outcome", "note", "against")}
    details = {} if revision.action in ("audit", "names") else revision.details
    return told | {
        "revision": revision.id,
        "fish": revisions.fish_of(revision),
        "label": revision.naming and revision.naming.label,
        "details": json.dumps(details) if details else None,
        "withdrawn": "" if revisions.stands(revision) else "yes",
        "correction": revision.origin,
    }


def write_history(revisions: Revisions, trip: Path) -> None:
    columns = ["revision", "utc", "reviewer", "action", "fish", "label", "outcome", "note", "details"]
    rows = (_history_row(each, revisions) for each in revisions.all)
    write_sheet(trip / "review-history.csv", [*columns, "correction", "against", "withdrawn"], rows)
