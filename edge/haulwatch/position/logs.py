"""A vessel's track from files: NMEA 0183 as any logger keeps it, GPX, or a sheet of times and positions."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime, timezone
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

from haulwatch.errors import HaulwatchError
from haulwatch.formats.sheets import number_in, read_rows
from haulwatch.formats.times import typed_time
from haulwatch.position.nmea import Fix, read_fixes
from haulwatch.system.disk import files_under
from haulwatch.system.progress import say

LOG_SUFFIXES = frozenset({".csv", ".dat", ".gps", ".gpx", ".log", ".nma", ".nmea", ".raw", ".tsv", ".txt"})
MAX_LINE_BYTES = 1 << 20
_COLUMNS = {
    "latitude": r"lat(itude)?",
    "longitude": r"lon(g|gitude)?|lng",
    "date": r"(utc|gps)?date",
    "time": r"(utc|gps)?(date)?time(stamp)?|utc",
}
_ANGLE = re.compile(r"([NSEW]?)\s*(-?[\d.,]+)[°\s]*(?:([\d.,]+)['\u2032\s]*)?(?:([\d.,]+)[\"\u2033\s]*)?([NSEW]?)")


def read_logs(paths: Iterable[Path]) -> list[Fix]:
    """The fixes in files, and in folders of them."""
    fixes: list[Fix] = []
    for path in paths:
        if not path.exists():
            raise HaulwatchError(f"{path}: no such file or folder")
        found = {each: _fixes_in(each) for each in (files_under(path, LOG_SUFFIXES) if path.is_dir() else [path])}
        if not any(found.values()):
            read = f". In a folder, these are read: {' '.join(sorted(LOG_SUFFIXES))}" if path.is_dir() else ""
            raise HaulwatchError(f"{path}: no NMEA 0183 fix, GPX point or row of time, latitude and longitude{read}")
        for each, some in found.items():
            fixes += some
            if not some:
                say(f"Passed over {each}: it has no position with a time")
    return fixes


def _fixes_in(path: Path) -> list[Fix]:
    if path.suffix.lower() == ".gpx":
        return list(_from_gpx(path))
    with path.open("rb") as file:
        fixes = list(read_fixes(iter(partial(file.readline, MAX_LINE_BYTES), b"")))
    return fixes or (list(_from_a_sheet(path)) if path.suffix.lower() in (".csv", ".tsv") else [])


def _from_gpx(path: Path) -> Iterator[Fix]:
    """Only its tracks. A waypoint's time is when it was drawn."""
    try:
        for _, element in ElementTree.iterparse(path):
            if element.tag.rpartition("}")[2] == "trkpt":
                if moment := element.findtext("{*}time"):
                    yield _fix(moment.strip(), element.get("lat", ""), element.get("lon", ""))
                element.clear()
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise HaulwatchError(f"{path}: cannot be read as GPX: {error}") from error


def _from_a_sheet(path: Path) -> Iterator[Fix]:
    columns: dict[str, int] = {}
    for line, cells in read_rows(path):
        if not columns:
            names = [
                re.sub(r"\(.*\)|\[.*\]|[\W_]|deg(rees)?$|(?<=\w)[\W_]+utc$", "", cell.casefold()) for cell in cells
            ]
            found = {
                key: n for key, said in _COLUMNS.items() for n, name in enumerate(names) if re.fullmatch(said, name)
            }
            columns = found if {"latitude", "longitude"} < found.keys() else {}
            continue
        row = {key: cells[place] if place < len(cells) else "" for key, place in columns.items()}
        if row["latitude"] or row["longitude"]:
            try:
                yield _fix(f"{row.get('date', '')} {row.get('time', '')}".strip(), row["latitude"], row["longitude"])
            except ValueError as error:
                raise HaulwatchError(f"{path}, line {line}: {error}") from None


def _fix(moment: str, latitude: str, longitude: str) -> Fix:
    """A time that names no zone is UTC, as a receiver's is."""
    is_unix = re.fullmatch(r"[12]\d{9}(\.\d+)?", moment)
    utc = datetime.fromtimestamp(float(moment) if is_unix else typed_time(moment, timezone.utc), timezone.utc)
    return Fix(
        _degrees(latitude, "latitude", "NS", 90), _degrees(longitude, "longitude", "EW", 180), utc.time(), utc.date()
    )


def _degrees(cell: str, meaning: str, sides: str, most: float) -> float:
    """As a number, or with minutes and a side, such as 57 30.5 N."""
    found = _ANGLE.fullmatch(cell.upper()) if len(cell) < 40 else None
    if found and (side := found[1] + found[5]) in ("", *sides):
        size = sum(abs(number_in(part, meaning)) / 60**n for n, part in enumerate(found.groups()[1:4]) if part)
        if size <= most:
            return -size if side == sides[1] or found[2].startswith("-") else size
    raise ValueError(f"the {meaning} should be degrees up to {most}, not {cell!r}")
