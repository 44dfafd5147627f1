"""The review page as report.html: one file, with its data and its code inside, that needs no server or network."""

import json
import re
from base64 import b64encode
from pathlib import Path
from typing import Any

import jinja2

from haulwatch.reports.fish_rows import FishRows, as_json
from haulwatch.reports.page_data import audit_state, history_row
from haulwatch.system.disk import write_whole
from haulwatch.trip.catch import Catch
from haulwatch.trip.clock import TripClock
from haulwatch.trip.log import Log

PAGE_FILES = Path(__file__).with_name("page_files")


def page_text(**inside: str) -> str:
    """With nothing inside, it asks a server for its data and its code."""
    return jinja2.Template((PAGE_FILES / "report.html").read_text(encoding="utf-8")).render(inside)


def write_page(log: Log, clock: TripClock, outline: dict[str, Any], catch: Catch, trip: Path) -> None:
    rows = FishRows(log, clock, catch)
    content = outline | {
        "fish": list(map(rows.row, catch.with_removed)),
        "history": [history_row(each, catch.revisions) for each in catch.revisions.all],
        "audit": audit_state(catch.revisions, clock),
    }
    text = page_text(
        data=_fit_for_a_script(as_json(content)),
        details=_fit_for_a_script(rows.details(catch.with_removed)),
        styles=(PAGE_FILES / "report.css").read_text(encoding="utf-8"),
        modules=json.dumps({"imports": {path.name: _as_address(path) for path in sorted(PAGE_FILES.glob("*.js"))}}),
    )
    write_whole(trip / "report.html", text)


def _fit_for_a_script(content: str) -> str:
    """JSON with no "<", so that nothing in a name can end the script that holds it."""
    return content.replace("<", "\\u003c")


def _as_address(module: Path) -> str:
    """A browser imports no module from a file. One in a data address can import others only by their bare names."""
    return "data:text/javascript;base64," + b64encode(re.sub(rb'(?<=from ")\./', b"", module.read_bytes())).decode()
