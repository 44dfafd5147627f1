"""Results on standard output."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Table

if TYPE_CHECKING:
    from haulwatch.trip.fish import Fish


def _cell(value: object) -> str:
    if value is None:
        return "-"
    return f"{value:.4g}" if isinstance(value, float) and abs(value) < 1000 else str(value)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int = 1) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for position, column in enumerate(columns):
        table.add_column(column, justify="left" if position < text_columns else "right", overflow="fold")
    for row in rows:
        table.add_row(*map(_cell, row))
    Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200).print(table)


def print_figures(figures: Mapping[str, Any], as_json: bool) -> None:
    """Plain figures line by line, then each nested mapping: a table where it holds rows, else one line."""
    if as_json:
        print(json.dumps(figures, indent=2))
        return
    width = max(map(len, figures))
    for name, value in figures.items():
        title = name.replace("_", " ")
        if not isinstance(value, Mapping):
            print(f"{title:<{width}}  {_cell(value)}")
        elif value and all(isinstance(row, Mapping) for row in value.values()):
            columns = list(dict.fromkeys(column for row in value.values() for column in row))
            print()
            rows = ([key, *(row.get(column) for column in columns)] for key, row in value.items())
            print_table([title, *(column.replace("_", " ") for column in columns)], rows)
        else:
            print(f"{title:<{width}}  " + ", ".join(f"{key} {_cell(each)}" for key, each in value.items()))


def print_totals(fish: Iterable["Fish"]) -> None:
    from haulwatch.formats.terms import Outcome
    from haulwatch.trip.fish import Total, totals

    def figures(some: Sequence[Total]) -> list[int]:
        return [*(sum(total.outcomes[each] for total in some) for each in Outcome), sum(total.count for total in some)]

    counted = totals(fish)
    catch, others = ([total for total in counted if total.naming.catch == wanted] for wanted in (True, False))
    rows = [[total.naming.label, total.naming.level, *figures([total])] for total in catch]
    rows.append(["Total catch", "", *figures(catch)])
    rows += [[total.naming.label, "not catch", *figures([total])] for total in others]
    outcomes = ["Outcome unknown" if each == Outcome.UNKNOWN else each.capitalize() for each in Outcome]
    print_table(["Label", "Level", *outcomes, "Fish"], rows, text_columns=2)
