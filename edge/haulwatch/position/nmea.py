"""Position fixes from NMEA 0183 sentences."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, timezone

import pynmea2

# GPS counts weeks in ten bits, and old receivers jump back by this much when the count rolls over.
ROLL_OVER = timedelta(weeks=1024)
_BEST_FIRST = ("RMC", "GGA", "GNS", "ZDA", "GLL")
# No time zone is nearer to UTC. After so many that disagree, with none of the best kind, that has fallen silent.
MAX_DISAGREEMENT, MAX_DISPUTED = timedelta(minutes=14), 600
_ANY_DAY = datetime(2000, 1, 1, tzinfo=timezone.utc)
# A sentence can start in the middle of a line, after noise or one that was cut off.
_SENTENCE = re.compile(rb"\$[A-OQ-Z][A-Z](?:RMC|GGA|GNS|GLL|ZDA),[^$!*\r\n]*(\*[0-9A-Fa-f]{2})?")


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
    """Only what the receiver vouches for. Before its first fix, even its date is a guess.

    Some instruments repeat a position in local time. So a sentence is believed only where its time agrees with that
    of the best kind of sentence in the feed.
    """
    stated: datetime | None = None
    dated: datetime | None = None
    has_fix = has_checksums = False
    best_kind, disputed = len(_BEST_FIRST), 0
    for match in (match for line in lines for match in _SENTENCE.finditer(line)):
        # Once a receiver has shown that it sends checksums, a sentence with none was cut short.
        has_checksums = has_checksums or bool(match[1])
        try:
            sentence = pynmea2.parse(match[0].decode("ascii"), check=has_checksums)
            kind = sentence.sentence_type
            has_fix = has_fix if kind == "ZDA" else _is_fix(sentence)
            time_of_day = sentence.timestamp if has_fix and isinstance(sentence.timestamp, time) else None
            place = None if kind == "ZDA" or not has_fix else (sentence.latitude, sentence.longitude)
            day = _stated_day(sentence) if time_of_day else None
        except (ValueError, OverflowError):
            continue
        if not has_fix:
            dated = None
            continue
        if time_of_day:
            rank, moment = _BEST_FIRST.index(kind), _nearest(time_of_day, dated or stated or _ANY_DAY)
            moment = datetime.combine(day, time_of_day, timezone.utc) if day else moment
            if rank <= best_kind or disputed > MAX_DISPUTED:
                best_kind, disputed = rank, 0
            elif stated and _disagree(moment, stated, both_dated=bool(day and dated)):
                disputed += 1
                continue
            stated, dated = moment, moment if day or dated else None
        if place and abs(place[0]) <= 90 and abs(place[1]) <= 180:
            yield Fix(*place, time_of_day, dated.date() if dated else None)


def _disagree(moment: datetime, known: datetime, both_dated: bool) -> bool:
    return abs((moment if both_dated else _nearest(moment.time(), known)) - known) > MAX_DISAGREEMENT


def _is_fix(sentence: pynmea2.NMEASentence) -> bool:
    """Dead reckoning, typed-in and simulated positions are not fixes."""
    if not (sentence.lat and sentence.lon and sentence.lat_dir in ("N", "S") and sentence.lon_dir in ("E", "W")):
        return False
    if sentence.sentence_type == "GGA":
        return sentence.gps_qual in (1, 2, 3, 4, 5)
    if sentence.sentence_type == "GNS":
        return not set(sentence.mode_indicator).isdisjoint("ADPRF")
    mode = sentence.data[11:12] if sentence.sentence_type == "RMC" else sentence.data[6:7]
    # The oldest form of GLL has no status.
    return (sentence.status == "A" or len(sentence.data) < 6) and mode not in (["N"], ["E"], ["M"], ["S"])


def _stated_day(sentence: pynmea2.NMEASentence) -> date | None:
    day = None
    if sentence.sentence_type == "RMC" and isinstance(sentence.datestamp, date):
        day = sentence.datestamp
    elif sentence.sentence_type == "ZDA" and re.fullmatch(r"\d\d?,\d\d?,(?:19|20)?\d\d", ",".join(sentence.data[1:4])):
        day = date(sentence.year + 2000 * (sentence.year < 100), sentence.month, sentence.day)
    return day + ROLL_OVER if day and day.year < 2000 else day


def _nearest(time_of_day: time, known: datetime) -> datetime:
    """That time on whichever day puts it nearest to a known moment, so that midnight is crossed rightly."""
    same_day = datetime.combine(known.date(), time_of_day, timezone.utc)
    return same_day + timedelta(days=round((known - same_day) / timedelta(days=1)))
