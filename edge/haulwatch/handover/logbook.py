"""A skipper's logbook, from CSV: a row for each species in each haul, or a column for each species."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timezone, tzinfo
from itertools import islice
from pathlib import Path

from haulwatch.errors import HaulwatchError, did_you_mean
from haulwatch.formats.sheets import Row, number_in, read_rows, whole_number_in
from haulwatch.handover.logbook_times import dates_in, split_moment, time_of_day
from haulwatch.species.decision import Naming
from haulwatch.system.progress import say

MAX_ROWS, MAX_FAULTS_SHOWN = 100_000, 10
KG_A_POUND = 0.45359237
# What a column is, by the words in its heading. The first that fits is taken.
_COLUMNS = {
    "unused": r"\b(set(ting)? (date|time)|(date|time) set|(end|finish|stop)\w*|hooks?|skates?|depth|lat\w*|lon\w*)\b",
    "date": r"\b(date\w*|day|when)\b",
    "time": r"\b(time|start\w*|hauled|hour|utc)\b",
    "haul": r"^(haul|set|string|line|shot)( (no|nr|num|number|id))?$",
    "fate": r"^(disposition|fate|status|outcome|(kept|retained) (or )?(discarded|released))$",
    "species": r"^(species|spp?|fish|name|kind|common name)( (name|code|caught))?$",
}
_LOST, _KEPT = r"\b(discard\w*|releas\w*|lost|thrown|returned|dropped)\b", r"\b(kept|keep|retained|landed)\b"
_POUNDS, _KILOS, _WEIGHT = r"\b(lbs?|pounds?)\b", r"\b(kgs?|kilos?|kilograms?)\b", r"\b(weight|wt|round|dressed)\b"
_COUNT = r"\b(count|number|num|no|nr|qty|quantity|pieces|pcs|fish|catch|of|total|est\w*|in)\b"
_NOTHING = ("", "-", "\u2013", "nil", "none", "n/a")
_DITTO = ("", '"', "''", "\u201d", "\u3003", "do", "ditto", "same")
_SUMS = re.compile(r"((sub|grand|trip|day|haul) ?)?(totals?|sum):?", re.IGNORECASE)
# A label, whether it was kept, and whether that is a count or kilograms.
Key = tuple[str, bool, str]


@dataclass
class LoggedHaul:
    """`unix_s` is None where the logbook has only its `day`. `name` is the skipper's own number for it."""

    name: str
    day: date
    unix_s: float | None
    amounts: dict[Key, float] = field(default_factory=dict)


@dataclass(frozen=True)
class _Figure:
    """A column of numbers. One with no `label` is of the row's species, and `is_kept` may be left to the row too.

    A count has no `kg_a_unit`, and a weight whose heading gives no unit has NaN.
    """

    place: int
    label: str | None
    is_kept: bool | None
    kg_a_unit: float | None


class _Header:
    def __init__(self, cells: Sequence[str], find: Callable[[str], Naming | None]) -> None:
        self.places: dict[str, int] = {}
        self.figures: list[_Figure] = []
        self.others: list[int] = []
        self.cells, self.is_utc = cells, False
        for place, cell in enumerate(cells):
            words = " ".join(re.findall(r"[^\W_]+", cell.casefold().replace("#", " no ")))
            kind = None if find(cell) else next((k for k in _COLUMNS if re.search(_COLUMNS[k], words)), None)
            if kind and (kind == "unused" or kind not in self.places):
                self.places[kind] = place
                self.is_utc |= kind in ("date", "time") and bool(re.search(r"\b(utc|gmt)\b", words))
            elif figure := self._figure(place, words, find(cell), find):
                self.figures.append(figure)
            elif cell:
                self.others.append(place)

    def _figure(
        self, place: int, words: str, whole: Naming | None, find: Callable[[str], Naming | None]
    ) -> _Figure | None:
        if whole:
            return _Figure(place, whole.label, None, None)
        rest = " ".join(re.sub("|".join((_LOST, _KEPT, _POUNDS, _KILOS, _WEIGHT, _COUNT)), "", words).split())
        if not words or (rest and not find(rest)):
            return None
        unit = KG_A_POUND if re.search(_POUNDS, words) else 1 if re.search(_KILOS, words) else None
        if unit is None and re.search(_WEIGHT, words):
            unit = math.nan
        is_kept = False if re.search(_LOST, words) else True if re.search(_KEPT, words) else None
        return _Figure(place, naming.label if rest and (naming := find(rest)) else None, is_kept, unit)


def read_logbook(
    path: Path, find: Callable[[str], Naming | None], names: Sequence[str], zone: tzinfo, days: tuple[date, date]
) -> list[LoggedHaul]:
    """`find` knows the species by any name or code. `days` are the trip's first and last, and settle 03/04."""
    if len(rows := list(islice(read_rows(path), MAX_ROWS + 1))) > MAX_ROWS:
        raise HaulwatchError(f"{path}: has more than the limit of {MAX_ROWS:,} rows")
    header, rows = _split_at_the_header(path, rows, find)
    _require_every_number_read(path, header, rows, names)
    entries = list(_filled_down(header, rows))
    try:
        dates = dates_in(list(dict.fromkeys(each["date"] for _, each, _ in entries)), *days)
    except ValueError as error:
        raise HaulwatchError(f"{path}: {error}") from None
    hauls, faults = dict[tuple[object, ...], LoggedHaul](), []
    for line, said, cells in entries:
        try:
            haul = _haul_in(said, dates, timezone.utc if header.is_utc else zone)
            haul = hauls.setdefault((haul.name, haul.day, haul.unix_s), haul)
            for key, amount in _amounts_in(header, said, cells, find, names):
                haul.amounts[key] = haul.amounts.get(key, 0) + amount
        except ValueError as error:
            faults.append(f"{path}, line {line}: {error}")
    if faults or not hauls:
        raise HaulwatchError("\n".join(faults[:MAX_FAULTS_SHOWN]) or f"{path}: has no row under its header")
    return list(hauls.values())


def _split_at_the_header(
    path: Path, rows: list[Row], find: Callable[[str], Naming | None]
) -> tuple[_Header, list[Row]]:
    for place, (_, cells) in enumerate(rows[:50]):
        header = _Header(cells, find)
        if "date" not in header.places and "time" in header.places:
            header.places["date"] = header.places.pop("time")
        if "species" not in header.places:
            header.figures = [each for each in header.figures if each.label]
        if "date" in header.places and header.figures:
            body = (row for row in rows[place + 1 :] if row[1] != cells and not any(map(_SUMS.fullmatch, row[1])))
            return header, [(line, cells + [""] * len(header.cells)) for line, cells in body]
    raise HaulwatchError(
        f"{path}: no row is a header. It needs a date and a time of hauling, and either a species with a count or a "
        "weight, or a column for each species"
    )


def _require_every_number_read(path: Path, header: _Header, rows: list[Row], names: Sequence[str]) -> None:
    """A column of numbers that is passed over may be a species that was misspelt."""
    for place in header.others:
        heading, hint = header.cells[place], did_you_mean(header.cells[place], names)
        if hint and "species" not in header.places and any(cells[place][:1].isdigit() for _, cells in rows):
            raise HaulwatchError(f"{path}: the column {heading!r} is no species of this trip{hint}")
    if header.others:
        say(f"{path}: not used: {', '.join(header.cells[place] for place in header.others)}")


def _filled_down(header: _Header, rows: list[Row]) -> Iterator[tuple[int, dict[str, str], list[str]]]:
    """A date, a time or a number that is left blank is the last row's, until a new haul begins."""
    last = dict.fromkeys(("date", "time", "haul"), "")
    for line, cells in rows:
        said = {
            kind: cells[header.places[kind]] if kind in header.places else "" for kind in (*last, "species", "fate")
        }
        said["date"], within = split_moment(said["date"])
        said["time"] = split_moment(said["time"])[1] or said["time"] or within
        new = {kind: said[kind] for kind in last if said[kind].casefold() not in _DITTO}
        if new or said["species"] or any(cells[each.place] for each in header.figures):
            is_another = any(last[kind] != cell for kind, cell in new.items())
            last = ({"date": last["date"], "time": "", "haul": ""} if is_another else last) | new
            yield line, said | last, cells


def _haul_in(said: dict[str, str], dates: dict[str, date | None], zone: tzinfo) -> LoggedHaul:
    if not (day := dates[said["date"]]):
        raise ValueError(f"the date should be such as 2027-03-01, 1/3/27 or 1 March, not {said['date']!r}")
    if not said["time"]:
        return LoggedHaul(said["haul"], day, None)
    clock, is_utc = time_of_day(said["time"])
    return LoggedHaul(said["haul"], day, datetime.combine(day, clock, timezone.utc if is_utc else zone).timestamp())


def _amounts_in(
    header: _Header, said: dict[str, str], cells: list[str], find: Callable[[str], Naming | None], names: Sequence[str]
) -> Iterator[tuple[Key, float]]:
    for figure in header.figures:
        if (cell := cells[figure.place].casefold()) in _NOTHING:
            continue
        if not (label := figure.label or (naming.label if (naming := find(said["species"])) else None)):
            hint = did_you_mean(said["species"], names)
            raise ValueError(f"{said['species']!r} is no species of this trip{hint}; --taxonomy can give more names")
        number, unit = re.sub(r"^(?:~|approx\.?|about)\s*|\s*[a-z]+\.?$", "", cell), figure.kg_a_unit
        words = re.sub(r"[\d.,]+", " ", cell)
        unit = KG_A_POUND if re.search(_POUNDS, words) else 1 if re.search(_KILOS, words) else unit
        if unit is not None and math.isnan(unit):
            raise ValueError(f"is {header.cells[figure.place]!r} in lb or kg? Add that to its heading")
        amount = whole_number_in(number or cell, "count") if unit is None else unit * _weight_in(number or cell)
        if amount < 0:
            raise ValueError(f"{cell!r} is below 0")
        is_kept = _is_kept(said["fate"]) if figure.is_kept is None else figure.is_kept
        yield (label, is_kept, "count" if unit is None else "kg"), amount


def _weight_in(cell: str) -> float:
    """Nobody logs a catch to the gram, so three digits after a comma are thousands."""
    return number_in(re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", cell), "weight")


def _is_kept(cell: str) -> bool:
    """R may be retained or released, so it is not taken."""
    if re.search(_LOST, cell := cell.casefold()) or cell == "d":
        return False
    if re.search(_KEPT, cell) or cell in ("", "k"):
        return True
    raise ValueError(f"write kept or discarded, not {cell!r}")
