"""A fish's stills and clip on disk, and the names of reels.

Stills and clips are written before their records are committed, under a note. It names the first new fish of the
transaction, and each picture that is added to an earlier fish. So after a kill, the pictures that never reached the log
can be told from those that the log has lost.
"""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from haulwatch.counting.observations import Picture
from haulwatch.system.disk import sync
from haulwatch.trip.log import Log
from haulwatch.trip.members import owners, survivors
from haulwatch.trip.records import Count, StoredFile

MEDIA_FOLDERS = ("stills", "clips")
FOOTAGE = "footage"
FISH_A_FOLDER = REELS_A_FOLDER = 1000
# Of each kind, for one fish.
MAX_FILES_OF_A_KIND = 9
_SUFFIXES = {"still": ".jpg", "clip": ".mp4"}
UNDER_WAY = ".writing"
_NAME = re.compile(r"\w+/\d{3,}/(\d{6,})(?:-\d)?\.(?:jpg|mp4)")
_REEL = re.compile(rf"{FOOTAGE}/\d{{3,}}/(\d{{6,}})\.ts")
_SYSTEM_FILES = ("thumbs.db", "desktop.ini")


@dataclass(frozen=True)
class Clip:
    """`marks` are as in `StoredFile`."""

    content: bytes
    marks: list[list[float]]


def store_media(
    trip: Path, log: Log, fish: int, stills: Sequence[tuple[int, Picture]], clips: Sequence[tuple[int, Clip]]
) -> list[StoredFile]:
    """Beside those that the fish has. Each comes with its observation, and the best still comes first.

    If one file cannot be written, none is left.
    """
    had = Counter(file.kind for file in log.find(StoredFile, fish=fish))

    def path_of(kind: str, place: int) -> str:
        return f"{kind}s/{fish // FISH_A_FOLDER:03}/{fish:06}{f'-{place + 1}' if place else ''}{_SUFFIXES[kind]}"

    contents: list[tuple[str, bytes, int, Picture | Clip]] = [
        (path_of("still", place), still.jpeg, seen, still)
        for place, (seen, still) in zip(range(had["still"], MAX_FILES_OF_A_KIND), stills, strict=False)
    ]
    contents += [
        (path_of("clip", place), clip.content, seen, clip)
        for place, (seen, clip) in zip(range(had["clip"], MAX_FILES_OF_A_KIND), clips, strict=False)
        if clip.content
    ]
    if contents:
        _note(trip, log.last_id(Count) + 1, [path for path, *_ in contents if fish <= log.last_id(Count)])
    try:
        for path, content, *_ in contents:
            (trip / path).parent.mkdir(parents=True, exist_ok=True)
            _write(trip / path, content)
        for folder in {(trip / path).parent for path, *_ in contents}:
            sync(folder)
    except OSError:
        for path, *_ in contents:
            (trip / path).unlink(missing_ok=True)
        raise
    return [
        StoredFile(
            fish=fish,
            kind="still" if isinstance(shown, Picture) else "clip",
            path=path,
            bytes=len(content),
            sha256=hashlib.sha256(content).hexdigest(),
            box=shown.box if isinstance(shown, Picture) else None,
            merit=shown.merit if isinstance(shown, Picture) else None,
            part=shown.part if isinstance(shown, Picture) else None,
            spine=shown.spine if isinstance(shown, Picture) else None,
            marks=shown.marks if isinstance(shown, Clip) else None,
            observation=seen,
        )
        for path, content, seen, shown in contents
    ]


def _note(trip: Path, first: int, additions: list[str]) -> None:
    lines = "".join(f"{path}\n" for path in additions)
    if under_way(trip) is None:
        _write(trip / UNDER_WAY, f"{first}\n{lines}".encode())
        sync(trip)
    elif lines:
        _write(trip / UNDER_WAY, lines.encode(), "ab")


def _write(path: Path, content: bytes, mode: str = "wb") -> None:
    with path.open(mode) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


@dataclass(frozen=True)
class UnderWay:
    """A transaction that is open, or that was killed: its `first` new fish, and its pictures of earlier ones."""

    first: int
    additions: list[str]

    def explains(self, path: str, last_fish: int) -> bool:
        """Whether a picture that the log lacks is one of its own."""
        return path in self.additions or last_fish < self.first <= fish_shown_by(path)


def under_way(trip: Path) -> UnderWay | None:
    with suppress(FileNotFoundError, NotADirectoryError):
        first, *lines = (trip / UNDER_WAY).read_bytes().decode("ascii", "replace").split("\n")
        if first.isdigit() and lines:
            return UnderWay(int(first), [line for line in lines if _NAME.fullmatch(line)])
    return None


def settle_media(trip: Path, log: Log) -> None:
    """Once a transaction is over, however it ended: remove the pictures that did not reach the log."""
    if note := under_way(trip):
        of_new_fish = media_in(trip) if note.first > log.last_id(Count) else []
        lost = [path for path in of_new_fish if fish_shown_by(path) >= note.first]
        lost += [path for path in note.additions if not log.last(StoredFile, fish=fish_shown_by(path), path=path)]
        for path in (trip / each for each in lost if (trip / each).exists()):
            path.unlink()
            sync(path.parent)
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


def reel_path(number: int) -> str:
    return f"{FOOTAGE}/{number // REELS_A_FOLDER:03}/{number:06}.ts"


def reel_number(path: str) -> int:
    """0 where it is not named as a reel is."""
    return int(named[1]) if (named := _REEL.fullmatch(path)) else 0


def reels_in(trip: Path) -> list[str]:
    """Relative to the trip. A folder of that name may hold someone's own videos, which are left out."""
    folders = ((Path(root).name, names) for root, _, names in os.walk(trip / FOOTAGE))
    return sorted(filter(reel_number, (f"{FOOTAGE}/{folder}/{name}" for folder, names in folders for name in names)))


def kept_files(log: Log) -> list[tuple[int, str, str]]:
    """The fish, kind and path of each still and clip that has not been deleted, and still shows a fish."""
    query = """SELECT fish, observation, kind, path FROM files
        WHERE kind != 'footage' AND id NOT IN (SELECT file FROM deletions) ORDER BY id"""
    now, owner = survivors(log), owners(log)
    return [
        (owner[observation] if observation else now.get(fish, fish), kind, path)
        for fish, observation, kind, path in log.sql.execute(query)
        if not observation or observation in owner
    ]


def file_marks(log: Log) -> dict[str, str]:
    """Where the fish is in each still and clip, by path, as the items of a JSON list.

    A still that can be measured has a second item, its spine, which may be empty.
    """
    spine = "iif(part IS NULL, '', ',' || coalesce(spine, '[]'))"
    return dict(
        map(tuple, log.sql.execute(f"SELECT path, coalesce(box, marks, 'null') || {spine} FROM files WHERE fish"))
    )


def clip_cameras(log: Log) -> dict[str, str]:
    """By path. Version 1 had one observation for each fish, with the fish's id."""
    query = """SELECT path, camera FROM files JOIN observations ON observations.id = coalesce(observation, fish)
        WHERE kind = 'clip'"""
    return dict(map(tuple, log.sql.execute(query)))
