"""Keeping room for the log: the oldest clips go first, then the oldest stills."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from haulwatch.formats.config import StorageSettings
from haulwatch.position.clock import Moment
from haulwatch.trip.columns import decoded
from haulwatch.trip.log import Log
from haulwatch.trip.records import Deletion, StoredFile
from haulwatch.trip.writing import TripWriter

FILES_AT_ONCE = 200
# Given up when something else fills the disk, so that the log can still record what is deleted to make room.
RESERVE_FILE, RESERVE_BYTES = ".reserve", 4_000_000


class DiskBudget:
    """`media_bytes` is the size of the stills and clips that are kept. Add to it as more are stored."""

    def __init__(self, writer: TripWriter, settings: StorageSettings) -> None:
        self._writer, self._trip, self._settings = writer, writer.trip, settings
        with writer.turn() as log:
            kept = "SELECT total(bytes) FROM files WHERE id NOT IN (SELECT file FROM deletions)"
            self.media_bytes = int(log.sql.execute(kept).fetchone()[0])
            # A deletion is recorded before it is done, and the power may have failed in between.
            last = "SELECT path FROM deletions JOIN files ON files.id = file ORDER BY deletions.id DESC LIMIT ?"
            for (path,) in log.sql.execute(last, (FILES_AT_ONCE,)).fetchall():
                (self._trip / path).unlink(missing_ok=True)

    @property
    def free_bytes(self) -> int:
        return shutil.disk_usage(self._trip).free

    def excess_bytes(self) -> float:
        over_budget = self.media_bytes - 1e9 * self._settings.max_media_gb if self._settings.max_media_gb else -1
        return max(1e9 * self._settings.min_free_gb - self.free_bytes, over_budget)

    def enforce(self, moment: Moment) -> None:
        """Does a bounded amount of work, so call it regularly."""
        with self._writer.turn() as log:
            if doomed := self._oldest(log, self.excess_bytes()):
                with self._writer.transaction():
                    record_deletions(log, doomed, moment)
                for file in doomed:
                    self.media_bytes -= file.bytes
                    (self._trip / file.path).unlink(missing_ok=True)
            elif not (self._trip / RESERVE_FILE).exists() and self.free_bytes > 2 * RESERVE_BYTES:
                (self._trip / RESERVE_FILE).write_bytes(bytes(RESERVE_BYTES))

    def _oldest(self, log: Log, excess_bytes: float) -> list[StoredFile]:
        query = """SELECT * FROM files WHERE kind = :kind
            AND id > (SELECT coalesce(max(file), 0) FROM deletions WHERE kind = :kind) ORDER BY id LIMIT :most"""
        doomed: list[StoredFile] = []
        for kind in ("clip", "still") if excess_bytes > 0 else ():
            for row in log.sql.execute(query, {"kind": kind, "most": FILES_AT_ONCE - len(doomed)}).fetchall():
                if excess_bytes > 0:
                    doomed.append(decoded(StoredFile, row))
                    excess_bytes -= doomed[-1].bytes
        return doomed


def record_deletions(log: Log, files: Sequence[StoredFile], moment: Moment) -> None:
    for file in files:
        log.add(Deletion(file=file.id, kind=file.kind, **vars(moment)))


def give_up_reserve(trip: Path) -> None:
    with suppress(OSError):
        (trip / RESERVE_FILE).unlink()
