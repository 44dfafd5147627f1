"""A video with its labels, which may be whole or from a review."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from haulwatch.formats.config import Camera
from haulwatch.formats.viame import LabelFile, LabelledTrack
from haulwatch.replay.recordings import Recording
from haulwatch.video.fingerprint import PACKETS_A_MARK, Fingerprint


@dataclass(frozen=True)
class PartlyReviewed:
    """Only the frames at `ticks` are used. `rejected` tracks are no fish, and `unanswered` ones may be."""

    ticks: frozenset[int]
    rejected: list[LabelledTrack]
    unanswered: list[LabelledTrack]
    camera: Camera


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
    def mark(self) -> str:
        with self.recording.open() as footage:
            return Fingerprint.of(islice(footage.packets(), 2 * PACKETS_A_MARK)).mark

    @property
    def answers(self) -> str:
        """A hash of what a reviewer has said."""
        tracks: Iterable[LabelledTrack] = [*self.labels.tracks, *self.review.rejected] if self.review else ()
        said = [(each.label, each.attributes, each.frames.tolist()) for each in tracks]
        return hashlib.sha256(repr(said).encode()).hexdigest()
