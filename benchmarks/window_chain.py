"""SNUMedinfo's chain as it was published, frame by frame with no tracker, with and without its temporal rules.

usage: python -m benchmarks.window_chain CLIPS BUNDLE

The bundle should be trained with --detection selective_search.
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from edge.bundle import open_bundle
from edge.capture.files import VIDEO_SUFFIXES, VideoFile, files_under
from edge.cli.tables import print_figures
from edge.config import Config, DetectionSettings
from edge.detection.background import clip_median
from edge.detection.detections import Detections
from edge.detection.foreground import SIZE
from edge.detection.temporal_rules import steady
from edge.inference.model import Model, open_model
from edge.labels.viame import LabelledTrack, read_labels
from edge.measure.boxes import box_scores
from edge.measure.counts import Comparison
from edge.pipeline import Pipeline
from edge.stopwatch import Stopwatch

CONFIG = Config(detection=DetectionSettings(method="selective_search", temporal_rules=False))


def detect(video: Path, model: Model) -> list[Detections]:
    """In pixels."""
    with VideoFile(video) as file:
        median = clip_median(file.frames(), SIZE)
    with VideoFile(video) as file:
        size, frames = median.shape[1::-1], []
        batches = ([replace(frame, background=median)] for frame in file.frames("rail") if (size := frame.size))
        for looks in Pipeline(model, CONFIG, Stopwatch(), lambda frame: None).looks(batches):
            frames += [replace(look.found, boxes=look.found.in_pixels(size)) for look in looks if look.found]
    return frames


def as_logged(frames: list[Detections], species: list[str]) -> list[LabelledTrack]:
    """A window's look is the roots of its species scores."""
    return [
        LabelledTrack(0, "", np.array([number]), box[None], {"best_species": species[look.argmax()]})
        for number, found in enumerate(frames)
        for box, look in zip(found.boxes, found.looks, strict=True)
    ]


def main() -> None:
    bundle, started, count = open_bundle(Path(sys.argv[2])), time.perf_counter(), 0
    taxonomy, compared = bundle.manifest.taxonomy, dict[str, list[Comparison]]()
    with open_model(bundle, CONFIG.inference) as model:
        for video in files_under(Path(sys.argv[1]), VIDEO_SUFFIXES):
            frames, truth = detect(video, model), read_labels(video.with_suffix(".csv")).tracks
            steadied = [frames[0], *map(steady, frames, frames[1:], frames[2:]), frames[-1]]
            for name, found in (("without temporal rules", frames), ("with them", steadied)):
                compared.setdefault(name, []).append(
                    Comparison(as_logged(found, taxonomy.species_names), truth, taxonomy)
                )
            count += len(frames)
    fps = count / (time.perf_counter() - started)
    print_figures({"fps": fps, "chain": {name: box_scores(each) for name, each in compared.items()}}, as_json=False)


if __name__ == "__main__":
    main()
