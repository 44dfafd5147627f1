"""Position fixes from NMEA 0183 sentences."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, timezone
from functools import partial
from pathlib import Path

import pynmea2

from haulwatch.errors import HaulwatchError

# GPS counts weeks in ten bits, and old receivers jump back by this much when the count rolls over.
ROLL_OVER = timedelta(weeks=1024)
LOG_SUFFIXES = (".gps", ".log", ".nma", ".nmea", ".txt")
MAX_LINE_BYTES = 1 << 20
# A sentence can start in the middle of a line, after noise or one that was cut off.
_SENTENCE = re.compile(rb"\$[A-OQ-Z][A-Z](?:RMC|GGA|GLL|ZDA),[^$!*\r\n]*(\*[0-9A-Fa-f]{2})?")


@dataclass(frozen=True, slots=True)
class Fix:
    """Degrees north and east. `day` is None where the receiver gives no date."""

    latitude: float
    longitude: float
    time_of_day: time | None
    day: date | None

    @property
    def utc(self) -> datetime | None:
        if self.day is None or self.time_of_day is None:
            return None
        return datetime.combine(self.day, self.time_of_day, timezone.utc)


def read_fixes(lines: Iterable[bytes]) -> Iterator[Fix]:
    """Only what the receiver vouches for. Before its first fix, even its date is a guess."""
    dated: datetime | None = None
    has_fix = has_checksums = False
    for line in lines:
        for match in _SENTENCE.finditer(line):
            # Once a receiver has shown that it sends checksums, a sentence with none was cut short.
            has_checksums = has_checksums or bool(match[1])
            try:
                sentence = pynmea2.parse(match[0].decode("ascii"), check=has_checksums)
                if sentence.sentence_type != "ZDA":
                    has_fix = _is_fix(sentence)
                if not has_fix:
                    dated = None
                    continue
                time_of_day = sentence.timestamp if isinstance(sentence.timestamp, time) else None
                if time_of_day and (day := _stated_day(sentence)):
                    dated = datetime.combine(day, time_of_day, timezone.utc)
                elif time_of_day and dated:
                    dated = _nearest(time_of_day, dated)
                if sentence.sentence_type != "ZDA" and abs(sentence.latitude) <= 90 and abs(sentence.longitude) <= 180:
                    yield Fix(sentence.latitude, sentence.longitude, time_of_day, dated.date() if dated else None)
            except ValueError:
                continue


def read_logs(paths: Iterable[Path]) -> list[Fix]:
    """The fixes in files, and in folders of them."""
    fixes: list[Fix] = []
    for path in paths:
        if not path.exists():
            raise HaulwatchError(f"{path}: no such file or folder")
        earlier = len(fixes)
        for each in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if each == path or (each.is_file() and each.suffix.lower() in LOG_SUFFIXES):
                with each.open("rb") as file:
                    fixes += read_fixes(iter(partial(file.readline, MAX_LINE_BYTES), b""))
        if len(fixes) == earlier:
            raise HaulwatchError(f"{path}: no NMEA 0183 fix in it")
    return fixes


def _is_fix(sentence: pynmea2.NMEASentence) -> bool:
    """Dead reckoning, typed-in and simulated positions are not fixes."""
    if not (sentence.lat and sentence.lon and sentence.lat_dir in ("N", "S") and sentence.lon_dir in ("E", "W")):
        return False
    if sentence.sentence_type == "GGA":
        return sentence.gps_qual in (1, 2, 3, 4, 5)
    mode = sentence.data[11:12] if sentence.sentence_type == "RMC" else sentence.data[6:7]
    # The oldest form of GLL has no status.
    return (sentence.status == "A" or len(sentence.data) < 6) and mode not in (["N"], ["E"], ["M"], ["S"])


def _stated_day(sentence: pynmea2.NMEASentence) -> date | None:
    day = None
    if sentence.sentence_type == "RMC" and isinstance(sentence.datestamp, date):
        day = sentence.datestamp
    elif sentence.sentence_type == "ZDA" and all(part.isdigit() for part in sentence.data[1:4]):
        day = date(sentence.year, sentence.month, sentence.day)
    return day + ROLL_OVER if day and day.year < 2000 else day


def _nearest(time_of_day: time, known: datetime) -> datetime:
    """That time on whichever day puts it nearest to a known moment, so that midnight is crossed rightly."""
    same_day = datetime.combine(known.date(), time_of_day, timezone.utc)
    return same_day + timedelta(days=round((known - same_day) / timedelta(days=1)))
