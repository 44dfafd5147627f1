"""What was seen, and what was made of it."""

from dataclasses import dataclass

import numpy as np

from haulwatch.formats.terms import Measuring, Outcome
from haulwatch.species.decision import Decision


@dataclass(frozen=True, kw_only=True, eq=False)
class Observation:
    """One track: sightings that are plainly of one thing, whether or not that is a fish.

    `boxes` is its path, as in `paths`, in a picture of `width_px` by `height_px`. `frames` counts its sightings, and
    `strength` is their mean score over the detector's threshold. It `is_cut_in` if it was in view as the footage
    began, and `is_cut_short` if the footage ended before it did. `is_grey` says that the picture had no colour.

    `appearance` is the detector's and `markings` the classifier's, if it gives them. Both are unit vectors.
    `closeness` is how like some species of its training the classifier found it, where 1 is usual.
    The scores are means in taxonomy order, and are None if it was not classified. `votes` is as in `Accumulator`,
    where fish are named by vote. `running` has rows of a time, the position of the best species so far, and its score.
    `given_track` is its id in a file of ready-made tracks. What a version 1 log did not record is None.

    `views_cm` are as in `lengths`. With no calibration, they and `has_camera_moved` are None.
    """

    camera: str
    source: str
    start_s: float
    end_s: float
    frames: int
    boxes: np.ndarray
    width_px: int | None
    height_px: int | None
    strength: float | None
    is_cut_in: bool | None
    is_cut_short: bool | None
    is_grey: bool | None
    appearance: np.ndarray | None
    markings: np.ndarray | None
    closeness: float | None
    group_scores: np.ndarray | None
    species_scores: np.ndarray | None
    votes: np.ndarray | None
    running: np.ndarray
    given_track: int | None
    views_cm: np.ndarray | None = None
    has_camera_moved: bool | None = None

    @property
    def size(self) -> tuple[int, int]:
        """Of its picture, where that was recorded."""
        return self.width_px or 1, self.height_px or 1


@dataclass(frozen=True, kw_only=True)
class Verdict(Decision):
    """What a fish is, and what became of it.

    `count_confidence` is the chance that it is one fish, counted once. It `is_unfamiliar` if its camera's picture was
    unlike the model's training. A version 1 log recorded neither, nor `outcome_confidence`.
    """

    outcome: Outcome
    outcome_confidence: float | None
    count_confidence: float | None
    is_unfamiliar: bool | None
    length_cm: float | None = None
    length_error_cm: float | None = None
    length_method: Measuring | None = None


@dataclass(frozen=True)
class Picture:
    """`box` is where the fish is in it, in fractions. The higher its `merit`, the better it shows the fish.

    One that can be measured says what `part` of the camera's view it shows, and has the points of any `spine` in it.
    """

    jpeg: bytes
    box: list[float]
    merit: float
    part: list[float] | None = None
    spine: list[list[float]] | None = None


@dataclass(frozen=True)
class Finding:
    """What the pipeline gives for each track. The best still comes first.

    No observation that is still to come from its camera began before `complete_to_s`.
    """

    observation: Observation
    stills: list[Picture]
    complete_to_s: float
