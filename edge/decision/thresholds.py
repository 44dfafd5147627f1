"""How a track's scores are pooled, and what they must reach. Free of numpy, so that a config reads quickly."""

from typing import Literal

from pydantic import Field

from edge.documents import Document

Method = Literal["mean", "vote"]
METHODS: tuple[Method, ...] = ("mean", "vote")


class Thresholds(Document):
    """Raising `species` sends more fish to an expert. Raising `group` leaves more of those unsorted."""

    species: float = Field(ge=0, le=1)
    group: float = Field(ge=0, le=1)
