"""Files on a disk that may lose its power: replacing them whole, taking turns at them, and listing them."""

import fcntl
import hashlib
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from haulwatch.errors import HaulwatchError

_SYSTEM_FOLDERS = ("$recycle.bin", "recycler", "system volume information", "__macosx", "@eadir", "lost+found")
_TRIP_FOLDERS = ("annotated", "check", "clips", "footage", "stills")
MAX_DEPTH = 32
LOCK_POLL_S = 0.005


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path, and move it onto `path` once the block has written it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{os.getpid()}-{path.name}")
    try:
        yield scratch
        sync(scratch)
        scratch.replace(path)
        sync(path.parent)
    finally:
        scratch.unlink(missing_ok=True)


def write_whole(path: Path, content: str | bytes) -> None:
    """Text is written as UTF-8."""
    with replacing(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def clear_scratch(folder: Path) -> None:
    """Remove what `replacing` left there when its process was killed."""
    for path in folder.glob(".[0-9]*-*.*"):
        if owner := re.match(r"\.(\d{1,7})-", path.name):
            with suppress(OSError):
                try:
                    os.kill(int(owner[1]), 0)
                except ProcessLookupError:
                    path.unlink()


def sync(path: Path) -> None:
    """Of a file or a folder. A new name is not on the disk until its folder is."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def locked(path: Path, timeout_s: float, shared: bool = False) -> Iterator[None]:
    """Hold a folder, or a file that is made for the purpose. Raises TimeoutError if another process keeps it."""
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR | os.O_CREAT, 0o666)
    deadline_s = time.monotonic() + timeout_s
    try:
        while True:
            with suppress(BlockingIOError):
                fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
                break
            if time.monotonic() >= deadline_s:
                raise TimeoutError(0, "another haulwatch is at work here", str(path if path.is_dir() else path.parent))
            time.sleep(LOCK_POLL_S)
        yield
    finally:
        os.close(descriptor)


def is_locked(path: Path) -> bool:
    try:
        with locked(path, timeout_s=0, shared=True):
            return False
    except TimeoutError:
        return True


def sha256_of(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def storable(path: Path | str) -> str:
    """Fit to be stored, though its bytes may not be UTF-8."""
    return os.fsencode(path).decode(errors="backslashreplace")


def is_left_by_a_system(name: str) -> bool:
    return name.startswith(".") or name.casefold() in _SYSTEM_FOLDERS


def walk(folder: Path, on_error: Callable[[OSError], None], hidden: bool = False) -> Iterator[tuple[Path, list[str]]]:
    """Each folder once, through links too, with the names of its files. What a trip has stored is left out."""

    def unless_hidden(error: OSError) -> None:
        if not any(map(is_left_by_a_system, Path(error.filename).relative_to(folder).parts)):
            on_error(error)

    visited = set()
    for root, folders, names in os.walk(folder, onerror=unless_hidden, followlinks=True):
        if len(Path(root).parts) - len(folder.parts) > MAX_DEPTH:
            raise HaulwatchError(f"{folder}: has folders within folders past the limit of {MAX_DEPTH} deep")
        if (real := os.path.realpath(root)) in visited:
            folders.clear()
            continue
        visited.add(real)
        stored = _TRIP_FOLDERS * ("log.sqlite" in names)
        folders[:] = sorted(
            name for name in folders if name not in stored and (hidden or not is_left_by_a_system(name))
        )
        yield Path(root), [name for name in names if hidden or not is_left_by_a_system(name)]


def files_under(folder: Path, suffixes: frozenset[str], others: bool = False) -> list[Path]:
    """Files with those suffixes, or else all `others`, at any depth and in name order.

    What operating systems leave on drives, and what a trip holds, is left out.
    """

    def refuse(error: OSError) -> None:
        raise HaulwatchError(f"{error.filename}: {error.strerror}", exit_status=1)

    files = (root / name for root, names in walk(folder, refuse) for name in names)
    return sorted(each for each in files if (each.suffix.lower() in suffixes) != others)


def is_there(path: Path) -> bool:
    """From Python 3.14, `Path.exists` also says no to a path that the system refuses or fails to read."""
    with suppress(FileNotFoundError, NotADirectoryError):
        return bool(path.stat())
    return False
