"""A trip's stored files by how little they are worth, and giving them up."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from enum import Enum
from pathlib import Path

from haulwatch.position.clock import Moment
from haulwatch.system.disk import locked
from haulwatch.trip.columns import decoded
from haulwatch.trip.folder import LOG_FILE, WRITE_LOCK
from haulwatch.trip.log import Log, connect
from haulwatch.trip.records import Deletion, StoredFile

FILES_AT_ONCE = 200

_OF_NO_HAULING = """EXISTS (SELECT 1 FROM reels WHERE file = files.id
    AND NOT (boot_id IS :boot_id AND end_s + :near_s > :now_s)
    AND NOT EXISTS (SELECT 1 FROM observations AS seen JOIN fish ON fish.observation = seen.id
        WHERE seen.boot_id = reels.boot_id
        AND seen.start_s BETWEEN reels.start_s - :near_s AND reels.end_s + :near_s))"""
_NEEDS_NO_REVIEW = """fish NOT IN (WITH RECURSIVE awaiting(id) AS (
    SELECT id FROM current_fish WHERE catch AND (level != 'species' OR doubt IS NOT NULL) AND NOT is_named_by_reviewer
    UNION SELECT merges.fish FROM merges JOIN awaiting ON same_as = awaiting.id) SELECT id FROM awaiting)"""


class Rank(Enum):
    """A kind of file, and a condition. The least precious come first, and a rank includes those before it."""

    IDLE_FOOTAGE = "footage", _OF_NO_HAULING
    FOOTAGE = "footage", "TRUE"
    CLIPS = "clip", "TRUE"
    SETTLED_STILLS = "still", _NEEDS_NO_REVIEW
    STILLS = "still", "TRUE"


class Shelf:
    """Footage is of hauling if a fish was counted within half of `haul_pause_s` of it, which covers a whole haul."""

    def __init__(self, trip: Path, haul_pause_s: float) -> None:
        self.trip, self._near_s = trip, haul_pause_s / 2
        # For each rank, an id below which it has nothing left. A long trip has deleted a few hundred thousand reels.
        self._from = dict.fromkeys(Rank, 0)

    def oldest(self, log: Log, rank: Rank, now: Moment | None, most: int = FILES_AT_ONCE) -> list[StoredFile]:
        """Of a trip that is still going on `now`, the latest footage may yet turn out to be of hauling."""
        kind, condition = rank.value
        query = f"""SELECT * FROM files WHERE kind = :kind AND id >= :first AND id NOT IN (SELECT file FROM deletions)
            AND {condition} ORDER BY id LIMIT :most"""
        values = {"kind": kind, "first": self._from[rank], "most": most, "near_s": self._near_s}
        values |= {"boot_id": now and now.boot_id, "now_s": now and now.time_s}
        files = [decoded(StoredFile, row) for row in log.sql.execute(query, values).fetchall()]
        if rank == Rank.IDLE_FOOTAGE and files:
            # Cameras' reels are not logged in quite the order in which they turn out to be idle.
            self._from[rank] = files[0].id - FILES_AT_ONCE
        elif condition == "TRUE":
            self._from[rank] = files[0].id if files else log.last_id(StoredFile)
        return files

    def finish_deleting(self, log: Log) -> None:
        """A deletion is recorded before it is done, and the power may have failed in between."""
        last = "SELECT path FROM deletions JOIN files ON files.id = file ORDER BY deletions.id DESC LIMIT ?"
        for (path,) in log.sql.execute(last, (FILES_AT_ONCE,)).fetchall():
            (self.trip / path).unlink(missing_ok=True)


def record_deletions(log: Log, files: Sequence[StoredFile], moment: Moment) -> None:
    for file in files:
        log.add(Deletion(file=file.id, kind=file.kind, **vars(moment)))


@contextmanager
def sealed_log(trip: Path) -> Iterator[Log]:
    """For deletions alone, which change no fish. A `TripWriter` would first read the whole log, while fish wait."""
    address = f"{(trip / LOG_FILE).absolute().as_uri()}?mode=rw"
    with locked(trip / WRITE_LOCK, timeout_s=0), closing(connect(address)) as connection:
        connection.execute("PRAGMA busy_timeout = 0")
        yield Log(connection)


def idle_reels(trip: Path, haul_pause_s: float) -> set[Path]:
    """Of an ended trip, relative to it. A damaged log names none."""
    with suppress(sqlite3.Error, OSError), sealed_log(trip) as log:
        return {Path(file.path) for file in Shelf(trip, haul_pause_s).oldest(log, Rank.IDLE_FOOTAGE, None, most=-1)}
    return set()
