"""Each replayed video's fish as a VIAME CSV file, with the hierarchy that DIVE reads beside them."""

import csv
import io
import json
from pathlib import Path

import numpy as np

from haulwatch.formats.sheets import as_text
from haulwatch.trip.catch import Catch
from haulwatch.trip.fish import Fish
from haulwatch.trip.footage import replaced_videos
from haulwatch.trip.log import Log
from haulwatch.trip.paths import fish_by_video
from haulwatch.trip.records import Video
from haulwatch.video.numbering import BY_PICTURE, Numbering

HEADER = "# 1: track id,2: time,3: frame,4-7: box,8: confidence,9: length,10+: label and score"


def write_track_files(log: Log, catch: Catch, trip: Path) -> None:
    folder = trip / "tracks"
    for video in (video for number in replaced_videos(log) for video in log.find(Video, id=number)):
        (folder / f"{video.stem}.csv").unlink(missing_ok=True)
    for video, present in fish_by_video(log, catch):
        folder.mkdir(exist_ok=True)
        # Given a rate that is rounded down, DIVE would show every box a frame late.
        opening = f"{HEADER}\n# metadata,fps: {str(video.fps).removesuffix('.0')}\n"
        numbering = BY_PICTURE if video.is_a_folder else Numbering(video.fps)
        lines = (_lines(each.fish, each.rows(numbering)) for each in present)
        (folder / f"{video.stem}.csv").write_text(opening + "".join(lines), encoding="utf-8")
    namings = [
        (s.name, group.name) for each in catch.taxonomies.values() for group in each.groups for s in group.species
    ]
    namings += [(each.species, each.group or "") for each in catch.with_removed if each.species]
    hierarchy = {as_text(species): as_text(group) for species, group in namings if species != group}
    (trip / "dive-config.json").write_text(json.dumps({"typeHierarchy": hierarchy}, indent=2) + "\n", encoding="utf-8")


def _lines(fish: Fish, rows: np.ndarray) -> str:
    ending = io.StringIO()
    attributes = {"level": fish.level, "best_species": fish.best_species, "outcome": fish.outcome}
    score = 1 if fish.is_named_by_reviewer else fish.confidence
    cells = [
        fish.length_cm or -1,
        as_text(fish.label),
        score,
        *(f"(trk-atr) {name} {value}" for name, value in attributes.items() if value),
    ]
    csv.writer(ending, lineterminator="\n").writerow(cells)
    # One formatting of the whole track is several times faster than a row at a time.
    row = f"{fish.id},%.3f,%d,%.1f,%.1f,%.1f,%.1f,%.3f," + ending.getvalue().replace("%", "%%")
    return (row * len(rows)) % tuple(rows[:, [1, 0, 2, 3, 4, 5, 6]].ravel().tolist())
