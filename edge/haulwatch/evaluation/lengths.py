"""Logged lengths against true ones."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from haulwatch.evaluation.counts import ScoredVideo, match_tracks


def length_scores(comparisons: Sequence[ScoredVideo]) -> dict[str, Any]:
    """Empty unless both the truth and the trip have some."""
    if not any("length_cm" in fish.attributes for each in comparisons for fish in each.logged):
        return {}
    by_video = {each.video: _pairs(each) for each in comparisons}
    if not (figures := _figures(np.vstack(list(by_video.values())))):
        return {}
    return figures | {"lengths_by_video": {name: _figures(rows) for name, rows in by_video.items() if len(rows)}}


def _pairs(comparison: ScoredVideo) -> np.ndarray:
    """For each matched fish with a true length: that, the logged one and its error, which may be NaN."""
    rows = []
    for row, column in match_tracks(comparison.logged, comparison.true):
        logged, true = comparison.logged[row].attributes, comparison.true[column].attributes
        if "length_cm" in true:
            rows.append([true["length_cm"], logged.get("length_cm", "nan"), logged.get("length_error_cm", "nan")])
    return np.array(rows, float).reshape(-1, 3)


def _figures(rows: np.ndarray) -> dict[str, float]:
    true, logged, error = rows[~np.isnan(rows[:, 1])].T
    if not len(true):
        return {"with_a_length": 0} if len(rows) else {}
    return {
        "with_a_length": len(true) / len(rows),
        "length_error": float(np.abs(logged / true - 1).mean()),
        "length_bias": float((logged / true - 1).mean()),
        "within_the_interval": float((np.abs(logged - true) <= error).mean()),
    }
