"""Weighing clues. A clue is a number, or an array of them, under the name of its weight."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from haulwatch.formats.documents import Document

Clues = Mapping[str, Any]


def log_odds(clues: Clues, weights: Document) -> Any:
    return sum(weight * (1 if name == "base" else clues[name]) for name, weight in vars(weights).items())


def chance(clues: Clues, weights: Document) -> float:
    return float(1 + np.tanh(log_odds(clues, weights) / 2)) / 2
