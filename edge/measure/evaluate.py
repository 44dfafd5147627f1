"""A bundle's classifier on a folder of labelled crops."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from edge.bundle import Bundle
from edge.capture.images import read_image
from edge.config import Config
from edge.errors import HaulwatchError
from edge.inference.runner import Outputs, joined
from edge.inference.runtimes import best_runner
from edge.labels.crop_folders import find_crop_tracks
from edge.measure.crop_accuracy import ScoredTrack, headline_figures, levels
from edge.progress import progress

IMAGES_AT_ONCE = 256


def evaluate(folder: Path, bundle: Bundle, config: Config, skip: Callable[[HaulwatchError], None]) -> dict[str, Any]:
    """The headline figures, and under `table` the rows of Mei et al.'s Table 1."""
    taxonomy, fitted = bundle.manifest.taxonomy, bundle.manifest.classifier.thresholds
    tracks = _score_tracks(folder, bundle, config, skip)
    settings = {method: config.decision.model_copy(update={"method": method}) for method in fitted}
    images = [frame for track in tracks for frame in track.frames()]
    return {
        "tracks": len(tracks),
        "images": len(images),
        **headline_figures(tracks, taxonomy, config.decision.method, config.decision.thresholds(fitted)),
        "table": {
            "image": asdict(levels(images, taxonomy, "mean", settings["mean"].thresholds(fitted))),
            "vote": asdict(levels(tracks, taxonomy, "vote", settings["vote"].thresholds(fitted))),
            "mean": asdict(levels(tracks, taxonomy, "mean", settings["mean"].thresholds(fitted))),
        },
    }


def _score_tracks(
    folder: Path, bundle: Bundle, config: Config, skip: Callable[[HaulwatchError], None]
) -> list[ScoredTrack]:
    tracks = find_crop_tracks(folder)
    labels = bundle.manifest.taxonomy.require((track.label, folder) for track in tracks)
    images = [(number, path) for number, track in enumerate(tracks) for path in track.images]
    owners: list[int] = []
    outputs: list[Future[Outputs]] = []
    with (
        best_runner(bundle, "classifier", config.inference) as (runner, _, _),
        progress("Evaluating", len(images)) as advance,
    ):
        for start in range(0, len(images), IMAGES_AT_ONCE):
            crops = []
            for number, path in images[start : start + IMAGES_AT_ONCE]:
                try:
                    crops.append(bundle.manifest.classifier.crop.fit(read_image(path)))
                    owners.append(number)
                except HaulwatchError as error:
                    skip(error)
                advance(1)
            if outputs:
                outputs[-1].result()
            if crops:
                outputs.append(runner.submit(np.stack(crops)))
        if not outputs:
            raise HaulwatchError(f"{folder}: no readable images as species/track/image or species/image")
        groups, species = joined(each.result() for each in outputs)
    numbers, starts = np.unique(owners, return_index=True)
    parts = zip(numbers, np.split(groups, starts[1:]), np.split(species, starts[1:]), strict=True)
    return [ScoredTrack(labels[tracks[number].label], *scores) for number, *scores in parts]
