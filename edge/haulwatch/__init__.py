"""Haulwatch counts the catch on a longline vessel. These names are its Python API, which docs/python.md describes."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from haulwatch.api import (
        CameraTime,
        Cause,
        Doubt,
        Fish,
        Gap,
        Haul,
        HaulwatchError,
        Outcome,
        Trip,
        count_video,
        open_trip,
    )

__all__ = [
    "CameraTime",
    "Cause",
    "Doubt",
    "Fish",
    "Gap",
    "Haul",
    "HaulwatchError",
    "Outcome",
    "Trip",
    "count_video",
    "open_trip",
]


def __getattr__(name: str) -> object:
    """They are imported on first use, since every command starts here, and `--help` needs none of them."""
    if name in __all__:
        return getattr(import_module("haulwatch.api"), name)
    raise AttributeError(f"module 'haulwatch' has no attribute {name!r}")
