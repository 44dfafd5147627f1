"""Rebuilds the bundle that proposes fish, from drawings alone: `make proposer-bundle`."""

import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch

from haulwatch.formats.bundle import PROPOSER, ClassifierEntry
from haulwatch.formats.taxonomy import PROPOSAL, Group, Taxon, Taxonomy
from haulwatch.formats.tuning import METHODS, CropStyle, Thresholds
from haulwatch.system.process_wide import tune_for_training
from haulwatch_model.bundling import TrainedNet, write_bundle
from haulwatch_model.data.bad_days import in_any_light, through_any_lens
from haulwatch_model.data.pasting import CutOut
from haulwatch_model.data.scenes import Scene
from haulwatch_model.data.windows import WindowSampler
from haulwatch_model.drawing.fish import drawn_fish
from haulwatch_model.drawing.scenes import SIZE, drawn_scenes
from haulwatch_model.judging import CropJudge, SceneJudge
from haulwatch_model.nets.detector import BACKBONE, DetectorNet
from haulwatch_model.nets.markings import SIZE_PX, MarkingsNet
from haulwatch_model.training.detector import PROPOSER_WEIGHTS, entry_for
from haulwatch_model.training.detector_loss import detector_loss
from haulwatch_model.training.device import as_tensors
from haulwatch_model.training.likeness import telling_apart
from haulwatch_model.training.loop import FRESH_RATE, Schedule, fit
from haulwatch_model.validation import CALIBRATION_IMAGES, HeldBackCrops, HeldBackScenes

TAXONOMY = Taxonomy(groups=(Group(name=PROPOSAL, species=(Taxon(name=PROPOSAL),), catch=False),))
PLACES, HELD_BACK_PLACES, SPECIES, MARKED_SPECIES, VIEWS = 320, 20, 2000, 800, 8
SCHEDULE = Schedule(steps=2000, learning_rate=FRESH_RATE, seed=0, muon=True)
# Lower than suits its drawings, since a real fish is stranger, and a wrong proposal costs little.
THRESHOLD = 0.33


def varied_crops(fish: CutOut, scenes: Sequence[Scene], rng: np.random.Generator) -> list[np.ndarray]:
    """In one light, at any angle and before any background."""
    light = in_any_light(np.eye(3, 4), rng, strength=0.5)
    crops = (fish.pasted(scenes[int(rng.integers(len(scenes)))].view[..., 3:], SIZE_PX, rng) for _ in range(VIEWS))
    return [through_any_lens(cv2.transform(crop, light), rng) for crop in crops]


@torch.no_grad()
def fitted_markings(fish: Sequence[CutOut], scenes: Sequence[Scene], rng: np.random.Generator) -> TrainedNet:
    """The pretrained trunk is left as it is. Trained on drawings, it sorts photographs worse."""
    net, crops = MarkingsNet(), np.stack([crop for each in fish for crop in varied_crops(each, scenes, rng)])
    features = torch.cat([net.features(batch) for batch in as_tensors(net, crops)]).double()
    mean, spread = features.mean(0), (features.var(0) + 1e-3).sqrt()
    ways = telling_apart((features - mean) / spread, [row // VIEWS for row in range(len(crops))]) / spread[:, None]
    net.head.load_state_dict({"weight": ways.T, "bias": -mean @ ways})
    always = Thresholds(species=0, group=0)
    entry = ClassifierEntry(
        backbone=BACKBONE,
        crop=CropStyle(size_px=SIZE_PX),
        thresholds=dict.fromkeys(METHODS, always),
        gives_markings=True,
    )
    judge = CropJudge(HeldBackCrops(crops[:0], np.empty((0, 4), int), crops[:CALIBRATION_IMAGES]), TAXONOMY, always)
    return TrainedNet("classifier", net, entry, judge)


def trained_detector(fish: Sequence[CutOut], scenes: Sequence[Scene], checkpoint: Path) -> TrainedNet:
    """It is shown no flotsam. One that learns to pass over stones and weed passes over many real fish too."""
    torch.manual_seed(SCHEDULE.seed)
    net = DetectorNet(pretrained=True, steps_back=True)
    sampler = WindowSampler(scenes, True, [each.pixels for each in fish], flotsam_a_window=0)
    fit("Training the detector", net, partial(detector_loss, net, sampler), SCHEDULE, checkpoint)
    torch.save(net.cpu().state_dict(), PROPOSER_WEIGHTS)
    return TrainedNet(
        "detector", net, entry_for(net, SIZE, THRESHOLD), SceneJudge(HeldBackScenes.of(scenes), THRESHOLD)
    )


def rebuild(checkpoint: Path) -> None:
    rng = np.random.default_rng(0)
    scenes = [scene for place in range(PLACES) for scene in drawn_scenes(place, place < HELD_BACK_PLACES)]
    fish = [CutOut.around(drawn_fish(species, rng)) for species in range(SPECIES)]
    nets = trained_detector(fish, scenes, checkpoint), fitted_markings(fish[:MARKED_SPECIES], scenes, rng)
    write_bundle(nets, TAXONOMY, PROPOSER, reduced=(), trained_on=())


if __name__ == "__main__":
    tune_for_training()
    with tempfile.TemporaryDirectory() as scratch:
        rebuild(Path(scratch, "detector.pt"))
