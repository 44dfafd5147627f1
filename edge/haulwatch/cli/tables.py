"""Tables and figures on standard output."""

import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from rich import box
from rich.console import Console
from rich.table import Table


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1000 else str(value).removesuffix(".0")
    return "-" if value is None else str(value)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int = 1) -> None:
    """In a narrow terminal the text columns wrap. A number is never split."""
    table, cells = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False), [[*map(_cell, row)] for row in rows]
    for position, column in enumerate(columns):
        values = [row[position] for row in cells]
        least = max((len(value) for value in values if re.fullmatch(r"[-+\d.:e]+", value)), default=1)
        justify: Literal["left", "right"] = "left" if position < text_columns else "right"
        table.add_column(column, justify=justify, overflow="fold", min_width=least)
    for row in cells:
        table.add_row(*row)
    console = Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200)
    console.print(table, crop=False)


def print_figures(figures: Mapping[str, Any], as_json: bool, wording: Mapping[str, str] | None = None) -> None:
    """Plain figures line by line, then each nested mapping: a table where it holds rows, else one line.

    `wording` has the words to print for a key that does not explain itself.
    """
    if as_json:
        print(json.dumps(figures, indent=2))
        return

    def worded(key: str) -> str:
        return (wording or {}).get(key, key.replace("_", " "))

    width = max(len(worded(name)) for name in figures)
    for name, value in figures.items():
        title = worded(name)
        if not isinstance(value, Mapping):
            print(f"{title:<{width}}  {_cell(value)}")
        elif value and all(isinstance(row, Mapping) for row in value.values()):
            columns = list(dict.fromkeys(column for row in value.values() for column in row))
            print()
            rows = ([key, *(row.get(column) for column in columns)] for key, row in value.items())
            print_table([title, *map(worded, columns)], rows)
        else:
            print(f"{title:<{width}}  " + ", ".join(f"{key} {_cell(each)}" for key, each in value.items()))


def transposed(table: Mapping[str, Mapping[str, Any]], wording: Mapping[str, str]) -> dict[str, dict[str, Any]]:
    """A row for each column, named in words, so that many figures fit a narrow screen."""
    columns = dict.fromkeys(column for row in table.values() for column in row)
    return {
        wording.get(column, column.replace("_", " ")): {key: row.get(column) for key, row in table.items()}
        for column in columns
    }
