"""The labelled footage through the real pipeline, with the nets as they have just been trained."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np
from torch import nn

from haulwatch.counting.observations import Observation
from haulwatch.counting.passages import Seen
from haulwatch.errors import HaulwatchError
from haulwatch.formats.bundle import Bundle, Manifest, Net
from haulwatch.formats.config import Camera, Config, Polygon, read_config
from haulwatch.inference.model import Model
from haulwatch.inference.runner import Graph, Outputs, Runner, joined
from haulwatch.pipeline import Pipeline
from haulwatch.replay.names import camera_of
from haulwatch.system.process import Stopwatch
from haulwatch.system.progress import progress, say
from haulwatch.video.batches import in_batches
from haulwatch.video.frames import Frame
from haulwatch.video.numbering import Numbering
from haulwatch_model.data.footage import LabelledVideo
from haulwatch_model.training.counting import Watched
from haulwatch_model.training.device import predict
from haulwatch_model.validation import evenly

CONFIG_FILE = "config.yaml"
# Shared among the videos, from the start of each. There are only a few dozen weights to fit.
MAX_FRAMES, MAX_VIDEOS = 18_000, 40


class TorchRunner(Runner):
    runtime, on_gpu = "PyTorch", False

    def __init__(self, bundle: Bundle, name: Net, net: nn.Module) -> None:
        super().__init__(Graph.of(bundle, name, "fp32"))
        self._net = net

    def _compute(self, images: np.ndarray) -> Outputs:
        return joined(predict(self._net, images))


def observations_in(frames: Iterator[Frame], model: Model, deck: Polygon | None = None) -> list[Observation]:
    pipeline = Pipeline(model, Config(cameras=(Camera(deck=deck),)))
    return [finding.observation for finding in pipeline.watch(in_batches(frames, Stopwatch()))]


def deck_for(video: Path) -> Polygon | None:
    """From the config that lies beside it, or else one folder up."""
    for path in (folder / CONFIG_FILE for folder in video.absolute().parents[:2]):
        if path.is_file():
            return camera_of(video, read_config(path)).deck
    return None


def decks_for(videos: Sequence[LabelledVideo]) -> list[Polygon | None]:
    """A config that does not suit is no reason to stop, since most of the weights need no deck."""
    decks: list[Polygon | None] = []
    for video in videos:
        try:
            decks.append(video.review.camera.deck if video.review else deck_for(video.path))
        except HaulwatchError as error:
            say(f"No deck for {video.path.name}: {error}")
            decks.append(None)
    return decks


def watched(
    videos: Sequence[LabelledVideo], manifest: Manifest, classifier: nn.Module, detector: nn.Module
) -> Iterator[Watched]:
    """Of those whose labels are whole fish in every frame. A video that cannot be read has been named already."""
    bundle, taxonomy = Bundle(Path(), manifest, ""), manifest.taxonomy
    tracked = [video for video in videos if video.labels.has_tracks and not video.is_of_proposals]
    tracked = [tracked[n] for n in evenly(len(tracked), MAX_VIDEOS)]
    with (
        TorchRunner(bundle, "classifier", classifier) as classifying,
        TorchRunner(bundle, "detector", detector) as detecting,
        progress("Fitting the counting", len(tracked)) as advance,
    ):
        for video, deck in zip(tracked, decks_for(tracked), strict=True):
            labels, model = video.labels, Model(bundle, classifying, detecting)
            with suppress(HaulwatchError), video.recording.open() as file:
                if (numbering := Numbering.of(labels, file.fps)).step == 1:
                    observations = observations_in(
                        islice(file.frames(Camera()), MAX_FRAMES // len(tracked)), model, deck
                    )
                    seen = [
                        Seen.of(n, each, 0, "", taxonomy, each.boxes, each.size, deck, taxonomy.species_names)
                        for n, each in enumerate(observations)
                    ]
                    yield Watched.of(seen, labels.tracks, numbering, video.review.rejected if video.review else None)
            advance(1)
