"""CSV files as people save them: with any usual separator, empty rows, or a title above the header."""

import csv
import io
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from haulwatch.errors import HaulwatchError

MAX_SHEET_BYTES = 500_000_000
_FORMULA_MARKS = ("=", "+", "-", "@", "\t", "\r")
Row = tuple[int, list[str]]


def as_text(cell: object) -> object:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_MARKS) else cell


def _as_meant(cell: str) -> str:
    return (cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_MARKS) else cell).strip()


def read_rows(path: Path) -> list[Row]:
    """The rows that are not empty, each with its line number."""
    try:
        if path.stat().st_size > MAX_SHEET_BYTES:
            raise HaulwatchError(f"{path}: larger than the limit of 500 MB for a CSV file")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise HaulwatchError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise HaulwatchError(f"{path}: not UTF-8 text; save it as CSV UTF-8") from error
    opening = [line for line in text[:20_000].splitlines() if not line.startswith("#")]
    # Decimal commas can outnumber semicolons, so a separator is judged by how many rows have it at all.
    separator = max("\t;|,", key=lambda mark: (sum(mark in line for line in opening) > len(opening) / 2, mark != ","))
    separator = separator if any(separator in line for line in opening) else ","
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        rows = [(reader.line_num, [_as_meant(cell) for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise HaulwatchError(f"{path}, line {reader.line_num}: {error}; check its quotation marks") from error
    return [(line, cells) for line, cells in rows if any(cells)]


def read_records(path: Path, required: Sequence[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """The rows under the first one that names the `required` columns, by lower-case column name."""
    rows = iter(read_rows(path))
    named = (["_".join(cell.casefold().split()) for cell in cells] for _, cells in rows)
    header = next((names for names in named if set(required) <= set(names)), None)
    if header is None:
        raise HaulwatchError(f"{path}: no header row names the columns {', '.join(required)}")
    for line, cells in rows:
        yield line, dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))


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


def whole_number_in(cell: str, meaning: str) -> int:
    if re.fullmatch(r"[1-9]\d{0,2}[.,]000", cell):
        raise ValueError(f"the {meaning} {cell!r} could be read two ways; save it with no thousands separator")
    value = number_in(re.sub(r"[.,]", "", cell) if re.fullmatch(r"[1-9]\d{0,2}([.,]\d{3})+", cell) else cell, meaning)
    if not value.is_integer() or abs(value) > 2**53:
        raise ValueError(f"the {meaning} should be a whole number, not {cell!r}")
    return int(value)


def box_in(cells: Sequence[str], meanings: Sequence[str]) -> list[float]:
    """A thousands separator that was read as a decimal mark always leaves a box under a pixel wide or high."""
    box = [number_in(*pair) for pair in zip(cells, meanings, strict=True)]
    if min(box[2] - box[0], box[3] - box[1]) < 1:
        raise ValueError(
            f"the box is empty; it should be {', '.join(meanings)}, in pixels, with no thousands separators"
        )
    return box
