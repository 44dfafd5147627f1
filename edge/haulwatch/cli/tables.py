"""Results on standard output."""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from rich import box
from rich.console import Console
from rich.table import Table

if TYPE_CHECKING:
    from haulwatch.trip.fish import Fish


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


def print_wrong_fish(wrong_fish: Sequence[Mapping[str, Any]]) -> None:
    if not wrong_fish:
        print("\nNo fish was wrong.")
        return
    print("\nThe fish that were wrong:\n")
    rows = (
        [fish["video"], _moment(fish), fish["id"], fish["fault"], fish["true"], _as_logged(fish)] for fish in wrong_fish
    )
    print_table(["Video", "Time", "Id", "Fault", "True", "Logged"], rows, text_columns=6)


def _moment(fish: Mapping[str, Any]) -> str | None:
    if fish["time_s"] is None:
        return None if fish["frame"] is None else f"frame {fish['frame']}"
    return as_clock(fish["time_s"])


def as_clock(time_s: float) -> str:
    minutes, tenths = divmod(round(10 * time_s), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def _as_logged(fish: Mapping[str, Any]) -> str | None:
    hedged = fish["fault"] == "wrong species" and fish["best_species"] not in (None, fish["logged"])
    return f"{fish['logged']} (likeliest: {fish['best_species']})" if hedged else fish["logged"]


def print_totals(fish: Sequence["Fish"]) -> None:
    from haulwatch.formats.terms import Outcome
    from haulwatch.trip.fish import Total, Weights, moved_cameras, totals, unfamiliar_cameras

    def figures(some: Sequence[Total]) -> list[int]:
        return [*(sum(total.outcomes[each] for total in some) for each in Outcome), sum(total.count for total in some)]

    counted = totals(fish)
    catch, others = ([total for total in counted if total.naming.catch == wanted] for wanted in (True, False))
    rows = [[total.naming.label, total.naming.level, *figures([total])] for total in catch]
    rows.append(["Total catch", "", *figures(catch)])
    rows += [[total.naming.label, "not catch", *figures([total])] for total in others]
    outcomes = ["Outcome unknown" if each == Outcome.UNKNOWN else each.capitalize() for each in Outcome]
    print_table(["Label", "Level", *outcomes, "Fish"], rows, text_columns=2)
    caught = [each for each in fish if each.catch]
    if (weights := Weights.of(caught)).unweighed < len(caught):
        sums = [
            ("Kept", weights.kept_kg),
            ("Not kept", weights.not_kept_kg),
            ("Outcome unknown", weights.outcome_unknown_kg),
        ]
        lacking = f" {weights.unweighed} fish have no weight, and are not in that." * bool(weights.unweighed)
        print(" ".join(f"{name}: {kg:,.1f} kg." for name, kg in sums if kg is not None) + lacking)
    for (flag, label), count in Counter((each.flag, each.label) for each in fish if each.flag).items():
        print(f"{label}: {count} {flag}.")
    for camera, count in moved_cameras(fish).items():
        print(f"{camera}: {count} fish have no length, as the view is not the calibrated one. Calibrate it again.")
    for camera, count in unfamiliar_cameras(fish).items():
        print(
            f"{camera}: its picture is unfamiliar to this model. {count} fish are left to review; some may be missed."
        )


def print_proposals(fish: Sequence["Fish"]) -> None:
    named = Counter(each.label for each in fish if each.is_named_by_reviewer)
    if named:
        print_table(["Label", "Proposals named"], named.most_common())
    print(f"{len(fish) - named.total()} proposals wait to be named or rejected.")
    print("These are proposals, not counts: some are no fish, and one fish may be proposed many times, or never.")
