"""A fish's stills and clip on disk.

They are written before their fish is committed, under a note that names the first fish of the transaction. So after
a kill, the pictures that never reached the log can be told from those that the log has lost.
"""

import hashlib
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from haulwatch.counting.observations import Picture
from haulwatch.system.disk import sync
from haulwatch.trip.log import Log
from haulwatch.trip.records import Count, StoredFile

MEDIA_FOLDERS = ("stills", "clips")
FISH_A_FOLDER = 1000
UNDER_WAY = ".writing"
_NAME = re.compile(r"\w+/\d{3,}/(\d{6,})(?:-\d)?\.(?:jpg|mp4)")
_SYSTEM_FILES = ("thumbs.db", "desktop.ini")


def store_media(trip: Path, fish: int, stills: Sequence[Picture], clip: bytes) -> list[StoredFile]:
    """The best still comes first. If one file cannot be written, none is left behind."""
    stem = f"{fish // FISH_A_FOLDER:03}/{fish:06}"
    wanted = [(f"stills/{stem}{f'-{n + 1}' if n else ''}.jpg", each.jpeg, each.box) for n, each in enumerate(stills)]
    contents = [*wanted, *([(f"clips/{stem}.mp4", clip, None)] if clip else [])]
    if contents and first_under_way(trip) is None:
        _write(trip / UNDER_WAY, f"{fish}\n".encode())
        sync(trip)
    try:
        for path, content, _ in contents:
            (trip / path).parent.mkdir(parents=True, exist_ok=True)
            _write(trip / path, content)
        for folder in {(trip / path).parent for path, _, _ in contents}:
            sync(folder)
    except OSError:
        for path, _, _ in contents:
            (trip / path).unlink(missing_ok=True)
        raise
    return [
        StoredFile(
            fish=fish,
            kind="still" if box else "clip",
            path=path,
            bytes=len(content),
            sha256=hashlib.sha256(content).hexdigest(),
            box=box,
        )
        for path, content, box in contents
    ]


def _write(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def first_under_way(trip: Path) -> int | None:
    """The first fish of a transaction that is open, or that was killed."""
    with suppress(FileNotFoundError, NotADirectoryError):
        if note := re.fullmatch(rb"(\d+)\n", (trip / UNDER_WAY).read_bytes()):
            return int(note[1])
    return None


def settle_media(trip: Path, log: Log) -> None:
    """Once a transaction is over, however it ended: remove the pictures that did not reach the log."""
    first = first_under_way(trip)
    if first is not None and first > log.last_id(Count):
        for path in media_in(trip):
            if fish_shown_by(path) >= first:
                (trip / path).unlink()
                sync((trip / path).parent)
    (trip / UNDER_WAY).unlink(missing_ok=True)


def media_in(trip: Path) -> list[str]:
    """Every file among the stills and clips, relative to the trip, less what a desktop leaves there."""
    return sorted(
        f"{root[len(str(trip / folder)) - len(folder) :]}/{name}"
        for folder in MEDIA_FOLDERS
        for root, _, names in os.walk(trip / folder)
        for name in names
        if not name.startswith(".") and name.casefold() not in _SYSTEM_FILES
    )


def fish_shown_by(path: str) -> int:
    """0 where it is not named as a still or clip is."""
    return int(named[1]) if (named := _NAME.fullmatch(path)) else 0


def kept_files(log: Log) -> list[tuple[int, str, str]]:
    """The fish, kind and path of each that has not been deleted."""
    query = "SELECT fish, kind, path FROM files WHERE id NOT IN (SELECT file FROM deletions) ORDER BY id"
    return [tuple(row) for row in log.sql.execute(query)]
