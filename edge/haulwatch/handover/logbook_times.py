"""Dates and times of day as a skipper types them. What cannot be read raises ValueError, with a message for them."""

import calendar
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, timedelta

# Day, month and year, in the orders in which people write them.
ORDERS = {"day first": "dmy", "month first": "mdy", "year first": "ymd"}
_MONTHS = {
    name.casefold(): number for names in (calendar.month_name, calendar.month_abbr) for number, name in enumerate(names)
}
_MONTHS |= {"sept": 9}
_CLOCK = (
    r"(?P<hour>\d{1,2})(?:[:.h]?(?P<minute>\d\d)(?:[:.]\d\d(?:\.\d+)?)?)?\s*(?:(?P<half>[ap])\.?m?\.?|h(?:rs?)?\.?)?"
)
_AFTER_A_DATE = re.compile(r"(?:\s+|(?<=\d)T)(\d{1,2}[:h]\d\d.*|\d{1,2}(?:\.\d\d)?\s*[ap]\.?m\.?)$", re.IGNORECASE)


def split_moment(cell: str) -> tuple[str, str]:
    """A cell that may have a time after its date."""
    if found := _AFTER_A_DATE.search(cell) or re.fullmatch(r"\S+[-/.]\S+[-/.]\S+\s+(\d{3,4})", cell):
        return cell[: found.start(1)].rstrip(" T,"), found[1]
    return cell, ""


def time_of_day(cell: str) -> tuple[timedelta, bool]:
    """From midnight, as the clock shows it, with whether it says that it is UTC."""
    plain, zones = re.subn(r"\s*(?:z|utc|gmt)$", "", cell.casefold())
    if found := re.fullmatch(_CLOCK, {"noon": "12:00", "midnight": "0:00"}.get(plain, plain)):
        hour, minute = int(found["hour"]), int(found["minute"] or 0)
        if minute < 60 and (hour, minute) <= ((12, 59) if found["half"] else (24, 0)):
            hour = hour % 12 + 12 * (found["half"] == "p") if found["half"] else hour
            return timedelta(hours=hour, minutes=minute), bool(zones)
    raise ValueError(f"the time should be such as 14:05, 1405 or 2:05 pm, not {cell!r}")


def date_in(cell: str, order: str, near: date) -> date | None:
    """Where the cell leaves the order open, it is taken as given. With no year, it is the one nearest to `near`."""
    words = re.findall(r"[a-z]+|\d+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", cell.casefold()))
    numbers, months = [e for e in words if e.isdigit()], [_MONTHS[e] for e in words if e in _MONTHS]
    if len(numbers) == 1 and len(numbers[0]) == 8:
        numbers = [numbers[0][:4], numbers[0][4:6], numbers[0][6:]]
    if numbers and len(numbers[0]) == 4:
        order = "ymd"
    elif months:
        order = "dmy"
    order = order.replace("m", "") if months else order
    order = order.replace("y", "") if len(numbers) < len(order) else order
    if len(numbers) != len(order):
        return None
    parts = dict(zip(order, map(int, numbers), strict=True)) | ({"m": months[0]} if months else {})
    years = [parts["y"] + 2000 * (parts["y"] < 100)] if "y" in parts else range(near.year - 1, near.year + 2)
    days = []
    for year in years:
        with suppress(ValueError, OverflowError):
            days.append(date(year, parts["m"], parts["d"]))
    return min(days, key=lambda each: abs(each - near), default=None)


def dates_in(cells: Sequence[str], first: date, last: date) -> dict[str, date | None]:
    """One order holds for a whole logbook: the one that puts most of its dates between those of the trip."""
    readings = {name: {cell: date_in(cell, order, first) for cell in cells} for name, order in ORDERS.items()}

    def merit(name: str) -> tuple[int, int]:
        days = [each for each in readings[name].values() if each]
        return len(days), sum(first - timedelta(1) <= each <= last + timedelta(1) for each in days)

    best, second, _ = sorted(readings, key=merit, reverse=True)
    if merit(best) == merit(second) and merit(best)[1] and readings[best] != readings[second]:
        cell = next(each for each in cells if readings[best][each] != readings[second][each])
        raise ValueError(f"the date {cell!r} could be {best} or {second}. Write it as 2027-03-01, or name the month")
    return readings[best]
