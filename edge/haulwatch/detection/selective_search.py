"""SNUMedinfo's chain: selective search in the smoothed foreground, and the classifier on every window."""

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass

import cv2
import numpy as np

from haulwatch.detection.detector import Detections, Traits
from haulwatch.detection.foreground import AREA_BOUNDS, MAX_WINDOWS, MIN_DIFFERENCE, SIZE, blobs_in, difference_in
from haulwatch.formats.tuning import CropStyle
from haulwatch.inference.runner import Outputs, Runner
from haulwatch.species.crops import cut_crop
from haulwatch.video.boxes import areas, iou, suppress
from haulwatch.video.frames import Frame

SELECTIVE_SEARCH = Traits(
    SIZE, threshold=0.9, background="clip median", knows_fish=False, every_frame=True, temporal_rules=True
)
MAX_OVERLAP = 0.3
# Each patch of foreground is searched with this margin, which is far quicker than searching the whole picture.
MARGIN_PX = 6
MIN_FOREGROUND_SHARE = 0.25
# Windows that overlap more than this are one window, and the classifier is spared the rest.
SAME_WINDOW = 0.75
WINDOWS_A_PATCH = 12


def searched_windows(view: np.ndarray) -> Detections:
    """A window's score is the share of it that is foreground."""
    smooth = cv2.bilateralFilter(difference_in(view), 5, 40, 3)
    size = np.array(smooth.shape[::-1] * 2)
    foreground = smooth >= MIN_DIFFERENCE
    picture = view[..., :3] * foreground[..., None]
    found = [np.empty((0, 4), int)]
    for blob in blobs_in(smooth).boxes * size:
        left, top, right, bottom = (blob + MARGIN_PX * np.array([-1, -1, 1, 1])).clip(0, size).round().astype(int)
        search = cv2.ximgproc.segmentation.createSelectiveSearchSegmentation()
        search.setBaseImage(np.ascontiguousarray(picture[top:bottom, left:right]))
        search.switchToSelectiveSearchFast()
        # OpenCV shuffles its answer, so it is sorted to make the result repeatable.
        places = np.unique(np.array(search.process()), axis=0)
        windows = np.hstack([places[:, :2], places[:, :2] + places[:, 2:]]) + np.array([left, top, left, top])
        windows = windows[areas(windows) >= AREA_BOUNDS[0] * smooth.size]
        windows = windows[np.argsort(-iou(windows, blob), kind="stable")]
        found.append(windows[suppress(windows, SAME_WINDOW)[:WINDOWS_A_PATCH]])
    windows = np.concatenate(found)
    shares = np.array([foreground[top:bottom, left:right].mean() for left, top, right, bottom in windows])
    return Detections(windows / size, shares, np.empty((len(windows), 0))).at_least(MIN_FOREGROUND_SHARE)


def best_windows(boxes: np.ndarray, species_scores: np.ndarray, min_score: float) -> Detections:
    """The best few by their likeliest species, less those that a better one overlaps."""
    scores = species_scores.max(1)
    best = np.argsort(-scores, kind="stable")[:MAX_WINDOWS]
    best = best[suppress(boxes[best], MAX_OVERLAP)]
    # The roots of scores that add up to 1 are a unit vector.
    appearances = np.sqrt(species_scores[best] / species_scores[best].sum(1, keepdims=True).clip(1e-9))
    return Detections(boxes[best], scores[best], appearances).at_least(min_score)


@dataclass(frozen=True)
class SelectiveSearchDetector:
    traits: Traits
    classifier: Runner
    crop: CropStyle

    def detect(self, frames: Sequence[Frame], views: Sequence[np.ndarray]) -> list[Detections]:
        # The classifier works on one frame's windows while the next frame is searched.
        started = [self._start(frame, searched_windows(view)) for frame, view in zip(frames, views, strict=True)]
        no_scores = np.empty((0, sum(self.classifier.graph.group_sizes)))
        return [
            best_windows(windows.boxes, running.result()[1] if running else no_scores, self.traits.threshold)
            for windows, running in started
        ]

    def _start(self, frame: Frame, windows: Detections) -> tuple[Detections, Future[Outputs] | None]:
        crops = [cut_crop(frame, box, self.crop) for box in windows.in_pixels(frame.size)]
        return windows, self.classifier.submit(np.stack(crops)) if crops else None
