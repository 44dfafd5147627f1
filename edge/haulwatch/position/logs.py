"""A vessel's track from files: NMEA 0183 as any logger keeps it, GPX, or a sheet of times and positions."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime, timezone, tzinfo
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

from haulwatch.errors import HaulwatchError
from haulwatch.formats.sheets import number_in, read_rows
from haulwatch.formats.times import typed_time, zone_named
from haulwatch.position.nmea import Fix, read_fixes
from haulwatch.system.disk import files_under, is_there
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
        if not is_there(path):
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
    last = None
    try:
        for _, element in ElementTree.iterparse(path):
            if element.tag.rpartition("}")[2] == "trkpt":
                if moment := element.findtext("{*}time"):
                    yield (last := _fix(moment.strip(), element.get("lat", ""), element.get("lon", "")))
                element.clear()
    except ElementTree.ParseError as error:
        # A logger that loses power leaves its file unclosed.
        say(f"{path}: its GPX breaks off{f' after {last.day} {last.time_of_day}' if last else ''} ({error})")
    except (LookupError, ValueError) as error:
        raise HaulwatchError(f"{path}: cannot be read as GPX: {error}") from error


def _from_a_sheet(path: Path) -> Iterator[Fix]:
    header: list[str] = []
    for line, cells in read_rows(path):
        try:
            if not header:
                columns = _columns_in(cells)
                header, zone = (
                    (cells, _zone_of(cells, columns)) if {"latitude", "longitude"} < columns.keys() else ([], None)
                )
                continue
            cells += [""] * (len(header) + 1 - len(cells))
            moment = " ".join(cells[columns[key]] for key in ("date", "time") if key in columns).strip()
            latitude, longitude = [_with_its_side(cells, header, columns[key]) for key in ("latitude", "longitude")]
            # A logger writes these while it has no fix.
            if not all(re.fullmatch(r"(?i)(nan|n/a|null|-|[0.,]*)\s*[NSEW]?", each) for each in (latitude, longitude)):
                yield _fix(moment, latitude, longitude, zone or timezone.utc)
        except ValueError as error:
            raise HaulwatchError(f"{path}, line {line}: {error}") from None


def _columns_in(header: list[str]) -> dict[str, int]:
    """Of two of a kind, the one in UTC."""
    columns: dict[str, int] = {}
    for place, cell in sorted(enumerate(header), key=lambda each: ("utc" in each[1].casefold(), -each[0])):
        name = re.sub(r"\(.*\)|\[.*\]|[\W_]|deg(rees)?$|(?<=\w)[\W_]+utc$", "", cell.casefold())
        columns |= {key: place for key, said in _COLUMNS.items() if re.fullmatch(said, name)}
    return columns


def _zone_of(header: list[str], columns: dict[str, int]) -> tzinfo | None:
    said = header[columns.get("time", columns.get("date", 0))]
    remark = re.search(r"[(\[]\s*([A-Za-z]{1,5}[-+:\d]*|[-+][:\d]+)\s*[)\]]", said)
    if remark and not re.fullmatch(r"(?i)(utc|gmt|z|gps|s|ms|iso|unix)?([-+][:\d]+)?", remark[1]):
        raise ValueError(f"the times under {said!r} should be in UTC, or say how far from it, as in 'Time (UTC-9)'")
    offset = remark and re.search(r"[-+][:\d]+", remark[1])
    return zone_named(offset[0]) if offset else None


def _with_its_side(cells: list[str], header: list[str], place: int) -> str:
    """Which may be in the next column, or in the header."""
    stated = re.search(r"[(\[]\W*(?:deg\w* )?([NSEW])[)\]]", header[place])
    side = cells[place + 1].upper() if cells[place + 1].upper() in tuple("NSEW") else stated[1] if stated else ""
    return cells[place] if re.search(r"(?i)[NSEW]", cells[place]) else f"{cells[place]} {side}".strip()


def _fix(moment: str, latitude: str, longitude: str, zone: tzinfo = timezone.utc) -> Fix:
    is_unix = re.fullmatch(r"[12]\d{9}(\.\d+)?", moment)
    utc = datetime.fromtimestamp(float(moment) if is_unix else typed_time(moment, zone), timezone.utc)
    place = _degrees(latitude, "latitude", "NS", 90), _degrees(longitude, "longitude", "EW", 180)
    return Fix(*place, utc.time(), utc.date())


def _degrees(cell: str, meaning: str, sides: str, most: float) -> float:
    """As a number, or with minutes and a side, such as 57 30.5 N."""
    found = _ANGLE.fullmatch(cell.upper()) if len(cell) < 40 else None
    if found and (side := found[1] + found[5]) in ("", *sides):
        size = sum(abs(number_in(part, meaning)) / 60**n for n, part in enumerate(found.groups()[1:4]) if part)
        if size <= most:
            return -size if side == sides[1] or found[2].startswith("-") else size
    raise ValueError(f"the {meaning} should be degrees up to {most}, not {cell!r}")
