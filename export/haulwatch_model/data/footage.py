"""A video with its labels, which may be whole or from a review."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np

from haulwatch.formats.config import Camera
from haulwatch.formats.viame import LabelFile, LabelledTrack
from haulwatch.replay.recordings import Recording
from haulwatch.video.fingerprint import PACKETS_A_MARK, Fingerprint


@dataclass(frozen=True)
class PartlyReviewed:
    """`rejected` tracks are no fish, and `unanswered` ones may be. A fish may be anywhere at the `unusable` ticks.

    Where it `is_of_proposals`, nobody has said which tracks are of one fish.
    """

    unusable: np.ndarray
    rejected: list[LabelledTrack]
    unanswered: list[LabelledTrack]
    camera: Camera
    is_of_proposals: bool


@dataclass(frozen=True)
class LabelledVideo:
    """With no `review`, every fish has a box in each frame that the labeller saw."""

    recording: Recording
    labels: LabelFile
    review: PartlyReviewed | None = None

    @property
    def path(self) -> Path:
        return self.recording.path

    @property
    def is_of_proposals(self) -> bool:
        return bool(self.review and self.review.is_of_proposals)

    @cached_property
    def ticks(self) -> frozenset[int]:
        """Those that a review has made fit to use."""
        assert self.review
        shown = np.concatenate([[], *(each.frames for each in (*self.labels.tracks, *self.review.rejected))])
        return frozenset(np.setdiff1d(shown, self.review.unusable).astype(int).tolist())

    @cached_property
    def mark(self) -> str:
        with self.recording.open() as footage:
            return Fingerprint.of(islice(footage.packets(), 2 * PACKETS_A_MARK)).mark

    @property
    def answers(self) -> str:
        """A hash of what a reviewer has said."""
        tracks: Iterable[LabelledTrack] = [*self.labels.tracks, *self.review.rejected] if self.review else ()
        said = [(each.label, each.attributes, each.frames.tolist()) for each in tracks]
        return hashlib.sha256(repr(said).encode()).hexdigest()
