"""trip.json: the trip, its hauls, and the catch of each."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from haulwatch.reports.spreadsheets import Row, row_of, total_row
from haulwatch.system.disk import write_whole
from haulwatch.trip.audit import Audit
from haulwatch.trip.fish import Fish, Haul, Weights, moved_cameras, totals, unfamiliar_cameras
from haulwatch.trip.log import Log
from haulwatch.trip.watching import Watching

VERSION = 1
_KINDS = {"catch": True, "not_catch": False}


def _without(name: str, row: Row) -> Row:
    return {key: value for key, value in row.items() if key != name}


def write_trip_json(log: Log, watching: Watching, trip: Path) -> None:
    def listed(fish: list[Fish], is_catch: bool) -> list[Row]:
        return [_without("catch", row_of(each)) | {"codes": each.codes} for each in fish if each.catch == is_catch]

    def counted(fish: list[Fish]) -> dict[str, Any]:
        rows = [
            (total.naming.catch, total_row(total) | vars(total.weights) | {"codes": total.naming.codes})
            for total in totals(fish)
        ]
        kinds = {name: [row for is_catch, row in rows if is_catch == wanted] for name, wanted in _KINDS.items()}
        return kinds | vars(Weights.of([each for each in fish if each.catch]))

    catch, gaps = watching.catch, watching.gaps
    caught, head = [each for each in catch.fish if each.catch], log.head
    findings = Audit(catch.revisions).findings()
    content = {
        "format": VERSION,
        "trip": log.trip_id,
        "vessel": log.vessel or None,
        **_without("haul", row_of(Haul.of(None, caught))),
        "log": {"link": head.link, "hash": head.hash, "revision": catch.revision},
        **counted(catch.fish),
        "unfamiliar": unfamiliar_cameras(caught),
        "moved": moved_cameras(catch.fish),
        "audit": findings and asdict(findings),
        "cameras": list(map(asdict, watching.cameras)),
        "gaps": list(map(row_of, gaps)),
        "hauls": [
            row_of(haul)
            | {"watched": haul.watched, "hooks": haul.hooks}
            | counted(fish)
            | {"fish": listed(fish, is_catch=True), "others": listed(fish, is_catch=False)}
            for haul, fish in watching.hauls
        ],
    }
    write_whole(trip / "trip.json", json.dumps(content, ensure_ascii=False) + "\n")
