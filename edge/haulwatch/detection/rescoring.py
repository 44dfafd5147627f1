"""A second opinion on each detection, from the classifier, which sees it in more detail."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from haulwatch.detection.detector import Detections, Detector, Traits
from haulwatch.formats.tuning import CropStyle
from haulwatch.inference.runner import Runner
from haulwatch.species.crops import cut_crop
from haulwatch.video.frames import Frame


def rescored(found: Detections, no_fish_scores: np.ndarray) -> Detections:
    return Detections(found.boxes, found.scores * (1 - no_fish_scores), found.appearances)


@dataclass(frozen=True)
class RescoringDetector:
    """`no_fish` is the position of that group among the classifier's."""

    first: Detector
    faint_share: float
    classifier: Runner
    crop: CropStyle
    no_fish: int

    @property
    def traits(self) -> Traits:
        return self.first.traits

    def detect(self, frames: Sequence[Frame], views: Sequence[np.ndarray]) -> list[Detections]:
        faintest = self.faint_share * self.traits.threshold
        found = [each.at_least(faintest) for each in self.first.detect(frames, views)]
        pairs = zip(frames, found, strict=True)
        crops = [cut_crop(frame, box, self.crop) for frame, each in pairs for box in each.in_pixels(frame.size)]
        if not crops:
            return found
        doubts = self.classifier.run(np.stack(crops))[0][:, self.no_fish]
        starts = np.cumsum([len(each.scores) for each in found[:-1]], dtype=int)
        return [rescored(*part).at_least(faintest) for part in zip(found, np.split(doubts, starts), strict=True)]
