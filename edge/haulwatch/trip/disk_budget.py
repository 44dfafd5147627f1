"""Keeping room for the log, by deleting what is worth least."""

import shutil
import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from haulwatch.formats.config import Config, StorageSettings
from haulwatch.position.clock import Moment
from haulwatch.system.disk import locked
from haulwatch.trip.folder import ENDED
from haulwatch.trip.media import FOOTAGE, reels_in
from haulwatch.trip.records import StoredFile
from haulwatch.trip.shelves import FILES_AT_ONCE, Rank, Shelf, record_deletions, sealed_log
from haulwatch.trip.writing import TripWriter

# Given up when something else fills the disk, so that the log can still record what is deleted to make room.
RESERVE_FILE, RESERVE_BYTES = ".reserve", 4_000_000
# Footage is deleted two of these above `min_free_gb`, and is not written below one, so it never pushes out a picture.
MARGIN_BYTES = 50_000_000


def has_room_for_footage(free_bytes: int, settings: StorageSettings) -> bool:
    return free_bytes > 1e9 * settings.min_free_gb + MARGIN_BYTES


class DiskBudget:
    """`short_of` is "clips" or "stills" from when those have to be deleted, until there is room again."""

    def __init__(self, writer: TripWriter, config: Config) -> None:
        self.short_of: str | None = None
        self._writer, self._trip, self._config = writer, writer.trip, config
        self._shelf = Shelf(self._trip, config.haul_pause_s)
        self._waiting: dict[Path, Shelf] = {}
        with writer.turn() as log:
            kept = "SELECT total(bytes) FROM files WHERE id NOT IN (SELECT file FROM deletions)"
            self.media_bytes = int(log.sql.execute(kept).fetchone()[0])
            self._shelf.finish_deleting(log)

    def count(self, stored_bytes: int) -> None:
        self.media_bytes += stored_bytes

    def enforce(self, moment: Moment) -> None:
        """Does a bounded amount of work, so call it regularly."""
        with self._writer.turn():
            storage, free = self._config.storage, shutil.disk_usage(self._trip).free
            lacking = 1e9 * storage.min_free_gb - free
            over = self.media_bytes - 1e9 * storage.max_media_gb if storage.max_media_gb else -float("inf")
            if max(lacking, over) < -MARGIN_BYTES:
                self.short_of = None
            if self._give_up_footage(lacking + 2 * MARGIN_BYTES, over, moment):
                return
            if self._give_up_pictures(max(lacking, over), moment):
                return
            if not (self._trip / RESERVE_FILE).exists() and free > 2 * RESERVE_BYTES:
                (self._trip / RESERVE_FILE).write_bytes(bytes(RESERVE_BYTES))

    def _give_up_footage(self, lacking: float, over: float, moment: Moment) -> bool:
        """That of earlier trips frees the disk, but is no part of this trip's `max_media_gb`."""
        return (
            self._give_up_waiting(Rank.IDLE_FOOTAGE, lacking, moment)
            or self._give_up(Rank.IDLE_FOOTAGE, max(lacking, over), moment)
            or self._give_up_unlogged(lacking)
            or self._give_up_waiting(Rank.FOOTAGE, lacking, moment)
            or self._give_up(Rank.FOOTAGE, max(lacking, over), moment)
        )

    def _give_up_pictures(self, excess: float, moment: Moment) -> bool:
        if self._give_up(Rank.CLIPS, excess, moment):
            self.short_of = self.short_of or "clips"
            return True
        if excess > 0:
            self.short_of = "stills"
        return self._give_up(Rank.SETTLED_STILLS, excess, moment) or self._give_up(Rank.STILLS, excess, moment)

    def _give_up(self, rank: Rank, excess: float, moment: Moment) -> bool:
        doomed = _enough(self._shelf.oldest(self._writer.log, rank, moment), excess) if excess > 0 else []
        if doomed:
            with self._writer.transaction() as log:
                record_deletions(log, doomed, moment)
        for file in doomed:
            self.media_bytes -= file.bytes
            (self._trip / file.path).unlink(missing_ok=True)
        return bool(doomed)

    def _give_up_waiting(self, rank: Rank, excess: float, moment: Moment) -> bool:
        """From the ended trips. One that is damaged, or is being copied, is left alone."""
        for footage in sorted(self._trip.glob(f"{ENDED}/[!.]*/{FOOTAGE}")) if excess > 0 else ():
            trip = footage.parent
            with suppress(sqlite3.Error, OSError), locked(trip, timeout_s=0), sealed_log(trip) as log:
                if trip not in self._waiting:
                    self._waiting[trip] = Shelf(trip, self._config.haul_pause_s)
                    self._waiting[trip].finish_deleting(log)
                if doomed := _enough(self._waiting[trip].oldest(log, rank, None), excess):
                    log.sql.execute("BEGIN IMMEDIATE")
                    record_deletions(log, doomed, moment)
                    log.sql.commit()
                    self._waiting[trip].finish_deleting(log)
                    return True
        return False

    def _give_up_unlogged(self, excess: float) -> bool:
        """Reels that were set aside with a damaged log have no log in which to record that."""
        folders = [*self._trip.glob("damaged-*"), *self._trip.glob(f"{ENDED}/[!.]*/damaged-*")] if excess > 0 else []
        reels = [*islice((folder / path for folder in folders for path in reels_in(folder)), FILES_AT_ONCE)]
        for reel in reels:
            if excess > 0:
                excess -= reel.stat().st_size
                reel.unlink()
        return bool(reels)


def _enough(files: Iterable[StoredFile], excess: float) -> list[StoredFile]:
    doomed = []
    for file in files:
        if excess > 0:
            doomed.append(file)
            excess -= file.bytes
    return doomed


def give_up_reserve(trip: Path) -> None:
    with suppress(OSError):
        (trip / RESERVE_FILE).unlink()
