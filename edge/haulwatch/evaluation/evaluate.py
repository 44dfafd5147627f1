"""A bundle's classifier on a folder of labelled crops."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import asdict
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from haulwatch.errors import HaulwatchError
from haulwatch.evaluation import breakdowns
from haulwatch.evaluation.crop_accuracy import ScoredTrack, answers_for, headline_figures, levels, share
from haulwatch.formats.bundle import Bundle
from haulwatch.formats.config import Config
from haulwatch.inference.runner import Outputs, joined
from haulwatch.inference.runtimes import best_runner
from haulwatch.species.accumulator import accumulate
from haulwatch.species.crops import CropTrack, find_crop_tracks, trimmed_crop
from haulwatch.species.decision import decide, weigh
from haulwatch.species.margins import margin_of
from haulwatch.system.disk import write_whole
from haulwatch.system.progress import progress
from haulwatch.video.images import read_image

IMAGES_AT_ONCE = 256
# Fewer tracks are taken to be cut as those in training were.
ENOUGH_FOR_A_MARGIN = 30
# Too long to print, so they go only to JSON and the charts.
DETAILS = ("by_class", "confusion", "accuracy_by_coverage")


def evaluate(
    folder: Path, bundle: Bundle, config: Config, skip: Callable[[HaulwatchError], None], strangers: bool = False
) -> dict[str, Any]:
    """The headline figures, and under `table` the rows of Mei et al.'s Table 1.

    With `strangers`, a label outside the taxonomy is a species that the model never saw, and is measured apart.
    """
    taxonomy, fitted, method = bundle.manifest.taxonomy, bundle.manifest.classifier.thresholds, config.decision.method
    found = find_crop_tracks(folder)
    names = ((track.label, folder) for track in found if not strangers or taxonomy.find(track.label))
    labels = taxonomy.require(names, "If they are species that the model never saw, add --strangers.")
    scored = list(_score_tracks(found, bundle, config, skip))
    tracks = [ScoredTrack(labels[name], *scores) for name, scores in scored if name in labels]
    if not tracks:
        raise HaulwatchError(
            f"{folder}: no readable images of the bundle's species, as species/track/image or species/image"
        )
    cuts = {each: config.decision.model_copy(update={"method": each}).thresholds(fitted) for each in fitted}
    unseen = [weigh(accumulate(*scores), taxonomy, method) for name, scores in scored if name not in labels]
    stopped = share([decide(evidence, taxonomy, cuts[method]).level != "species" for evidence in unseen])
    images = answers_for([frame for track in tracks for frame in track.frames()], taxonomy, "mean")
    answers = {each: answers_for(tracks, taxonomy, each) for each in fitted}
    return {
        "tracks": len(tracks),
        "images": len(images),
        **headline_figures(tracks, taxonomy, method, cuts[method]),
        **({"stranger_tracks": len(unseen), "strangers_stopped": stopped} if strangers else {}),
        "table": {
            "image": asdict(levels(images, cuts["mean"])),
            "vote": asdict(levels(answers["vote"], cuts["vote"])),
            "mean": asdict(levels(answers["mean"], cuts["mean"])),
        },
        "by_track_length": breakdowns.by_track_length(answers[method]),
        "by_class": breakdowns.by_class({"track": answers[method], "image": images}, taxonomy, cuts[method]),
        "confusion": breakdowns.confusion(answers[method], taxonomy),
        "accuracy_by_coverage": breakdowns.accuracy_by_coverage(answers[method], taxonomy, cuts[method]),
    }


def _score_tracks(
    tracks: Sequence[CropTrack], bundle: Bundle, config: Config, skip: Callable[[HaulwatchError], None]
) -> Iterator[tuple[str, Outputs]]:
    """The label and the scores of each track that has a readable image."""
    images = [(number, path) for number, track in enumerate(tracks) for path in track.images]
    style = bundle.manifest.classifier.crop
    margin = margin_of(tracks) if len(tracks) >= ENOUGH_FOR_A_MARGIN else style.folder_margin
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
                    crops.append(trimmed_crop(read_image(path), margin, style))
                    owners.append(number)
                except HaulwatchError as error:
                    skip(error)
                advance(1)
            if outputs:
                outputs[-1].result()
            if crops:
                outputs.append(runner.submit(np.stack(crops)))
        scores = joined(each.result()[:2] for each in outputs)
    numbers, starts = np.unique(owners, return_index=True)
    for number, *parts in zip(numbers, *(np.split(each, starts[1:]) for each in scores), strict=True):
        yield tracks[number].label, parts


def write_charts(figures: dict[str, Any], path: Path) -> None:
    environment = jinja2.Environment(loader=jinja2.PackageLoader("haulwatch.evaluation", "."), autoescape=True)
    write_whole(path, environment.get_template("charts.html").render(figures))
