"""Training the detector, or running the foreground in its place, to learn what it finds in the footage."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch

from haulwatch.detection.detector import Detections
from haulwatch.detection.foreground import foreground_windows
from haulwatch.detection.selective_search import searched_windows
from haulwatch.errors import HaulwatchError
from haulwatch.formats.bundle import DetectorEntry
from haulwatch.formats.config import DetectionMethod
from haulwatch.system.progress import progress
from haulwatch_model.data.pasting import CutOut, cut_from_footage
from haulwatch_model.data.scenes import Scene
from haulwatch_model.data.windows import WindowSampler
from haulwatch_model.nets.detector import BACKBONE, DetectorNet
from haulwatch_model.run_folder import RunFolder
from haulwatch_model.settings import Settings
from haulwatch_model.training.detector_loss import detector_loss
from haulwatch_model.training.device import predict
from haulwatch_model.training.loop import FRESH_RATE, Schedule, fit
from haulwatch_model.validation import HeldBackScenes, box_f1, detections_in

# Steps grow with the data, within these bounds.
STEPS_A_BOX, STEPS = 0.6, (300, 6000)
MAX_SEARCHED_SCENES = 3000
PROPOSER_WEIGHTS = Path(__file__).parents[1] / "nets" / "proposer.pt"


def fit_detector(
    net: DetectorNet, scenes: Sequence[Scene], cut_outs: Sequence[CutOut], steps: int, seed: int, checkpoint: Path
) -> None:
    if not any(scene.tracks and not scene.held_back for scene in scenes):
        raise HaulwatchError("no labelled box lies inside its video; check the frame numbers and the picture's size")
    at_a_rail = net.steps_back
    fish = [each.pixels for each in cut_outs] or (cut_from_footage(scenes) if at_a_rail else [])
    loss = partial(detector_loss, net, WindowSampler(scenes, at_a_rail, fish))
    fit("Training the detector", net, loss, Schedule(steps, FRESH_RATE, seed, muon=at_a_rail), checkpoint)


def new_detector(settings: Settings, at_a_rail: bool, from_the_proposer: bool) -> DetectorNet:
    torch.manual_seed(settings.seed)
    net = DetectorNet(settings.pretrained and not from_the_proposer, steps_back=at_a_rail)
    if from_the_proposer:
        net.load_state_dict(torch.load(PROPOSER_WEIGHTS, weights_only=True))
    return net


def entry_for(net: DetectorNet, size: tuple[int, int], threshold: float) -> DetectorEntry:
    return DetectorEntry(
        backbone=BACKBONE, width_px=size[0], height_px=size[1], threshold=threshold, steps_back=net.steps_back
    )


def train_detector(
    net: DetectorNet, scenes: Sequence[Scene], settings: Settings, run: RunFolder, cut_outs: Sequence[CutOut]
) -> tuple[DetectorEntry, list[Detections]]:
    """Returns its entry, and what it finds in each scene."""
    boxes = sum(len(scene.boxes) for scene in scenes)
    steps = settings.detector_steps or int(np.clip(boxes * STEPS_A_BOX, *STEPS))
    fit_detector(net, scenes, cut_outs, steps, settings.seed, run.checkpoint("detector"))

    detections: list[Detections] = []
    with progress("Finding the detector's mistakes", len(scenes)) as advance:
        for outputs in predict(net, [scene.view for scene in scenes]):
            detections += detections_in([outputs])
            advance(len(outputs[0]))
    held = HeldBackScenes.of(scenes)
    held.save(run.held_back("detector"))
    found = detections_in(predict(net, held.images))
    threshold = held.best_threshold(found)
    figures = held.figures(found, threshold)
    if not len(held.truth):
        sure = [each.at_least(threshold).boxes for each in detections]
        figures["training_box_f1"] = round(box_f1(sure, [scene.boxes for scene in scenes]), 4)
    height, width, _ = scenes[0].view.shape
    return entry_for(net, (width, height), threshold).model_copy(update={"validation": {"fp32": figures}}), detections


def foreground_proposals(scenes: list[Scene], method: DetectionMethod) -> tuple[list[Scene], list[Detections]]:
    """An even sample of the scenes, and the windows that the method proposes in each."""
    sample, windows = scenes[:: -(-len(scenes) // MAX_SEARCHED_SCENES)], []
    with progress("Proposing windows", len(sample)) as advance:
        for scene in sample:
            windows.append((searched_windows if method == "selective_search" else foreground_windows)(scene.view))
            advance(1)
    return sample, windows
