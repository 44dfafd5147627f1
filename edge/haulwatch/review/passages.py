"""Where each fish of the catch is in each replayed video."""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from haulwatch.counting.paths import every_frame
from haulwatch.review.catch import Catch
from haulwatch.review.record import Record


@dataclass(frozen=True)
class Passage:
    """`rows` is its path in one video, with every frame. `running` is JSON, on the clock of the video it began in."""

    record: Record
    rows: np.ndarray
    running: str
    began_s_earlier: float = 0.0


def passages_by_video(connection: sqlite3.Connection, catch: Catch) -> Iterator[tuple[sqlite3.Row, list[Passage]]]:
    """A fish that crosses from one video to the next is in both."""
    records = {record.id: record for record in catch.records if record.is_catch}
    crossing: dict[int, list[tuple[Passage, list]]] = {}
    for video in connection.execute("SELECT * FROM current_videos ORDER BY id").fetchall():
        present = crossing.get(video["continues"], [])
        for fish in connection.execute(
            "SELECT id, boxes, later_boxes, running FROM fish WHERE video = ?", (video["id"],)
        ):
            if record := records.get(str(fish["id"])):
                parts = [json.loads(fish["boxes"]), *json.loads(fish["later_boxes"] or "[]")]
                present = [*present, (Passage(record, np.empty(0), fish["running"]), parts)]
        yield video, [replace(each, rows=every_frame(np.array(parts[0]))) for each, parts in present if parts[0]]
        crossing[video["id"]] = [
            (replace(each, began_s_earlier=each.began_s_earlier + video["seconds"]), parts[1:])
            for each, parts in present
            if parts[1:]
        ]
