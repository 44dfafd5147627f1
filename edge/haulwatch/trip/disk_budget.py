"""Keeping room for the log: the oldest clips go first, then the oldest stills."""

import shutil
import sqlite3
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from haulwatch.formats.config import StorageSettings
from haulwatch.position.clock import Moment
from haulwatch.trip.chain import append
from haulwatch.trip.database import transaction

FILES_AT_ONCE = 200
# Given up when something else fills the disk, so that the log can still record what is deleted to make room.
RESERVE_FILE, RESERVE_BYTES = ".reserve", 4_000_000


class DiskBudget:
    """`media_bytes` is the size of the stills and clips that are kept. Add to it as more are stored."""

    def __init__(self, connection: sqlite3.Connection, trip: Path, settings: StorageSettings) -> None:
        self._connection = connection
        self._trip = trip
        self._settings = settings
        kept = "SELECT total(bytes) FROM files WHERE id NOT IN (SELECT file FROM deletions)"
        self.media_bytes = int(connection.execute(kept).fetchone()[0])
        # A deletion is recorded before it is done, and the power may have failed in between.
        last = "SELECT path FROM deletions JOIN files ON files.id = file ORDER BY deletions.id DESC LIMIT ?"
        for (path,) in connection.execute(last, (FILES_AT_ONCE,)).fetchall():
            (trip / path).unlink(missing_ok=True)

    @property
    def free_bytes(self) -> int:
        return shutil.disk_usage(self._trip).free

    def excess_bytes(self) -> float:
        over_budget = self.media_bytes - 1e9 * self._settings.max_media_gb if self._settings.max_media_gb else -1
        return max(1e9 * self._settings.min_free_gb - self.free_bytes, over_budget)

    def enforce(self, moment: Moment) -> None:
        """Does a bounded amount of work, so call it regularly."""
        excess, doomed = self.excess_bytes(), list[sqlite3.Row]()
        for kind in ("clip", "still") if excess > 0 else ():
            oldest = """SELECT * FROM files WHERE kind = :kind
                AND id > (SELECT coalesce(max(file), 0) FROM deletions WHERE kind = :kind) ORDER BY id LIMIT :most"""
            for file in self._connection.execute(
                oldest, {"kind": kind, "most": FILES_AT_ONCE - len(doomed)}
            ).fetchall():
                if excess > 0:
                    doomed.append(file)
                    excess -= file["bytes"]
        if doomed:
            with transaction(self._connection):
                for file in doomed:
                    append(self._connection, "deletions", file=file["id"], kind=file["kind"], **asdict(moment))
            for file in doomed:
                self.media_bytes -= file["bytes"]
                (self._trip / file["path"]).unlink(missing_ok=True)
        elif not (self._trip / RESERVE_FILE).exists() and self.free_bytes > 2 * RESERVE_BYTES:
            (self._trip / RESERVE_FILE).write_bytes(bytes(RESERVE_BYTES))


def give_up_reserve(trip: Path) -> None:
    with suppress(OSError):
        (trip / RESERVE_FILE).unlink()
