"""What was seen, and what was made of it."""

from dataclasses import dataclass

import numpy as np

from haulwatch.formats.terms import Outcome
from haulwatch.species.decision import Decision


@dataclass(frozen=True, kw_only=True, eq=False)
class Observation:
    """One track: sightings that are plainly of one thing, whether or not that is a fish.

    `boxes` is its path, as in `paths`, in a picture of `width_px` by `height_px`. `frames` counts its sightings.
    The scores are means in taxonomy order, and are None if it was not classified. `running` has rows of a time,
    the position of the best species so far, and its score. `given_track` is its id in a file of ready-made tracks.
    A version 1 log recorded no picture size or appearance.
    """

    camera: str
    source: str
    start_s: float
    end_s: float
    frames: int
    boxes: np.ndarray
    width_px: int | None
    height_px: int | None
    appearance: np.ndarray | None
    group_scores: np.ndarray | None
    species_scores: np.ndarray | None
    running: np.ndarray
    given_track: int | None


@dataclass(frozen=True, kw_only=True)
class Verdict(Decision):
    """That an observation is a fish, which, and what became of it."""

    outcome: Outcome


@dataclass(frozen=True)
class Picture:
    """`box` is where the fish is in it, in fractions."""

    jpeg: bytes
    box: list[float]


@dataclass(frozen=True)
class Finding:
    """What the pipeline gives for each track. With no `verdict`, it is not counted. The best still comes first."""

    observation: Observation
    verdict: Verdict | None
    stills: list[Picture]
