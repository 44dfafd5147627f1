"""report.html: one file, with its data inside, that needs no server or network."""

import json
import os
import sqlite3
from collections import defaultdict
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from haulwatch.reports.timeline import Timeline
from haulwatch.review.catch import Catch
from haulwatch.system.disk import replacing
from haulwatch.trip.positions import vessel_track

RUNNERS_UP = 5
MAX_TRACK_POINTS = 3000
_OF_THE_RECORD = (
    "id", "model_label", "confidence", "outcome", "haul", "camera", "source", "video", "start_s", "end_s", "utc",
    "latitude", "longitude", "review", "reviewer", "origin", "is_named_by_reviewer",
)  # fmt: skip


def write_page(connection: sqlite3.Connection, outline: dict[str, Any], catch: Catch, trip: Path) -> None:
    timeline, media, runners_up = Timeline(connection), _media(connection), _runners_up(connection, catch)
    track = vessel_track(connection)
    videos = connection.execute("SELECT id, path FROM current_videos")
    groups = {group.name: group for taxonomy in catch.taxonomies.values() for group in taxonomy.groups}
    content = outline | {
        "groups": [[name, [each.name for each in group.species]] for name, group in groups.items()],
        "videos": {number: os.path.relpath(path, trip.resolve()) for number, path in videos},
        "track": track[:: len(track) // MAX_TRACK_POINTS + 1].round(5).tolist(),
        "timeline": timeline.lanes(catch.fish),
        "columns": [*_OF_THE_RECORD, "level", "label", "group", "catch", "at", "stills", "clip", "runners_up"],
        "fish": [
            [
                *(getattr(record, name) for name in _OF_THE_RECORD),
                *(record.naming.level, record.naming.label, record.naming.group, record.naming.catch),
                timeline.moment(record.utc, record.video, record.start_s),
                media.get((record.id, "still"), []),
                next(iter(media.get((record.id, "clip"), [])), None),
                runners_up.get(record.id, []),
            ]
            for record in catch.records
        ],
    }
    environment = jinja2.Environment(loader=jinja2.PackageLoader("haulwatch.reports", "page_files"), autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    with replacing(trip / "report.html") as scratch:
        scratch.write_text(environment.get_template("report.html").render(trip=content), encoding="utf-8")


def _media(connection: sqlite3.Connection) -> dict[tuple[str, str], list[str]]:
    media = defaultdict(list)
    query = "SELECT fish, kind, path FROM files WHERE id NOT IN (SELECT file FROM deletions) ORDER BY id"
    for fish, kind, path in connection.execute(query):
        media[str(fish), kind].append(path)
    return media


def _runners_up(connection: sqlite3.Connection, catch: Catch) -> dict[str, list[tuple[str, float]]]:
    """Each fish's likeliest species, with scores as shares of what was not put down to the detector's mistake."""
    best = {}
    for fish, setup, groups, species in connection.execute(
        "SELECT id, setup, group_scores, species_scores FROM current_fish"
    ):
        taxonomy, scores = catch.taxonomies[setup], json.loads(species)
        share = 1 if taxonomy.no_fish is None else max(1 - json.loads(groups)[taxonomy.no_fish], 1e-6)
        ranked = np.argsort(scores)[::-1][:RUNNERS_UP].tolist()
        best[str(fish)] = [(taxonomy.species_names[n], round(min(scores[n] / share, 1), 3)) for n in ranked]
    return best
