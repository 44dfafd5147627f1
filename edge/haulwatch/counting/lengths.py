"""One length for a fish, from the many views in which it bends, tilts and swings."""

import math
from dataclasses import dataclass

import numpy as np

LEAST_VIEWS = 2
# A view that is not known to be whole is taken to be, if it has this share of the median length of those that are.
AS_LONG = 0.85
# Tilt only ever shortens a view, so the longer ones are right.
LONG_VIEWS = np.linspace(0.85, 1, 7)
# But views crowd near the true length, and a longer one that stands alone took in an arm or another fish. It does
# if those within NEAR of it are fewer than LEAST_CROWD of the largest such crowd.
NEAR, LEAST_CROWD = 0.05, 0.25
# Standard errors, as shares of the length: what no number of views takes away, and that of one view.
LEAST_ERROR, VIEW_ERROR = 0.055, 0.3
# Where a reviewer has picked the view, and seen that it shows the whole fish.
CLICKED_ERROR = 0.07
_Z_95 = 1.96


@dataclass(frozen=True)
class Length:
    """With a chance of 95%, the truth is within `error_cm` of it."""

    cm: float
    error_cm: float

    @classmethod
    def within(cls, cm: float, *errors: float) -> "Length":
        """From standard errors, as shares."""
        return cls(round(cm, 1), round(_Z_95 * math.hypot(*errors) * cm, 1))


def whole_views(views_cm: np.ndarray) -> np.ndarray:
    """Of all of a fish's views. Each row has two lengths, as for `length_of`, and 1 if it is known to be whole."""
    if (is_whole := views_cm[:, 2] > 0).sum() < LEAST_VIEWS:
        return views_cm[:0, :2]
    return views_cm[is_whole | (views_cm[:, 0] >= AS_LONG * np.median(views_cm[is_whole, 0])), :2]


def _parted(views_cm: np.ndarray) -> list[np.ndarray]:
    """Their lengths square to the camera, in order: the usual ones, and then the longer ones that stand alone."""
    square_cm = np.sort(views_cm[:, 0])
    crowds = square_cm.searchsorted(square_cm * (1 + NEAR), "right") - square_cm.searchsorted(square_cm / (1 + NEAR))
    return np.split(square_cm, [np.flatnonzero(crowds >= LEAST_CROWD * crowds.max())[-1] + 1])


def _square_cm(usual_cm: np.ndarray) -> float:
    return float(np.quantile(usual_cm, LONG_VIEWS).mean())


def keeps_to_the_plane(views_cm: np.ndarray) -> bool:
    """A fish that hangs still is never square to a camera that looks down on it. The plane is then right."""
    return float(np.median(views_cm[:, 1])) > _square_cm(_parted(views_cm)[0])


def length_of(views_cm: np.ndarray, scale_error: float) -> Length | None:
    """`views_cm` is (N, 2): each view's length if the fish lay square to the camera, and if it lay in the plane."""
    if len(views_cm) < LEAST_VIEWS:
        return None
    usual_cm, longer_cm = _parted(views_cm)
    cm = max(_square_cm(usual_cm), float(np.median(views_cm[:, 1])))
    # It may have been partly hidden in all the others, so the interval reaches the second longest.
    unexplained = max(longer_cm[-2:-1] / cm - 1, default=0) / _Z_95
    return Length.within(cm, scale_error, LEAST_ERROR, VIEW_ERROR / math.sqrt(len(views_cm)), unexplained)
