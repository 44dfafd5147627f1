"""A training run from start to finish."""

import hashlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch

from edge.bundle import ClassifierEntry, DetectorEntry
from edge.crops import CropStyle
from edge.detection.detections import Detections
from edge.errors import HaulwatchError
from edge.progress import progress, say
from edge.storage import sha256_of
from edge.taxonomy import Label, Taxonomy
from export.data.crop_sets import Example, folder_examples, footage_examples
from export.data.sampling import CropSampler
from export.data.scenes import Scene, detector_size, probe_videos, read_scenes
from export.data.sources import Sources
from export.data.split import split_sources
from export.nets import detector as detector_net
from export.nets.classifier import HierarchicalNet
from export.run_folder import RunFolder, RunRecord
from export.settings import Settings
from export.training.classifier_loss import classifier_loss
from export.training.detector_loss import DetectorLoss
from export.training.device import best_device, keep_freed_memory, predict
from export.training.heads import fit_heads
from export.training.loop import Schedule, fit
from export.validation import (
    HeldBackCrops,
    HeldBackScenes,
    classifier_figures,
    detections_in,
    fit_all_thresholds,
)

# Steps grow with the data, within bounds that keep a default run under 20 minutes on two cores.
STEPS_A_BOX, DETECTOR_STEPS = 0.5, (300, 4000)
STEPS_A_TRACK, CLASSIFIER_STEPS = 0.6, (50, 1500)
FRESH_RATE = 3e-3
# The more fish there are, the further pretrained features can move without being lost.
RATE_A_TRACK, FINE_TUNING_RATES = 1e-7, (5e-5, 2e-4)


def train(
    sources: Sources,
    taxonomy: Taxonomy,
    settings: Settings,
    out: Path,
    skip: Callable[[HaulwatchError], None],
) -> RunRecord:
    """Train the detector where there is footage, then the classifier. `skip` hears of each unreadable file."""
    probes = probe_videos(sources.videos, skip)
    has_footage = any(sources.videos[position].labels.tracks for position in probes)
    if has_footage:
        taxonomy = taxonomy.with_no_fish()
    keep_freed_memory()
    torch.manual_seed(settings.seed)
    classifier = HierarchicalNet(settings.backbone, taxonomy, settings.crop_px, settings.pretrained)
    run = RunFolder(out)
    record = RunRecord(settings=settings, data=_hash_of(sources.files), taxonomy=taxonomy)
    run.begin(record)
    say(f"Training on {best_device().type.upper()}")

    split = split_sources(sources, settings.seed)
    style = CropStyle(size_px=settings.crop_px)
    examples = list(folder_examples(sources, split, style, skip))
    detector = None
    if has_footage and taxonomy.no_fish is not None:
        size = detector_size(sources.videos, probes)
        scenes = read_scenes(sources.videos, probes, split.video_tracks, size, skip)
        detector, detections = _train_detector(scenes, size, settings, run)
        examples += footage_examples(sources, split, scenes, detections, style, Label(taxonomy.no_fish))
        del scenes
    entry = _train_classifier(classifier, examples, taxonomy, style, settings, run)
    record = record.model_copy(update={"classifier": entry, "detector": detector})
    run.write(record)
    return record


def _train_detector(
    scenes: Sequence[Scene], size: tuple[int, int], settings: Settings, run: RunFolder
) -> tuple[DetectorEntry, list[Detections]]:
    """Returns its entry, and what it finds in each scene."""
    if not any(scene.tracks and not scene.held_back for scene in scenes):
        raise HaulwatchError("no labelled box lies inside its video; check the frame numbers and the picture's size")
    torch.manual_seed(settings.seed)
    net = detector_net.DetectorNet(settings.pretrained)
    boxes = sum(len(scene.boxes) for scene in scenes)
    steps = settings.detector_steps or int(np.clip(boxes * STEPS_A_BOX, *DETECTOR_STEPS))
    schedule = Schedule(steps, FRESH_RATE, settings.seed)
    fit("Training the detector", net, DetectorLoss(net, scenes), schedule, run.checkpoint("detector"))

    held = HeldBackScenes.of(scenes)
    held.save(run.held_back("detector"))
    found = detections_in(predict(net, held.images))
    threshold = held.best_threshold(found)
    entry = DetectorEntry(
        backbone=detector_net.BACKBONE,
        width_px=size[0],
        height_px=size[1],
        threshold=threshold,
        validation={"fp32": held.figures(found, threshold)},
    )
    detections: list[Detections] = []
    with progress("Finding the detector's mistakes", len(scenes)) as advance:
        for outputs in predict(net, [scene.view for scene in scenes]):
            detections += detections_in([outputs])
            advance(len(outputs[0]))
    return entry, detections


def _train_classifier(
    net: HierarchicalNet,
    examples: Sequence[Example],
    taxonomy: Taxonomy,
    style: CropStyle,
    settings: Settings,
    run: RunFolder,
) -> ClassifierEntry:
    seen = {example.label.species for example in examples if not example.held_back}
    if not seen:
        raise HaulwatchError("no video or image could be read, so there is nothing to learn from")
    if unseen := [name for species, name in enumerate(taxonomy.species_names) if species not in seen]:
        say(f"No examples, so the model cannot learn: {', '.join(unseen)}")
    sampler, checkpoint = CropSampler(examples), run.checkpoint("classifier")
    if settings.pretrained and not checkpoint.exists():
        fit_heads(net.to(best_device()), sampler, settings.seed)
    steps = settings.classifier_steps or int(np.clip(sampler.tracks * STEPS_A_TRACK, *CLASSIFIER_STEPS))
    rate = float(np.clip(sampler.tracks * RATE_A_TRACK, *FINE_TUNING_RATES)) if settings.pretrained else FRESH_RATE
    schedule = Schedule(steps, rate, settings.seed, frozen_statistics=settings.pretrained)
    fit("Training the classifier", net, partial(classifier_loss, net, sampler), schedule, checkpoint)

    held = HeldBackCrops.of(examples, taxonomy)
    held.save(run.held_back("classifier"))
    tracks = held.scored(predict(net, held.images))
    thresholds = fit_all_thresholds(tracks, taxonomy, settings.accuracy)
    figures = classifier_figures(tracks, taxonomy, thresholds["mean"])
    return ClassifierEntry(backbone=settings.backbone, crop=style, thresholds=thresholds, validation={"fp32": figures})


def _hash_of(files: Sequence[Path]) -> str:
    hashes = (sha256_of(file) if file.is_file() else "unreadable" for file in files)
    return hashlib.sha256(
        " ".join(f"{file.parent.name}/{file.name}:{h}" for file, h in zip(files, hashes, strict=True)).encode()
    ).hexdigest()
