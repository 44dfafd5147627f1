"""trip.json: the trip, its hauls, and the catch of each."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from haulwatch.reports.spreadsheets import Row, row_of, total_row
from haulwatch.system.disk import replacing
from haulwatch.trip.catch import Catch
from haulwatch.trip.fish import Fish, Haul, by_haul, totals, unfamiliar_cameras
from haulwatch.trip.gaps import Gap
from haulwatch.trip.log import Log
from haulwatch.trip.watching import Watching

VERSION = 1


def _without(name: str, row: Row) -> Row:
    return {key: value for key, value in row.items() if key != name}


def trip_outline(log: Log, catch: Catch, gaps: Sequence[Gap], watching: Watching) -> dict[str, Any]:
    """All but the fish themselves."""

    def counted(fish: list[Fish]) -> list[Row]:
        return [total_row(total) | {"codes": total.naming.codes} for total in totals(fish)]

    caught, head = [each for each in catch.fish if each.catch], log.head
    return {
        "format": VERSION,
        "trip": log.trip_id,
        "vessel": log.vessel or None,
        **_without("haul", row_of(Haul.of(None, caught))),
        "log": {"link": head.link, "hash": head.hash, "revision": catch.revision},
        "catch": counted(caught),
        "unfamiliar": unfamiliar_cameras(caught),
        "cameras": list(map(asdict, watching.cameras)),
        "gaps": list(map(row_of, gaps)),
        "hauls": [row_of(haul) | {"watched": haul.watched, "catch": counted(fish)} for haul, fish in watching.hauls],
    }


def write_trip_json(outline: dict[str, Any], catch: Catch, trip: Path) -> None:
    fish = (
        [_without("catch", row_of(each)) | {"codes": each.codes} for each in some] for _, some in by_haul(catch.fish)
    )
    content = outline | {"hauls": [haul | {"fish": rows} for haul, rows in zip(outline["hauls"], fish, strict=True)]}
    with replacing(trip / "trip.json") as scratch:
        scratch.write_text(json.dumps(content, ensure_ascii=False) + "\n", encoding="utf-8")
