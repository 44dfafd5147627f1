"""A skipper's logbook, from CSV: a row for each species in each haul, or a column for each species."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta, timezone, tzinfo
from itertools import islice
from pathlib import Path

from haulwatch.errors import HaulwatchError, did_you_mean
from haulwatch.formats.sheets import Row, number_in, read_rows, whole_number_in
from haulwatch.handover.logbook_columns import (
    COUNT,
    KILOS,
    KINDS,
    LOST,
    NO_CATCH,
    POUNDS,
    Find,
    Header,
    fate_in,
    unit_in,
    words_in,
)
from haulwatch.handover.logbook_times import dates_in, split_moment, time_of_day
from haulwatch.system.progress import say

MAX_ROWS, MAX_FAULTS_SHOWN = 100_000, 10
# A time that goes back so far, on a row with no date of its own, is after midnight.
OVERNIGHT_S = 12 * 3600
_NOTHING = ("", "-", "\u2013", "nil", "none", "n/a")
_DITTO = ('"', "''", "\u201d", "\u3003", "do", "ditto", "same")
_SUMS = re.compile(r"\b((sub)?totals?|sum)\b", re.IGNORECASE)
_OF_A_HAUL = ("date", "time", "haul")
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
class _Entry:
    """`said` is by kind of column, with what the row leaves to those above. Its `own` kinds are not left so."""

    line: int
    cells: list[str]
    said: dict[str, str]
    own: set[str]


def read_logbook(
    path: Path, find: Find, names: Sequence[str], zone: tzinfo, days: tuple[date, date]
) -> list[LoggedHaul]:
    """`find` knows the species by any name or code. `days` are the trip's first and last, and settle 03/04."""
    if len(rows := list(islice(read_rows(path), MAX_ROWS + 1))) > MAX_ROWS:
        raise HaulwatchError(f"{path}: has more than the limit of {MAX_ROWS:,} rows")
    try:
        header, rows = _split_at_the_header(rows, find)
        _require_nothing_passed_over(header, rows, names)
        entries = list(_filled_down(header, rows))
        dates = dates_in(list(dict.fromkeys(each.said["date"] for each in entries)), *days)
    except ValueError as error:
        raise HaulwatchError(f"{path}: {error}") from None
    if header.unused:
        say(f"{path}: not used: {', '.join(header.cells[place] for place in header.unused)}")
    hauls, faults, haul = dict[tuple[object, ...], LoggedHaul](), [], None
    for entry in entries:
        try:
            haul = _haul_in(entry, dates, timezone.utc if header.is_utc else zone, haul)
            # Where a row has every species, and nothing else tells hauls apart, each row is one.
            is_alone = not (haul.name or haul.unix_s or {"species", "fate"} & {*header.places})
            haul = hauls.setdefault((haul.name, haul.day, haul.unix_s, is_alone and entry.line), haul)
            for key, amount in _amounts_in(header, entry, find, names):
                haul.amounts[key] = haul.amounts.get(key, 0) + amount
        except ValueError as error:
            faults.append(f"{path}, line {entry.line}: {error}")
    if faults or not hauls:
        raise HaulwatchError("\n".join(faults[:MAX_FAULTS_SHOWN]) or f"{path}: has no row under its header")
    return list(hauls.values())


def _split_at_the_header(rows: list[Row], find: Find) -> tuple[Header, list[Row]]:
    for place, (_, cells) in enumerate(rows[:50]):
        if (header := Header(cells, find)).is_whole:
            header.settle()
            body = ((line, own + [""] * len(cells)) for line, own in rows[place + 1 :] if own != cells)
            return header, [row for row in body if not _is_of_totals(header, row[1])]
    raise ValueError(
        "no row is a header. It needs a date and a time of hauling, and either a species with a count or a weight, "
        "or a column for each species"
    )


def _is_of_totals(header: Header, cells: list[str]) -> bool:
    """A row that says what it is of may have the word in a remark."""
    telling = [cells[place] for place in header.places.values() if cells[place]]
    return any(map(_SUMS.search, telling or cells))


def _require_nothing_passed_over(header: Header, rows: list[Row], names: Sequence[str]) -> None:
    """Such as a species that was misspelt, or a fate under a heading of the skipper's own."""
    for place in header.unused:
        heading, column = header.cells[place], [cells[place] for _, cells in rows]
        may_be_a_species = "species" not in header.places and not re.search(NO_CATCH, words_in(heading))
        hint = may_be_a_species and did_you_mean(heading, names)
        if hint and any(cell[:1].isdigit() for cell in column):
            raise ValueError(f"the column {heading!r} is no species of this trip{hint}")
        if "fate" not in header.places and any(re.fullmatch(LOST, words_in(cell)) for cell in column):
            raise ValueError(f"the column {heading!r} says that some fish were not kept. Head it Fate")
    for line, cells in rows:
        headless = (cell for place, cell in enumerate(cells) if place and not any(header.cells[place : place + 1]))
        if stray := next(filter(str.isdigit, headless), None):
            raise ValueError(f"line {line} has {stray} under no heading. Give it one, or quote a number with a comma")


def _filled_down(header: Header, rows: list[Row]) -> Iterator[_Entry]:
    """A date, a time or a number that is left blank is the last row's, until a new haul begins. So is any ditto."""
    last = dict.fromkeys(KINDS, "")
    for line, cells in rows:
        said = {kind: cells[header.places[kind]] if kind in header.places else "" for kind in KINDS}
        said["date"], within = split_moment(said["date"])
        said["time"] = split_moment(said["time"])[1] or said["time"] or within
        own = {kind for kind in KINDS if said[kind] and said[kind].casefold() not in _DITTO}
        if not any(said.values()):
            if any(cells[each.place] for each in header.figures):
                raise ValueError(f"line {line} has figures and nothing else. Say what they are of, or write Total")
            continue
        is_another = any(last[kind] != said[kind] for kind in own & {*_OF_A_HAUL})
        carried = {"date"} if is_another else {*_OF_A_HAUL}
        last = {k: said[k] if k in own else last[k] if said[k] or k in carried else "" for k in KINDS}
        yield _Entry(line, cells, last, own)


def _haul_in(entry: _Entry, dates: dict[str, date | None], zone: tzinfo, last: LoggedHaul | None) -> LoggedHaul:
    said, above = entry.said, None if "date" in entry.own else last
    if not (day := above.day if above else dates[said["date"]]):
        raise ValueError(f"the date should be such as 2027-03-01, 1/3/27 or 1 March, not {said['date']!r}")
    if not said["time"]:
        return LoggedHaul(said["haul"], day, None)
    since_midnight, is_utc = time_of_day(said["time"])
    moment = datetime(day.year, day.month, day.day, tzinfo=timezone.utc if is_utc else zone) + since_midnight
    if above and above.unix_s and above.unix_s - moment.timestamp() >= OVERNIGHT_S:
        day, moment = day + timedelta(1), moment + timedelta(1)
    return LoggedHaul(said["haul"], day, moment.timestamp())


def _amounts_in(header: Header, entry: _Entry, find: Find, names: Sequence[str]) -> Iterator[tuple[Key, float]]:
    said = entry.said
    for figure in header.figures:
        if (cell := entry.cells[figure.place].casefold()) in _NOTHING:
            continue
        if not (label := figure.label or (naming.label if (naming := find(said["species"])) else None)):
            hint = did_you_mean(said["species"], names)
            raise ValueError(f"{said['species']!r} is no species of this trip{hint}; --taxonomy can give more names")
        number, words = _split_amount(cell, said["unit"])
        unit = unit_in(words) or figure.kg_a_unit
        if unit is not None and math.isnan(unit):
            raise ValueError(f"is {header.cells[figure.place]!r} in lb or kg? Add that to its heading")
        amount = whole_number_in(number, "count") if unit is None else unit * _weight_in(number)
        if amount < 0:
            raise ValueError(f"{cell!r} is below 0")
        is_kept = _is_kept(said["fate"]) if figure.is_kept is None else figure.is_kept
        yield (label, is_kept, "count" if unit is None else "kg"), amount


def _split_amount(cell: str, unit: str) -> tuple[str, str]:
    """Its number, and the words for its unit."""
    found = re.fullmatch(r"(?:~|approx\.?|about)?\s*(.*\d)([a-z. ]*)", cell)
    number, words = (found[1], words_in(f"{found[2]} {unit}")) if found else (cell, "")
    if re.sub(f"{POUNDS}|{KILOS}|{COUNT}", "", words).strip():
        raise ValueError(f"give a count, or a weight in lb or kg, not {number} {words}")
    return number, words


def _weight_in(cell: str) -> float:
    """Nobody logs kilograms of catch to the gram, so three digits after a comma are thousands."""
    return number_in(cell if cell[:2] == "0," else re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", cell), "weight")


def _is_kept(cell: str) -> bool:
    """R may be retained or released, so it is not taken."""
    words = words_in(cell)
    if (is_kept := {"": True, "k": True, "d": False}.get(words, fate_in(words))) is None:
        raise ValueError(f"write kept or discarded, not {cell!r}")
    return is_kept
