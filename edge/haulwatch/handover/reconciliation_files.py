"""What `reconcile` leaves in the trip: every line as CSV and JSON, and one page for the skipper."""

import json
from collections import Counter, defaultdict
from dataclasses import asdict, fields
from pathlib import Path

from haulwatch.handover.differences import ALL_FISH, Line
from haulwatch.handover.pages import write_page
from haulwatch.handover.reconciling import Matched, Reconciliation
from haulwatch.reports.spreadsheets import Row, write_sheet
from haulwatch.system.disk import write_whole
from haulwatch.trip.folder import RECONCILIATION, SKIPPERS_SHEET

# So many fit one printed page.
MOST_TOTALS, MOST_HAULS, MOST_LINES_A_HAUL = 10, 10, 2
_OF_A_HAUL = ("haul", "start", "logbook_haul", "logbook_start", "watched")


def write_reconciliation(found: Reconciliation, trip: Path) -> None:
    columns = [*_OF_A_HAUL, *(each.name for each in fields(Line)), "not_catch"]
    rows = ({name: getattr(haul, name) for name in _OF_A_HAUL} | row for haul in found.hauls for row in _rows(haul))
    write_sheet((trip / RECONCILIATION).with_suffix(".csv"), columns, rows)
    write_whole(trip / RECONCILIATION, json.dumps(asdict(found)) + "\n")
    worst = sorted(found.hauls, key=lambda haul: -len(_amiss(haul)))[:MOST_HAULS]
    shown = [(each, _amiss(each)) for each in found.hauls if each in worst]
    totals, others = _totals(found), sum((Counter(each.others) for each in found.hauls), Counter[str]())
    values = vars(found) | {
        "shown": [(haul, lines[:MOST_LINES_A_HAUL], len(lines[MOST_LINES_A_HAUL:])) for haul, lines in shown],
        "totals": totals[:MOST_TOTALS],
        "rarer": len(totals[MOST_TOTALS:]),
        "others": others.most_common(),
    }
    write_page(trip / SKIPPERS_SHEET, "skipper.html", values)


def _rows(haul: Matched) -> list[Row]:
    lines = [vars(each) | {"kept": "yes" if each.kept else "no"} for each in haul.lines]
    return lines + [{"label": label, "not_catch": count} for label, count in haul.others.items()]


def _amiss(haul: Matched) -> list[Line]:
    amiss = (each for each in haul.lines if each.verdict != "agrees")
    return sorted(amiss, key=lambda each: (each.verdict != "differs", -abs(each.logbook - each.camera)))


def _totals(found: Reconciliation) -> list[Row]:
    alike = defaultdict(list)
    for line in (line for haul in found.hauls for line in haul.lines if line.label != ALL_FISH):
        alike[line.label, line.kept, line.unit].append(line)
    rows: list[Row] = [
        vars(own[0]) | {name: sum(getattr(each, name) for each in own) for name in ("logbook", "camera")}
        for own in alike.values()
    ]
    return sorted(rows, key=lambda row: (not row["kept"], -max(row["logbook"], row["camera"])))
