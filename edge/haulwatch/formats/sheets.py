"""CSV files as people save them: with any usual separator, empty rows, or a title above the header."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, repeat
from pathlib import Path

from haulwatch.errors import HaulwatchError

MAX_SHEET_BYTES = 500_000_000
_FORMULA_MARKS = ("=", "+", "-", "@", "\t", "\r")
_SEPARATORS = "\t;|,"
_FIRST_SEPARATOR = re.compile(r'(?:"[^"]*"|[^\t;|,]*\d,\d+(?=[\t;|])|[^\t;|,"]*)([\t;|,])(?=.*\1)')
Row = tuple[int, list[str]]


def as_text(cell: object) -> object:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_MARKS) else cell


def _as_meant(cell: str) -> str:
    return (cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_MARKS) else cell).strip()


def _as_names(cells: Iterable[str]) -> list[str]:
    return ["_".join(cell.casefold().split()) for cell in cells]


def _separator_of(text: str, required: Sequence[str]) -> str:
    """A header tells best, since every row below it may hold another mark within a name."""
    opening = [line for line in text[:20_000].splitlines() if not line.startswith("#")]
    for line in opening if required else ():
        for mark in (each for each in _SEPARATORS if each in line):
            if set(required) <= set(_as_names(line.replace('"', "").split(mark))):
                return mark
    # Any mark may stand within a later cell, and a decimal comma within the first.
    firsts = Counter(found[1] for line in opening if (found := _FIRST_SEPARATOR.match(line)))
    return max(_SEPARATORS, key=lambda mark: (firsts[mark], mark != ",")) if firsts else ","


def read_rows(path: Path, required: Sequence[str] = ()) -> Iterator[Row]:
    """The rows that are not empty, each with its line number. A header, if it has one, names the `required` columns."""
    try:
        if path.stat().st_size > MAX_SHEET_BYTES:
            raise HaulwatchError(f"{path}: larger than the limit of 500 MB for a CSV file")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise HaulwatchError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise HaulwatchError(f"{path}: not UTF-8 text; save it as CSV UTF-8") from error
    reader = csv.reader(io.StringIO(text), delimiter=_separator_of(text, required), skipinitialspace=True, strict=True)
    try:
        for cells in filter(any, reader):
            if any(meant := list(map(_as_meant, cells))):
                yield reader.line_num, meant
    except csv.Error as error:
        raise HaulwatchError(f"{path}, line {reader.line_num}: {error}; check its quotation marks") from error


def read_records(path: Path, required: Sequence[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """The rows under the first one that names the `required` columns, by lower-case column name.

    A cell that lies under no name is kept under "".
    """
    rows = read_rows(path, required)
    header = next((names for _, cells in rows if set(required) <= set(names := _as_names(cells))), None)
    if header is None:
        raise HaulwatchError(f"{path}: no header row names the columns {', '.join(required)}")
    for line, cells in rows:
        named = zip(chain(header, repeat("")), cells, strict=False)
        yield line, dict.fromkeys(header, "") | {name: cell for name, cell in named if cell}


def number_in(cell: str, meaning: str) -> float:
    """Raises ValueError with a message for the user. Of a point and a comma, the later is the decimal mark."""
    plain = re.sub(r"(?<=\d)[\s'](?=\d{3})|[.,](?=\d{3}[.,])", "", cell)
    try:
        value = float(plain.replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(f"the {meaning} should be a number, not {cell!r}")
    return value


def shows_number(cell: str, value: object) -> bool:
    """Whether the cell is that value. A spreadsheet saves as many decimals as it shows."""
    decimals = len(found[1]) if (found := re.search(r"[.,]([0-9]+)$", cell)) else 0
    shown = cell.replace(",", "") if isinstance(value, int) else cell
    try:
        return abs(number_in(shown, "") - number_in(str(value), "")) <= 0.501 * 10**-decimals or shown == str(value)
    except ValueError:
        return False


def whole_number_in(cell: str, meaning: str) -> int:
    if re.fullmatch(r"[1-9]\d{0,2}[.,]000", cell):
        raise ValueError(f"the {meaning} {cell!r} could be read two ways; save it with no thousands separator")
    value = number_in(re.sub(r"[.,]", "", cell) if re.fullmatch(r"[1-9]\d{0,2}([.,]\d{3})+", cell) else cell, meaning)
    if not value.is_integer() or abs(value) > 2**53:
        raise ValueError(f"the {meaning} should be a whole number, not {cell!r}")
    return int(value)


def seconds_in(cell: str, meaning: str) -> float:
    """Seconds, or hours, minutes and seconds as a video player shows them."""
    return sum(number_in(part, meaning) * 60**n for n, part in enumerate(reversed(cell.split(":"))))


class FlatBox(ValueError):
    """A click with no drag leaves one."""


def box_in(cells: Sequence[str], meanings: Sequence[str]) -> list[float]:
    """A thousands separator that was read as a decimal mark always leaves a box under a pixel wide or high."""
    box = [number_in(*pair) for pair in zip(cells, meanings, strict=True)]
    if (side := min(box[2] - box[0], box[3] - box[1])) < 1:
        is_misread = side < 0 or any(re.fullmatch(r"[1-9][.,]\d{3}", cell) for cell in cells)
        raise (ValueError if is_misread else FlatBox)(
            f"the box is empty; it should be {', '.join(meanings)}, in pixels, with no thousands separators"
        )
    return box
