"""trip.json: the trip, its hauls, and the catch of each."""

import json
import sqlite3
from pathlib import Path
from typing import Any

from haulwatch.reports.spreadsheets import fish_row, gap_rows, total_row
from haulwatch.reports.totals import Haul, hauls, totals
from haulwatch.review.catch import Catch
from haulwatch.review.record import Record
from haulwatch.system.disk import replacing
from haulwatch.trip.chain import head_of, trip_id

FORMAT_VERSION = 1


def trip_outline(connection: sqlite3.Connection, catch: Catch) -> dict[str, Any]:
    """All but the fish themselves."""

    def counted(fish: list[Record]) -> list[dict[str, Any]]:
        return [total_row(total) | {"codes": total.naming.codes} for total in totals(fish)]

    named = "SELECT json_extract(settings, '$.vessel') AS vessel FROM setups WHERE vessel != '' ORDER BY id DESC"
    caught, head = [each for each in catch.fish if each.is_catch], head_of(connection)
    return {
        "format": FORMAT_VERSION,
        "trip": trip_id(connection),
        "vessel": next((vessel for (vessel,) in connection.execute(named)), None),
        **Haul(None, caught).span,
        "log": {"link": head.link, "hash": head.hash, "revision": catch.revision},
        "catch": counted(caught),
        "gaps": [dict(row) for row in gap_rows(connection)],
        "hauls": [{"haul": haul.number, **haul.span, "catch": counted(haul.fish)} for haul in hauls(caught)],
    }


def write_trip_json(outline: dict[str, Any], catch: Catch, trip: Path) -> None:
    fish = ([fish_row(each) | {"codes": each.naming.codes} for each in haul.fish] for haul in hauls(catch.fish))
    content = outline | {"hauls": [haul | {"fish": rows} for haul, rows in zip(outline["hauls"], fish, strict=True)]}
    with replacing(trip / "trip.json") as scratch:
        scratch.write_text(json.dumps(content, ensure_ascii=False) + "\n", encoding="utf-8")
