"""The held-back examples of a run, and the figures that any form of a net earns on them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from haulwatch.detection.detector import Detections
from haulwatch.detection.maps import read_maps
from haulwatch.evaluation.crop_accuracy import ScoredTrack, answers_for, headline_figures, share
from haulwatch.formats.bundle import Figures
from haulwatch.formats.taxonomy import Label, Taxonomy
from haulwatch.formats.tuning import METHODS, Method, Thresholds
from haulwatch.inference.runner import joined
from haulwatch.species.decision import weigh
from haulwatch.system.disk import replacing
from haulwatch.video.boxes import match_boxes
from haulwatch_model.data.crop_sets import Example
from haulwatch_model.data.scenes import Scene
from haulwatch_model.thresholds import fit_thresholds

MAX_CROPS = 2000
MAX_VIEWS = 400
CALIBRATION_IMAGES = 96
LOWEST_DETECTION_SCORE = 0.02
UNFITTED_DETECTION_THRESHOLD = 0.35

Batches = Iterable[list[np.ndarray]]
Held = TypeVar("Held", bound="HeldBack")


def evenly(count: int, most: int) -> list[int]:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist()


def detections_in(batches: Batches) -> list[Detections]:
    return [read_maps(maps, LOWEST_DETECTION_SCORE) for outputs in batches for maps in zip(*outputs, strict=True)]


def box_f1(found: Sequence[np.ndarray], truth: Sequence[np.ndarray]) -> float:
    """Of each frame's boxes, at IoU 0.5, whatever the species."""
    right = sum(len(match_boxes(*pair, 0.5)) for pair in zip(found, truth, strict=True))
    return 2 * right / max(sum(map(len, [*found, *truth])), 1)


@dataclass(frozen=True)
class HeldBack:
    """`images` are for validation, and `calibration` holds training images for fitting INT8 ranges.

    Each row of `truth` belongs to the image whose position is in its first column.
    """

    images: np.ndarray
    truth: np.ndarray
    calibration: np.ndarray

    @property
    def compared(self) -> np.ndarray:
        """The images on which precisions are compared. That needs no labels, so any will do."""
        return self.images if len(self.images) else self.calibration

    def save(self, path: Path) -> None:
        with replacing(path) as scratch:
            np.savez(scratch, **vars(self))

    @classmethod
    def load(cls: type[Held], path: Path) -> Held:
        with np.load(path) as stored:
            return cls(**stored)


def _stack(images: Sequence[np.ndarray], like: np.ndarray) -> np.ndarray:
    return np.array(images, np.uint8).reshape(-1, *like.shape)


class HeldBackCrops(HeldBack):
    """The rest of a `truth` row is the track, the group, and the species or -1."""

    @classmethod
    def of(cls, examples: Sequence[Example], taxonomy: Taxonomy) -> "HeldBackCrops":
        tracks = defaultdict(list)
        for example in examples:
            if example.held_back and example.label.group != taxonomy.no_fish:
                tracks[example.track].append(example)
        most = max(MAX_CROPS // max(len(tracks), 1), 8)
        held = [(n, track[row]) for n, track in enumerate(tracks.values()) for row in evenly(len(track), most)]
        truth = [
            (row, n, each.label.group, -1 if each.label.species is None else each.label.species)
            for row, (n, each) in enumerate(held)
        ]
        training = [example.crop for example in examples if not example.held_back and not example.cut_out]
        calibration = np.stack([training[row] for row in evenly(len(training), CALIBRATION_IMAGES)])
        return cls(_stack([each.crop for _, each in held], training[0]), np.reshape(truth, (-1, 4)), calibration)

    def scored(self, batches: Batches) -> list[ScoredTrack]:
        """`batches` is a classifier's outputs for `images`."""
        if not len(self.images):
            return []
        groups, species, *_ = joined(batches)
        tracks = []
        for rows in np.split(self.truth, np.flatnonzero(np.diff(self.truth[:, 1])) + 1):
            label = Label(int(rows[0, 2]), int(rows[0, 3]) if rows[0, 3] >= 0 else None)
            tracks.append(ScoredTrack(label, groups[rows[:, 0]], species[rows[:, 0]]))
        return tracks


def fit_all_thresholds(tracks: Sequence[ScoredTrack], taxonomy: Taxonomy, accuracy: float) -> dict[Method, Thresholds]:
    truth = [track.label for track in tracks]
    return {
        method: fit_thresholds([weigh(track.accumulated(), taxonomy, method) for track in tracks], truth, accuracy)
        for method in METHODS
    }


def classifier_figures(tracks: Sequence[ScoredTrack], taxonomy: Taxonomy, thresholds: Thresholds) -> Figures:
    measured = headline_figures(tracks, taxonomy, "mean", thresholds)
    if any(track.label.species is None for track in tracks):
        answers = answers_for(tracks, taxonomy, "mean")
        right = [
            e.evidence.group.index == e.truth.group if e.truth.species is None else e.names_the_species for e in answers
        ]
        measured["species_or_group_accuracy"] = share(right)
    return {"tracks": len(tracks)} | {name: round(value, 4) for name, value in measured.items() if value is not None}


class HeldBackScenes(HeldBack):
    """The rest of a `truth` row is a box, in fractions of the picture."""

    @classmethod
    def of(cls, scenes: Sequence[Scene]) -> "HeldBackScenes":
        held = [scene for scene in scenes if scene.held_back]
        held = [held[row] for row in evenly(len(held), MAX_VIEWS)]
        truth = [(row, *box) for row, scene in enumerate(held) for box in scene.boxes]
        training = [scene.view for scene in scenes if not scene.held_back]
        calibration = np.stack([training[row] for row in evenly(len(training), CALIBRATION_IMAGES)])
        return cls(_stack([scene.view for scene in held], training[0]), np.reshape(truth, (-1, 5)), calibration)

    def box_f1(self, detections: Sequence[Detections], threshold: float) -> float:
        truth = [self.truth[self.truth[:, 0] == row, 1:] for row in range(len(detections))]
        return box_f1([each.at_least(threshold).boxes for each in detections], truth)

    def best_threshold(self, detections: Sequence[Detections]) -> float:
        if not len(self.truth):
            return UNFITTED_DETECTION_THRESHOLD
        f1 = {cut: self.box_f1(detections, cut) for cut in np.linspace(0.2, 0.525, 14).round(3).tolist()}
        # It only has to start a track, and fainter detections carry that on, so the highest good one is best.
        return max(cut for cut in f1 if f1[cut] >= max(f1.values()) - 0.015)

    def figures(self, detections: Sequence[Detections], threshold: float) -> Figures:
        if not len(self.truth):
            return {"boxes": 0}
        return {"boxes": len(self.truth), "box_f1": round(self.box_f1(detections, threshold), 4)}
