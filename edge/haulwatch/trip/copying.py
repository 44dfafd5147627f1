"""Moving an ended trip to another drive. It is deleted here only once its copy has verified."""

import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from haulwatch.errors import HaulwatchError
from haulwatch.system.disk import sha256_of, sync
from haulwatch.system.progress import progress, say
from haulwatch.trip.folder import ENDED, FOOTAGE_LEFT
from haulwatch.trip.media import reel_number
from haulwatch.trip.verify import verify

COPYING_PREFIX, COPIED_PREFIX = ".copying-", ".copied-"
# Footage leaves this much of a drive, so that the copy can still be reviewed there.
SPARE_BYTES = 10_000_000
_LEFT_NOTE = """This copy lacks some of the trip's footage. Its log, stills and clips are whole.
To bring the rest, run `haulwatch trip copy --to FOLDER` aboard, with a drive that has room.
"""


def ended_trips(data_dir: Path) -> list[Path]:
    """Those that wait to be copied. One whose deletion was interrupted is cleared away."""
    for folder in (data_dir / ENDED).glob(f"{COPIED_PREFIX}*"):
        shutil.rmtree(folder)
    return sorted(folder for folder in (data_dir / ENDED).glob("[!.]*") if folder.is_dir())


def copy_trip(trip: Path, drive: Path) -> Path:
    """All but its footage. Returns the copy, which has a hidden name until then, so nobody takes a part for it."""
    files, reels = _files_and_reels(trip)
    names = (drive / (trip.name if n == 1 else f"{trip.name}~{n}") for n in count(1))
    with _errors_of(drive):
        copy = next(each for each in names if not each.exists() or _first_difference(trip, each, files) is None)
        if not copy.exists():
            _copy(trip, copy, files, has_footage=bool(reels))
        sync(drive)
    return copy


def copy_footage(trip: Path, copy: Path, idle: Collection[Path]) -> list[Path]:
    """As much as fits, with the `idle` reels last. Returns the reels that were left. It can be repeated."""
    reels, left = sorted(_files_and_reels(trip)[1], key=idle.__contains__), []
    with _errors_of(copy.parent), progress("Copying the footage", len(reels), transient=True) as advance:
        for reel in reels:
            if not _is_copied(trip, copy, reel):
                if (trip / reel).stat().st_size + SPARE_BYTES > shutil.disk_usage(copy).free:
                    left.append(reel)
                else:
                    _copy_reel(trip, copy, reel)
            advance(1)
        if not left:
            (copy / FOOTAGE_LEFT).unlink(missing_ok=True)
        sync(copy)
    return left


def _files_and_reels(trip: Path) -> tuple[list[Path], list[Path]]:
    paths = sorted(e.relative_to(trip) for e in trip.rglob("*") if e.is_file() and not e.name.endswith(".lock"))
    # Reels may also have been set aside, one folder down.
    reels = {path for path in paths if reel_number("/".join(path.parts[-3:]))}
    return [path for path in paths if path not in reels], sorted(reels)


@contextmanager
def _errors_of(drive: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        advice = "To try again, run `haulwatch trip copy --to FOLDER`."
        raise HaulwatchError(f"{drive}: {error.strerror or error}\n{advice}", exit_status=1) from error


def delete_if_safe(trip: Path, copy: Path, is_whole: bool) -> None:
    """Raises HaulwatchError if the copy does not verify. A folder where no stick was mounted is no safe place."""
    verify(copy)
    if not is_whole:
        return
    if copy.stat().st_dev == trip.stat().st_dev:
        say(f"The copy is on the same disk as the data folder, so {trip} is kept too. Is the drive mounted?")
        return
    spent = trip.with_name(f"{COPIED_PREFIX}{trip.name}")
    trip.rename(spent)
    sync(trip.parent)
    shutil.rmtree(spent)


def _copy(trip: Path, copy: Path, files: list[Path], has_footage: bool) -> None:
    partial = copy.with_name(f"{COPYING_PREFIX}{copy.name}")
    shutil.rmtree(partial, ignore_errors=True)
    needed, free = sum((trip / file).stat().st_size for file in files), shutil.disk_usage(copy.parent).free
    if needed > free:
        raise OSError(f"{trip.name} needs {needed / 1e6:,.1f} MB, and only {free / 1e6:,.1f} MB is free")
    folders = sorted({folder for file in files for folder in file.parents})
    try:
        # Each folder is made once, so a drive that is pulled out gives an error, and not files under its mount point.
        for folder in folders:
            (partial / folder).mkdir()
        with progress("Copying", len(files), transient=True) as advance:
            for file in files:
                shutil.copyfile(trip / file, partial / file)
                advance(1)
        if spoilt := _first_difference(trip, partial, files):
            raise _spoilt(spoilt)
        if has_footage:
            (partial / FOOTAGE_LEFT).write_text(_LEFT_NOTE)
            sync(partial / FOOTAGE_LEFT)
        for folder in folders:
            sync(partial / folder)
        partial.rename(copy)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _copy_reel(trip: Path, copy: Path, reel: Path) -> None:
    partial = copy / f"{COPYING_PREFIX}reel"
    try:
        shutil.copyfile(trip / reel, partial)
        if _sha256_on_the_drive(partial) != sha256_of(trip / reel):
            raise _spoilt(reel)
        for folder in reversed(reel.parents[:-1]):
            (copy / folder).mkdir(exist_ok=True)
        partial.replace(copy / reel)
        for folder in reel.parents:
            sync(copy / folder)
    finally:
        partial.unlink(missing_ok=True)


def _spoilt(file: Path) -> OSError:
    return OSError(f"{file} does not read back as it was written, so the drive is faulty")


def _is_copied(trip: Path, copy: Path, file: Path) -> bool:
    return (copy / file).is_file() and _sha256_on_the_drive(copy / file) == sha256_of(trip / file)


def _first_difference(trip: Path, copy: Path, files: list[Path]) -> Path | None:
    with progress("Checking the copy", len(files), transient=True) as advance:
        for file in files:
            if not _is_copied(trip, copy, file):
                return file
            advance(1)
    return None


def _sha256_on_the_drive(path: Path) -> str:
    """Reading it straight back would test only the computer's memory of it."""
    with path.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return sha256_of(path)
