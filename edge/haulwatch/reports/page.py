"""report.html: one file, with its data inside, that needs no server or network."""

import os
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from operator import attrgetter
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from haulwatch.formats.terms import Outcome
from haulwatch.formats.times import text_of
from haulwatch.system.disk import replacing
from haulwatch.trip.catch import Catch
from haulwatch.trip.clock import TripClock
from haulwatch.trip.footage import current_videos, vessel_track
from haulwatch.trip.gaps import Gap
from haulwatch.trip.log import Log
from haulwatch.trip.media import kept_files
from haulwatch.trip.paths import mean_scores
from haulwatch.trip.records import Video

RUNNERS_UP = 5
MAX_TRACK_POINTS = 3000
# The fields that the page's scripts use.
_SHOWN = (
    "id", "model_label", "confidence", "outcome", "haul", "camera", "source", "video", "start_s", "end_s", "utc",
    "latitude", "longitude", "review", "reviewer", "origin", "is_named_by_reviewer", "level", "label", "group", "catch",
    "frames", "doubt", "count_confidence", "outcome_confidence",
)  # fmt: skip


def write_page(
    log: Log, clock: TripClock, outline: dict[str, Any], catch: Catch, gaps: Sequence[Gap], trip: Path
) -> None:
    videos, runners_up, shown, media = (
        current_videos(log),
        _runners_up(log, catch),
        attrgetter(*_SHOWN),
        defaultdict(list),
    )
    for number, kind, path in kept_files(log):
        media[str(number), kind].append(path)
    track = np.reshape([(time_s, *place) for time_s, place in vessel_track(log)], (-1, 3))
    track[:, 2] = np.unwrap(track[:, 2], period=360)
    groups = {group.name: group for taxonomy in catch.taxonomies.values() for group in taxonomy.groups}
    content = outline | {
        "outcomes": list(Outcome),
        "groups": [[name, [each.name for each in group.species]] for name, group in groups.items()],
        "videos": {video.id: os.path.relpath(video.path, trip.resolve()) for video in videos},
        "track": track[:: len(track) // MAX_TRACK_POINTS + 1].round(5).tolist(),
        "timeline": {"dated": clock.is_dated, "cameras": _lanes(clock, videos, catch, gaps)},
        "columns": [*_SHOWN, "at", "stills", "clip", "runners_up"],
        "fish": [
            [
                *shown(fish),
                _on_the_timeline(clock, fish.utc, fish.trip_s),
                sorted(media.get((fish.id, "still"), []), key=fish.still.__ne__ if fish.still else None),
                fish.clip if fish.clip in media.get((fish.id, "clip"), []) else None,
                runners_up.get(fish.id, []),
            ]
            for fish in catch.with_removed
        ],
    }
    environment = jinja2.Environment(loader=jinja2.PackageLoader("haulwatch.reports", "page_files"), autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "default": text_of}
    with replacing(trip / "report.html") as scratch:
        scratch.write_text(environment.get_template("report.html").render(trip=content), encoding="utf-8")


def _on_the_timeline(clock: TripClock, utc: datetime | None, trip_s: float | None) -> float | None:
    """Where anything is dated, the scale is UTC, and what has none is left off."""
    time_s = (utc.timestamp() if utc else None) if clock.is_dated else trip_s
    return None if time_s is None else round(time_s, 1)


def _lanes(clock: TripClock, videos: Sequence[Video], catch: Catch, gaps: Sequence[Gap]) -> dict[str, Any]:
    """A live camera has no `watched` spans: it was watching wherever it has no gap."""
    cameras: dict[str, dict[str, list]] = defaultdict(lambda: {"watched": [], "gaps": []})
    for video in videos:
        if (start_s := video.unix_s if clock.is_dated else clock.at(video.id, 0).seconds) is not None:
            cameras[video.camera]["watched"].append([start_s, start_s + video.seconds])
    for gap in gaps:
        if (start_s := _on_the_timeline(clock, gap.start_utc, gap.start_trip_s)) is not None:
            end_s = None if gap.is_open else _on_the_timeline(clock, gap.end_utc, gap.end_trip_s) or start_s
            cameras[gap.camera]["gaps"].append([start_s, end_s, gap.cause])
    for camera in {fish.camera for fish in catch.fish if fish.boot_id and fish.camera}:
        cameras.setdefault(camera, {"watched": [], "gaps": []})
    return cameras


def _runners_up(log: Log, catch: Catch) -> dict[str, list[tuple[str, float]]]:
    """Each fish's likeliest species, with scores as shares of what was not put down to the detector's mistake."""
    best = {}
    for fish, (setup, groups, species) in mean_scores(log).items():
        taxonomy = catch.taxonomies[setup]
        share = 1 if taxonomy.no_fish is None else max(1 - groups[taxonomy.no_fish], 1e-6)
        ranked = sorted(range(len(species)), key=species.__getitem__, reverse=True)[:RUNNERS_UP]
        best[str(fish)] = [(taxonomy.species_names[n], round(min(species[n] / share, 1), 3)) for n in ranked]
    return best
