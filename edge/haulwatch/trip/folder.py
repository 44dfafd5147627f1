"""What lies in a trip's folder beside its log, and moving it out of the way with nothing lost."""

import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from haulwatch.system.disk import sha256_of, sync
from haulwatch.trip.log import Log
from haulwatch.trip.media import (
    FOOTAGE,
    MEDIA_FOLDERS,
    UnderWay,
    fish_shown_by,
    media_in,
    reel_number,
    reels_in,
    under_way,
)
from haulwatch.trip.records import Count, GapStart, Reel, Revision

LOG_FILE, CATCH_FILE, GAPS_FILE, SUMMARIES = "log.sqlite", "catch.csv", "gaps.csv", "summaries"
NOAA_FILE, RECONCILIATION, SKIPPERS_SHEET = "noaa.json", "reconciliation.json", "skipper.html"
# Holds the hash of a catch.csv that has nothing in it to lose.
AS_WRITTEN = ".catch.sha256"
WRITE_LOCK, REPORTS_LOCK = ".log.lock", ".reports.lock"
ENDED = "ended"
# In a copy that lacks some of the trip's reels.
FOOTAGE_LEFT = "footage-left-aboard.txt"
# Once this exists, the trip has ended, and whoever comes next finishes moving it into the folder with that prefix.
NEXT_LOG, ENDING_PREFIX = ".next.sqlite", ".ending-"
NEXT_LOG_FOLDER = ".scratch"
SIDE_FILES = (f"{LOG_FILE}-shm", f"{LOG_FILE}-wal", f"{LOG_FILE}-journal")
_MADE_FROM_THE_LOG = (
    *MEDIA_FOLDERS, SUMMARIES, CATCH_FILE, GAPS_FILE, AS_WRITTEN, "catch-edited-*.csv", "hauls.csv", "trip.json",
    "report.html", "review-history.csv", "dive-config.json", "tracks", "annotated", FOOTAGE, NOAA_FILE,
    "reconciliation.*", SKIPPERS_SHEET,
)  # fmt: skip
MAX_NAMED = 8


@dataclass(frozen=True)
class Traces:
    """What a folder shows of its trip. Take them before the log is opened, so that an honest log is never behind."""

    trip: Path
    media: list[str]
    reels: list[str]
    under_way: UnderWay | None
    fish: set[int]
    gaps: set[int]
    revision: int

    @classmethod
    def of(cls, trip: Path, with_media: bool = True) -> "Traces":
        catch = b"" if _was_edited(trip) else _rows_of(trip / CATCH_FILE)
        stated = re.match(rb".*,revision\r\n.*,(\d{1,9})\r\n", catch)
        ids = _ids_in(catch), _ids_in(_rows_of(trip / GAPS_FILE))
        media, reels = (media_in(trip), reels_in(trip)) if with_media else ([], [])
        return cls(trip, media, reels, under_way(trip), *ids, int(stated[1]) if stated else 0)

    def strays(self, paths: Iterable[str], last_fish: int) -> list[str]:
        """Of pictures that the log lacks, those that no open or killed transaction accounts for."""
        settled = (path for path in paths if not (self.under_way and self.under_way.explains(path, last_fish)))
        return [path for path in settled if (self.trip / path).exists()]

    def beyond(self, log: Log | None) -> list[str]:
        """The pictures and reels later than its last, and the spreadsheets that show records later than its last."""
        last_fish = log.last_id(Count) if log else 0
        pictures = self.strays([path for path in self.media if fish_shown_by(path) > last_fish], last_fish)
        last_reel = log.last_id(Reel) if log and log.version > 1 else 0
        return [*self._sheets_ahead(log), *pictures, *(path for path in self.reels if reel_number(path) > last_reel)]

    def describe(self, names: list[str], log: Log | None) -> str:
        ahead = self._sheets_ahead(log)
        return _some([f"{ahead[name]} in {name}" if name in ahead else name for name in names], "; ")

    def _sheets_ahead(self, log: Log | None) -> dict[str, str]:
        """With what each shows."""
        last_fish, last_gap, last_revision = (log.last_id(kind) if log else 0 for kind in (Count, GapStart, Revision))
        ahead = {CATCH_FILE: f"revision {self.revision}"} if self.revision > last_revision else {}
        if fish := [str(number) for number in sorted(self.fish) if number > last_fish]:
            ahead[CATCH_FILE] = f"fish {_some(fish)}"
        if last_gap + 1 in self.gaps:
            ahead[GAPS_FILE] = f"gap {_some([str(number) for number in sorted(self.gaps) if number > last_gap])}"
        return ahead


def _some(names: list[str], separator: str = ", ") -> str:
    return separator.join(names[:MAX_NAMED]) + f" and {len(names) - MAX_NAMED} more" * (len(names) > MAX_NAMED)


def _was_edited(trip: Path) -> bool:
    """A row that a person typed in catch.csv says nothing of the log."""
    with suppress(FileNotFoundError, NotADirectoryError):
        return (trip / AS_WRITTEN).read_bytes() != sha256_of(trip / CATCH_FILE).encode()
    return False


def _rows_of(sheet: Path) -> bytes:
    """As Haulwatch writes them, less what is within quotation marks, which may run over several lines."""
    with suppress(FileNotFoundError, NotADirectoryError):
        return re.sub(rb'"[^"]*"', b"", sheet.read_bytes())
    return b""


def _ids_in(rows: bytes) -> set[int]:
    return set(map(int, re.findall(rb"(?m)^(\d{1,12}),", rows)))


def set_aside(trip: Path, names: Iterable[str] | None = None) -> Path:
    """Those files or, by default, the log with all that was made from it. Nothing is deleted."""
    folder = next(path for path in (trip / f"damaged-{n}" for n in count(1)) if not path.exists())
    folder.mkdir()
    # The log moves last, so a power cut in between leaves it to be found damaged again.
    _move(trip, (*_MADE_FROM_THE_LOG, *SIDE_FILES, LOG_FILE) if names is None else names, folder)
    return folder


def delete_unlogged_pictures(trip: Path) -> None:
    """Those that were set aside with no log or spreadsheet, which a replay of their footage makes again."""
    for folder in trip.glob("damaged-*"):
        if {path.name for path in folder.iterdir()} <= set(MEDIA_FOLDERS):
            shutil.rmtree(folder)


def finish_ending(trip: Path) -> None:
    """Does nothing unless a trip has just ended. It can be killed and repeated at any point."""
    if not (trip / NEXT_LOG).exists():
        return
    for folder in (trip / ENDED).glob(f"{ENDING_PREFIX}*"):
        _move(trip, (*_MADE_FROM_THE_LOG, "damaged-*"), folder)
        folder.rename(folder.with_name(folder.name.removeprefix(ENDING_PREFIX)))
        sync(folder.parent)
    shutil.rmtree(trip / ENDED / NEXT_LOG_FOLDER, ignore_errors=True)
    replace_log(trip, trip / NEXT_LOG)


def replace_log(trip: Path, new: Path) -> None:
    """The old log's side files must never be read as the new one's."""
    for name in SIDE_FILES:
        (trip / name).unlink(missing_ok=True)
    sync(trip)
    new.replace(trip / LOG_FILE)
    sync(trip)


def _move(trip: Path, patterns: Iterable[str], folder: Path) -> None:
    for path in [path for pattern in patterns for path in trip.glob(pattern)]:
        target = folder / path.relative_to(trip)
        target.parent.mkdir(parents=True, exist_ok=True)
        path.replace(target)
    sync(folder)
    sync(trip)
