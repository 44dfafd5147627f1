"""Each replayed video's fish as a VIAME CSV file."""

import csv
import json
import sqlite3
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from edge.storage import replacing

HEADER = "# 1: track id,2: time,3: frame,4-7: box,8: confidence,9: length,10+: label and score"


def track_file(trip: Path, stem: str) -> Path:
    return trip / "tracks" / f"{stem}.csv"


def every_frame(boxes: str) -> np.ndarray:
    """A fish's stored boxes, with the frames between them filled in: frame, time, box and score."""
    seen = np.array(json.loads(boxes))
    frames = np.arange(seen[0, 0], seen[-1, 0] + 1)
    return np.column_stack([np.interp(frames, seen[:, 0], column) for column in seen.T])


def write_track_file(connection: sqlite3.Connection, trip: Path, video: sqlite3.Row) -> None:
    with (
        replacing(track_file(trip, video["stem"])) as scratch,
        scratch.open("w", newline="", encoding="utf-8") as file,
    ):
        file.write(f"{HEADER}\n# metadata,fps: {video['fps']:.6g}\n")
        writer = csv.writer(file, lineterminator="\n")
        for fish in connection.execute("SELECT * FROM fish WHERE video = ? AND catch ORDER BY id", (video["id"],)):
            writer.writerows(_rows(fish))


def write_missing_track_files(connection: sqlite3.Connection, trip: Path) -> None:
    for video in connection.execute("SELECT * FROM current_videos").fetchall():
        if not track_file(trip, video["stem"]).exists():
            write_track_file(connection, trip, video)


def _rows(fish: sqlite3.Row) -> Iterator[list[object]]:
    attributes = [f"(trk-atr) {name} {fish[name]}" for name in ("level", "best_species", "outcome")]
    for frame, time_s, *box, score in every_frame(fish["boxes"]).tolist():
        position = [fish["id"], f"{time_s:.3f}", int(frame), *(round(side, 1) for side in box)]
        yield [*position, round(score, 3), -1, fish["label"], fish["confidence"], *attributes]
