"""Moments as text: as Haulwatch writes them, as people type them, and as recorders put them in file names."""

import re
from contextlib import suppress
from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from haulwatch.errors import HaulwatchError


def utc_text(unix_s: float) -> str:
    return text_of(datetime.fromtimestamp(unix_s, timezone.utc))


def unix_s_of(utc: str) -> float:
    return datetime_of(utc).timestamp()


# A recorder whose clock was never set starts from 1970 or 2000.
EARLIEST_YEAR = 2005
_FIELDS = ("year", "month", "day", "hour", "minute", "second")
_DATE = r"(?<!\d)(?P<year>20\d\d)[-_./]?(?P<month>[01]\d)[-_./]?(?P<day>[0-3]\d)"
_ZONE = r"(?P<zone> ?(?:Z|UTC)(?![a-z])|(?:\+|-(?=\d\d:)|(?<=:\d\d)-|(?<=\.\d{3})-)[01]\d:?[0-5]\d(?!\d))?"
_SECONDS = r"(?(mark)[-_.:m/])(?P<second>[0-5]\d)(?:[.,](?P<part>\d{1,6})|(?P<milli>\d{3}))?"
# The first has seconds. The others need separators, since so short a run of digits is as likely a serial number.
_SPELLINGS = [
    re.compile(_DATE + time_of_day + r"(?!\d)" + _ZONE, re.IGNORECASE)
    for time_of_day in (
        r"[-_ ]?(?:T|at |/|/[^/]*?(?<!\d))?(?P<hour>[0-2]\d)(?P<mark>[-_.:h/])?(?P<minute>[0-5]\d)" + _SECONDS,
        r"[T ](?P<hour>[0-2]?\d):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d))?",
        r"[-_T ](?P<hour>[0-2]\d)[-_.h](?P<minute>[0-5]\d)",
    )
]


def zone_named(name: str) -> tzinfo:
    if offset := re.fullmatch(r"(?:UTC)?([+-])([01]?\d)(?::?([0-5]\d))?", name, re.IGNORECASE):
        return timezone(int(f"{offset[1]}1") * timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)))
    try:
        return timezone.utc if name.upper() in ("UTC", "Z") else ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise HaulwatchError(f"no time zone {name!r}; give one such as America/Anchorage or -09:00") from None


def time_in(text: str, zone: tzinfo) -> tuple[float, str] | None:
    """The first date and time in `text`, year first, in seconds since 1970, and the text without it."""
    for found in (found for spelling in _SPELLINGS for found in spelling.finditer(text)):
        parts = found.groupdict("")
        year, month, day, hour, minute, second = (int(parts.get(name) or 0) for name in _FIELDS)
        with suppress(ValueError):
            own_zone = zone_named(parts["zone"].strip()) if parts["zone"] else zone
            moment = datetime(year, month, day, hour, minute, second, tzinfo=own_zone)
            if moment.year >= EARLIEST_YEAR:
                between = text[found.end("day") : found.start("hour")]
                fraction_s = float(f"0.{parts.get('part') or parts.get('milli') or 0}")
                return moment.timestamp() + fraction_s, text[: found.start()] + between + text[found.end() :]
    return None


def typed_time(text: str, zone: tzinfo) -> float:
    """Raises ValueError with a message for the user."""
    found = time_in(text, zone)
    if found is None or found[1].strip(" Tt_-"):
        raise ValueError(f"{text!r} should be a date and time with the year first, such as 2027-01-31 14:05:00")
    return found[0]


def datetime_of(utc: str) -> datetime:
    return datetime.fromisoformat(utc.replace("Z", "+00:00"))


def text_of(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
