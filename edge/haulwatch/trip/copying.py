"""Moving an ended trip to another drive. It is deleted here only once its copy has verified."""

import os
import shutil
from itertools import count
from pathlib import Path

from haulwatch.errors import HaulwatchError
from haulwatch.system.disk import sha256_of, sync
from haulwatch.system.progress import progress, say
from haulwatch.trip.folder import ENDED
from haulwatch.trip.verify import verify

COPYING_PREFIX, COPIED_PREFIX = ".copying-", ".copied-"


def ended_trips(data_dir: Path) -> list[Path]:
    """Those that wait to be copied. One whose deletion was interrupted is cleared away."""
    for folder in (data_dir / ENDED).glob(f"{COPIED_PREFIX}*"):
        shutil.rmtree(folder)
    return sorted(folder for folder in (data_dir / ENDED).glob("[!.]*") if folder.is_dir())


def copy_trip(trip: Path, drive: Path) -> Path:
    """Returns the copy. Until it is whole it has a hidden name, so nobody takes a part for the trip."""
    files = sorted(
        path.relative_to(trip) for path in trip.rglob("*") if path.is_file() and not path.name.endswith(".lock")
    )
    names = (drive / (trip.name if n == 1 else f"{trip.name}~{n}") for n in count(1))
    try:
        copy = next(each for each in names if not each.exists() or _first_difference(trip, each, files) is None)
        if not copy.exists():
            _copy(trip, copy, files)
        sync(drive)
    except OSError as error:
        advice = "To try again, run `haulwatch trip copy --to FOLDER`."
        raise HaulwatchError(f"{drive}: {error.strerror or error}\n{advice}", exit_status=1) from error
    return copy


def delete_if_safe(trip: Path, copy: Path) -> None:
    """Raises HaulwatchError if the copy does not verify. A folder where no stick was mounted is no safe place."""
    verify(copy)
    if copy.stat().st_dev == trip.stat().st_dev:
        say(f"The copy is on the same disk as the data folder, so {trip} is kept too. Is the drive mounted?")
        return
    spent = trip.with_name(f"{COPIED_PREFIX}{trip.name}")
    trip.rename(spent)
    sync(trip.parent)
    shutil.rmtree(spent)


def _copy(trip: Path, copy: Path, files: list[Path]) -> None:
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
            raise OSError(f"{spoilt} does not read back as it was written, so the drive is faulty")
        for folder in folders:
            sync(partial / folder)
        partial.rename(copy)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _first_difference(trip: Path, copy: Path, files: list[Path]) -> Path | None:
    with progress("Checking the copy", len(files), transient=True) as advance:
        for file in files:
            if not (copy / file).is_file() or _sha256_on_the_drive(copy / file) != sha256_of(trip / file):
                return file
            advance(1)
    return None


def _sha256_on_the_drive(path: Path) -> str:
    """Reading it straight back would test only the computer's memory of it."""
    with path.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return sha256_of(path)
