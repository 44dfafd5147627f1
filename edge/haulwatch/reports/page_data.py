"""What the page knows of the trip, besides its fish. Every time is in seconds on the trip's clock."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from haulwatch.formats.terms import Outcome
from haulwatch.reports.fish_rows import COLUMNS, as_json
from haulwatch.trip.audit import Audit
from haulwatch.trip.clock import TripClock
from haulwatch.trip.fish import moved_cameras, unfamiliar_cameras
from haulwatch.trip.footage import current_videos, vessel_track
from haulwatch.trip.log import Log
from haulwatch.trip.names import Names
from haulwatch.trip.privacy import Privacy
from haulwatch.trip.records import Revision
from haulwatch.trip.revisions import Revisions
from haulwatch.trip.watching import Watching

MAX_TRACK_POINTS = 3000
_HISTORY_COLUMNS = (
    "number", "correction", "reviewed_utc", "reviewer", "action", "id", "label", "outcome", "note", "same_as",
    "withdraws", "observations", "hooks", "length_cm", "still", "spine",
)  # fmt: skip


def outline(log: Log, watching: Watching, trip: Path) -> dict[str, Any]:
    clock, catch, gaps = watching.clock, watching.catch, watching.gaps
    track = np.reshape([(time_s, *place) for time_s, place in vessel_track(log)], (-1, 3))
    track[:, 2] = np.unwrap(track[:, 2], period=360)
    privacy = Privacy(log)
    videos = [
        {
            "id": each.id,
            "camera": each.camera,
            "source": each.source,
            "start_s": start_s,
            "end_s": start_s + each.seconds,
        }
        | {"path": None if privacy.areas(each.camera) else os.path.relpath(each.path, trip.resolve())}
        for each in current_videos(log)
        for start_s in [clock.at(each.id, 0).seconds]
    ]
    return {
        "trip": log.trip_id,
        "vessel": log.vessel,
        "is_of_proposals": catch.is_of_proposals,
        "end_s": watching.end_s,
        "dates": _dates(clock),
        "outcomes": list(Outcome),
        "names": list(map(asdict, Names.of(catch).all)),
        "unfamiliar": unfamiliar_cameras(each for each in catch.fish if each.catch),
        "moved": moved_cameras(catch.fish),
        "cameras": [asdict(each) | {"watched": list(watching.watched[each.camera])} for each in watching.cameras],
        "videos": sorted(videos, key=lambda each: each["start_s"]),
        "gaps": [vars(each) | {"is_open": each.is_open} for each in gaps],
        "hauls": [vars(haul) for haul, _ in watching.hauls if haul.haul],
        "track": track[:: len(track) // MAX_TRACK_POINTS + 1, 1:].round(5).tolist(),
        "columns": {"fish": COLUMNS, "history": _HISTORY_COLUMNS},
    }


def _dates(clock: TripClock) -> list[tuple[float, float | None]]:
    """From each of these times on, what to add to get Unix time, if that is known."""
    dates: list[tuple[float, float | None]] = []
    for began_s, source in clock.beginnings:
        unix_s = clock.unix_s_at(zero := clock.at(source, 0))
        offset_s = None if unix_s is None else round(unix_s - zero.seconds, 2)
        if not dates or dates[-1][1] != offset_s:
            dates.append((began_s, offset_s))
    return dates


def history_row(revision: Revision, revisions: Revisions) -> list[Any]:
    said, label = revision.details, revision.naming and revision.naming.label
    return [
        *(revision.id, revision.origin, revision.utc, revision.reviewer, revision.action, revisions.fish_of(revision)),
        *(label, revision.outcome, revision.note, said.get("same_as"), said.get("revision")),
        *(" ".join(map(str, said.get("observations", ()))), said.get("hooks")),
        *(
            said.get("length_cm"),
            said.get("still"),
            " ".join(str(value) for point in said.get("spine", ()) for value in point),
        ),
    ]


def audit_state(revisions: Revisions, clock: TripClock) -> dict[str, Any]:
    """A stretch has our answer only once its draw has been tallied whole."""
    audit = Audit(revisions)
    compared, findings = audit.comparisons(), audit.findings()
    return {
        "findings": findings and asdict(findings),
        "stretches": [
            {name: getattr(each, name) for name in ("camera", "seconds", "first_s", "last_s")}
            | {"start_s": clock.at(each.source, each.start_s).seconds, "is_tallied": place in audit.marks_s}
            | {"compared": asdict(compared[place]) if place in compared else None}
            for place, each in enumerate(audit.stretches)
        ],
    }


def with_lists(content: Mapping[str, Any], **lists: Sequence[str]) -> str:
    """As JSON. The items of `lists` are JSON already."""
    return as_json(content)[:-1] + "".join(f',"{name}":[{",".join(items)}]' for name, items in lists.items()) + "}"
