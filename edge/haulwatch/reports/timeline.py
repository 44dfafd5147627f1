"""One clock for the whole trip, with what each camera watched and missed on it."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from haulwatch.formats.times import unix_s_of
from haulwatch.review.record import Record


class Timeline:
    """UTC where anything is dated, and what is not is then left off. Otherwise the files are laid end to end."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._videos = connection.execute("SELECT * FROM current_videos ORDER BY id").fetchall()
        live = connection.execute("SELECT 1 FROM events WHERE utc IS NOT NULL LIMIT 1").fetchone()
        self._dated = bool(live) or any(video["start_s"] is not None for video in self._videos)
        self._starts_s, elapsed_s = {}, 0.0
        for video in self._videos:
            self._starts_s[video["id"]] = video["start_s"] if self._dated else elapsed_s
            elapsed_s += video["seconds"]

    def moment(self, utc: str | None, video: int | None, time_s: float | None) -> float | None:
        if self._dated:
            return round(unix_s_of(utc), 1) if utc else None
        return None if time_s is None else round(self._starts_s.get(video, 0) + time_s, 1)

    def lanes(self, fish: Sequence[Record]) -> dict[str, Any]:
        """A live camera has no `watched` spans: it was watching wherever it has no gap."""
        cameras: dict[str, dict[str, list]] = defaultdict(lambda: {"watched": [], "gaps": []})
        for video in self._videos:
            if (start_s := self._starts_s[video["id"]]) is not None:
                cameras[video["camera"]]["watched"].append([start_s, start_s + video["seconds"]])
        query = "SELECT shown.*, video FROM current_gaps AS shown LEFT JOIN gaps USING (id)"
        for gap in self._connection.execute(query):
            start_s, end_s = (self.moment(gap[f"{end}_utc"], gap["video"], gap[f"{end}_s"]) for end in ("start", "end"))
            if start_s is not None:
                # A live gap with no end is still open. A file's is only of unknown length.
                cameras[gap["camera"]]["gaps"].append(
                    [start_s, end_s if gap["start_boot_id"] else end_s or start_s, gap["cause"]]
                )
        for camera in {record.camera for record in fish if record.boot_id and record.camera}:
            cameras.setdefault(camera, {"watched": [], "gaps": []})
        return {"dated": self._dated, "cameras": cameras}
