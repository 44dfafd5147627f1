"""Moments as text: as Haulwatch writes them, as people type them, and as recorders put them in file names."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from haulwatch.errors import HaulwatchError


def datetime_of(utc: str) -> datetime:
    return datetime.fromisoformat(utc.replace("Z", "+00:00"))


def text_of(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def to_the_second(unix_s: float) -> str:
    return utc_text(unix_s)[:19] + "Z"


def utc_text(unix_s: float) -> str:
    return text_of(datetime.fromtimestamp(unix_s, timezone.utc))


def unix_s_of(utc: str) -> float:
    return datetime_of(utc).timestamp()


# A recorder whose clock was never set starts from 1970 or 2000.
EARLIEST_YEAR = 2005
DATE = r"(?<!\d)(?P<year>20\d\d)[-_./]?(?P<month>[01]\d)[-_./]?(?P<day>[0-3]\d)"
_FIELDS = ("year", "month", "day", "hour", "minute", "second")
_BETWEEN = r"(?P<between>[-_ ]?(?:T|at )?| - |, )"
_SECONDS = r"(?(mark)(?:(?P=mark)|m))(?P<second>[0-5]\d)(?:[.,](?P<part>\d{1,6})|(?P<milli>\d{3}))?"
_ZONE = (
    r"(?P<zone>[ _]?(?:UTC|GMT)[+-][01]?\d(?::?[0-5]\d)?(?!\d)|[ _]?(?:Z|UTC|GMT)(?![a-z])"
    r"| ?[+-][01]\d:?(?:00|30|45)(?!\d))?"
)
# Those with no seconds need separators, since so short a run of digits is as likely a serial number.
_SPELLINGS = [
    re.compile(DATE + _BETWEEN + time_of_day + r"(?!\d)" + _ZONE, re.IGNORECASE)
    for time_of_day in (
        r"(?P<hour>[01]?\d)[-_.:]?(?P<minute>[0-5]\d)(?:[-_.:]?(?P<second>[0-5]\d))?[-_\s]?(?P<half>[AP])\.?M(?![a-z])",
        r"(?P<hour>[0-2]\d)(?P<mark>[-_.:h])?(?P<minute>[0-5]\d)" + _SECONDS,
        r"(?P<channel>\d{1,3})[-_ ](?P<hour>[0-2]\d)(?P<mark>[-_.:h])?(?P<minute>[0-5]\d)" + _SECONDS,
        r"(?<=[T ])(?P<hour>[0-2]?\d):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d))?",
        r"(?<=[-_T ])(?P<hour>[0-2]\d)[-_.h](?P<minute>[0-5]\d)",
    )
]
# A file seldom runs longer, so `14.05.00-1430` gives its end, and no zone.
LONGEST_FILE_MIN = 120


@dataclass(frozen=True)
class Written:
    """A date and time as some text has them, with its `zone` if it says. `rest` is that text without them."""

    local: datetime
    zone: tzinfo | None
    rest: str

    def unix_s(self, zone: tzinfo, fold: int = 0) -> float:
        """With a `fold` of 1, the second time that the clocks showed it."""
        return self.local.replace(tzinfo=self.zone or zone, fold=fold).timestamp()


def zone_named(name: str) -> tzinfo:
    if offset := re.fullmatch(r"(?:UTC)?([+-])([01]?\d)(?::?([0-5]\d))?", name, re.IGNORECASE):
        return timezone(int(f"{offset[1]}1") * timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)))
    try:
        return timezone.utc if name.upper() in ("UTC", "Z") else ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise HaulwatchError(f"no time zone {name!r}; give one such as America/Anchorage or -09:00") from None


def written_in(parts: Mapping[str, str], rest: str) -> Written | None:
    """From a match's groups. None where there is no such moment."""
    year, month, day, hour, minute, second = (int(parts.get(name) or 0) for name in _FIELDS)
    if half := parts.get("half"):
        hour = hour % 12 + 12 * (half[0] in "Pp")
    micro = round(1e6 * float(f"0.{parts.get('part') or parts.get('milli') or 0}"))
    zone = parts.get("zone", "").strip(" _").upper().replace("GMT", "UTC")
    if re.fullmatch(r"-\d{4}", zone) and parts["between"].upper() != "T" and ":" not in parts.get("mark", ":"):
        is_an_end = 0 < (60 * int(zone[1:3]) + int(zone[3:]) - 60 * hour - minute) % 1440 <= LONGEST_FILE_MIN
        zone = "" if is_an_end or int(zone[1:3]) > 12 else zone
    with suppress(ValueError):
        local = datetime(year + 2000 * (year < 100), month, day, hour, minute, second, micro)  # noqa: DTZ001
        if EARLIEST_YEAR <= local.year < 2100:
            return Written(local, zone_named(zone) if zone else None, rest)
    return None


def time_in(text: str) -> Written | None:
    """The first date and time in `text`, year first."""
    matches = (found for spelling in _SPELLINGS for found in spelling.finditer(text))
    return next(filter(None, (written_in(e.groupdict(""), _around(e)) for e in matches)), None)


def _around(found: re.Match[str]) -> str:
    return found.string[: found.start()] + found.groupdict("").get("channel", "") + found.string[found.end() :]


def typed_time(text: str, zone: tzinfo) -> float:
    """Raises ValueError with a message for the user."""
    found = time_in(text)
    if found is None or found.rest.strip():
        raise ValueError(f"{text!r} should be a date and time with the year first, such as 2027-01-31 14:05:00")
    return found.unix_s(zone)
