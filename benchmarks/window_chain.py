"""SNUMedinfo's chain as it was published, frame by frame with no tracker, with and without its temporal rules.

usage: python -m benchmarks.window_chain CLIPS BUNDLE

The bundle should be trained with --detection selective_search.
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from haulwatch.cli.tables import print_figures
from haulwatch.detection.background import clip_median
from haulwatch.detection.detector import Detections
from haulwatch.detection.foreground import SIZE
from haulwatch.detection.temporal_rules import steady
from haulwatch.evaluation.boxes import box_scores
from haulwatch.evaluation.counts import ScoredVideo
from haulwatch.formats.bundle import open_bundle
from haulwatch.formats.config import Config, DetectionSettings
from haulwatch.formats.suffixes import VIDEO_SUFFIXES
from haulwatch.formats.viame import LabelledTrack, read_labels
from haulwatch.inference.model import Model, open_model
from haulwatch.pipeline import Pipeline
from haulwatch.system.disk import files_under
from haulwatch.video.files import VideoFile

CONFIG = Config(detection=DetectionSettings(method="selective_search", temporal_rules=False))


def detect(video: Path, model: Model) -> list[Detections]:
    """In pixels."""
    with VideoFile(video) as file:
        median = clip_median(file.frames(), SIZE)
    with VideoFile(video) as file:
        size, frames = median.shape[1::-1], []
        batches = ([replace(frame, background=median)] for frame in file.frames() if (size := frame.size))
        for scanned in Pipeline(model, CONFIG).scanner.scan(batches):
            frames += [replace(each.found, boxes=each.found.in_pixels(size)) for each in scanned if each.found]
    return frames


def as_logged(frames: list[Detections], species: list[str]) -> list[LabelledTrack]:
    """A window's appearance is the roots of its species scores."""
    return [
        LabelledTrack(0, "", np.array([number]), box[None], {"best_species": species[appearance.argmax()]})
        for number, found in enumerate(frames)
        for box, appearance in zip(found.boxes, found.appearances, strict=True)
    ]


def main() -> None:
    bundle, started, count = open_bundle(Path(sys.argv[2])), time.perf_counter(), 0
    taxonomy, compared = bundle.manifest.taxonomy, dict[str, list[ScoredVideo]]()
    with open_model(bundle, CONFIG.inference) as model:
        for video in files_under(Path(sys.argv[1]), VIDEO_SUFFIXES):
            frames, truth = detect(video, model), read_labels(video.with_suffix(".csv")).tracks
            steadied = [frames[0], *map(steady, frames, frames[1:], frames[2:]), frames[-1]]
            for name, found in (("without temporal rules", frames), ("with them", steadied)):
                compared.setdefault(name, []).append(
                    ScoredVideo(as_logged(found, taxonomy.species_names), truth, taxonomy)
                )
            count += len(frames)
    fps = count / (time.perf_counter() - started)
    print_figures({"fps": fps, "chain": {name: box_scores(each) for name, each in compared.items()}}, as_json=False)


if __name__ == "__main__":
    main()
