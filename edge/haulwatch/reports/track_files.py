"""Each replayed video's fish as a VIAME CSV file, with the hierarchy that DIVE reads beside them."""

import csv
import io
import json
import sqlite3
from pathlib import Path

from haulwatch.formats.sheets import as_text
from haulwatch.review.catch import Catch
from haulwatch.review.passages import Passage, passages_by_video

HEADER = "# 1: track id,2: time,3: frame,4-7: box,8: confidence,9: length,10+: label and score"


def write_track_files(connection: sqlite3.Connection, catch: Catch, trip: Path) -> None:
    folder = trip / "tracks"
    for (stem,) in connection.execute("SELECT stem FROM videos EXCEPT SELECT stem FROM current_videos").fetchall():
        (folder / f"{stem}.csv").unlink(missing_ok=True)
    for video, passages in passages_by_video(connection, catch):
        folder.mkdir(exist_ok=True)
        opening = f"{HEADER}\n# metadata,fps: {video['fps']:.6g}\n"
        (folder / f"{video['stem']}.csv").write_text(opening + "".join(map(_rows, passages)), encoding="utf-8")
    namings = [
        (s.name, group.name) for each in catch.taxonomies.values() for group in each.groups for s in group.species
    ]
    namings += [(each.naming.species, each.naming.group or "") for each in catch.records if each.naming.species]
    hierarchy = {as_text(species): as_text(group) for species, group in namings if species != group}
    (trip / "dive-config.json").write_text(json.dumps({"typeHierarchy": hierarchy}, indent=2) + "\n", encoding="utf-8")


def _rows(passage: Passage) -> str:
    record, ending = passage.record, io.StringIO()
    attributes = {"level": record.naming.level, "best_species": record.best_species, "outcome": record.outcome}
    score = 1 if record.is_named_by_reviewer else record.confidence
    cells = [
        -1,
        as_text(record.naming.label),
        score,
        *(f"(trk-atr) {name} {value}" for name, value in attributes.items()),
    ]
    csv.writer(ending, lineterminator="\n").writerow(cells)
    # One formatting of the whole track is several times faster than a row at a time.
    row = f"{record.id},%.3f,%d,%.1f,%.1f,%.1f,%.1f,%.3f," + ending.getvalue().replace("%", "%%")
    return (row * len(passage.rows)) % tuple(passage.rows[:, [1, 0, 2, 3, 4, 5, 6]].ravel().tolist())
