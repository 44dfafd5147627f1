"""What `compare` prints."""

from collections.abc import Mapping, Sequence
from typing import Any

from haulwatch.cli.tables import as_clock, print_table

VERDICTS = {
    "better": "The new bundle is better.",
    "worse": "The new bundle is worse.",
    "no clear difference": "There is no clear difference. More reviewed fish would narrow the interval.",
}


def print_verdict(figures: Mapping[str, Any]) -> None:
    _print_cases("Where they disagree:", figures["disagreements"])
    _print_cases("Where they differ and no reviewer has said. Each widens the interval:", figures["unchecked"])
    if figures["left_out"]:
        print(f"{figures['left_out']} reviewed answers are left out, since a model was trained on their footage.")
    gain, low, high = (f"{100 * figures[name]:+.1f}" for name in ("gain", "low", "high"))
    print("Of {reviewed} reviewed, the old got {old_right} right and the new {new_right}.".format_map(figures))
    print(f"That is {gain} points (95% interval {low} to {high}).\n{VERDICTS[figures['verdict']]}")


def _print_cases(title: str, cases: Sequence[Mapping[str, Any]]) -> None:
    if cases:
        print(f"{title}\n")
        rows = (
            [
                e["trip"],
                e["id"],
                e["source"],
                as_clock(e["time_s"]),
                e["true"],
                e["old"] or "right",
                e["new"] or "right",
            ]
            for e in cases
        )
        print_table(["Trip", "Id", "Video", "Time", "Reviewer", "Old", "New"], rows, text_columns=7)
        print()
