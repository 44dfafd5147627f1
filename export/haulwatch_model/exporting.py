"""What a bundle is made from: a run, or the published checkpoint, and perhaps another run's detector."""

from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np

from haulwatch.errors import HaulwatchError
from haulwatch.formats.bundle import ClassifierEntry, Manifest, Precision
from haulwatch.formats.taxonomy import Taxonomy
from haulwatch.formats.tuning import METHODS, CropStyle
from haulwatch.species.crops import find_crop_tracks
from haulwatch.system.progress import say
from haulwatch_model.bundling import REDUCED, TrainedNet, write_bundle
from haulwatch_model.data.crop_sets import folder_examples
from haulwatch_model.data.sources import Sources
from haulwatch_model.data.split import Split
from haulwatch_model.judging import CropJudge, SceneJudge
from haulwatch_model.nets import published
from haulwatch_model.nets.classifier import HierarchicalNet
from haulwatch_model.nets.detector import DetectorNet
from haulwatch_model.run_folder import RunFolder, RunRecord
from haulwatch_model.validation import HeldBackCrops, HeldBackScenes

STAND_IN_CROPS = 200


def export_run(
    run_path: Path, out: Path, detector_run: Path | None = None, reduced: Sequence[Precision] = REDUCED
) -> Manifest:
    run = RunFolder(run_path)
    record, entry = _finished(run)
    module = HierarchicalNet(entry.backbone, record.taxonomy, entry.crop.size_px, record.settings.scheme)
    module.temperature = entry.temperature
    run.load_weights("classifier", module)
    run.load_heads(module.heads)
    module.likeness = run.load_likeness() if entry.gives_markings else None
    crops = HeldBackCrops.load(run.held_back("classifier"))
    nets = [TrainedNet("classifier", module, entry, CropJudge(crops, record.taxonomy, entry.thresholds["mean"]))]
    if detector_run or record.detector:
        nets.append(_detector_of(RunFolder(detector_run or run_path)))
    marks = [record.trained_on, *([RunFolder(detector_run).read().trained_on] if detector_run else [])]
    trained_on = None if None in marks else sorted({mark for each in marks for mark in each or ()})
    return write_bundle(nets, record.taxonomy, out, reduced, trained_on)


def export_checkpoint(
    checkpoint: Path,
    taxonomy: Taxonomy,
    out: Path,
    detector_run: Path | None,
    crops_folder: Path | None,
    skip: Callable[[HaulwatchError], None],
    reduced: Sequence[Precision],
) -> Manifest:
    module, style = published.load(checkpoint, taxonomy), CropStyle(size_px=published.CROP_PX)
    entry = ClassifierEntry(
        backbone=published.BACKBONE, crop=style, thresholds=dict.fromkeys(METHODS, published.THRESHOLDS)
    )
    detectors = [_detector_of(RunFolder(detector_run))] if detector_run else []
    crops = _labelled_crops(crops_folder, taxonomy, style, skip) if crops_folder else _stand_in_crops(style)
    classifier = TrainedNet("classifier", module, entry, CropJudge(crops, taxonomy, published.THRESHOLDS))
    return write_bundle([classifier, *detectors], taxonomy, out, reduced)


def _finished(run: RunFolder) -> tuple[RunRecord, ClassifierEntry]:
    record = run.read()
    if record.classifier is None:
        raise HaulwatchError(f"{run.path}: training has not finished; repeat the train command to resume it")
    return record, record.classifier


def _detector_of(run: RunFolder) -> TrainedNet:
    entry = _finished(run)[0].detector
    if entry is None:
        raise HaulwatchError(f"{run.path}: has no detector. Give a run that learnt one from footage")
    module = DetectorNet(steps_back=entry.steps_back)
    run.load_weights("detector", module)
    scenes = HeldBackScenes.load(run.held_back("detector"))
    return TrainedNet("detector", module, entry, SceneJudge(scenes, entry.threshold))


def _labelled_crops(
    folder: Path, taxonomy: Taxonomy, style: CropStyle, skip: Callable[[HaulwatchError], None]
) -> HeldBackCrops:
    """Every fourth track sets the INT8 ranges, and the others validate."""
    tracks = find_crop_tracks(folder)
    sources = Sources([], tracks, taxonomy.require((track.label, folder) for track in tracks), taxonomy)
    examples = list(folder_examples(sources, Split([], {n for n in range(len(tracks)) if n % 4}), style, skip))
    if all(example.held_back for example in examples):
        raise HaulwatchError(f"{folder}: no readable images as species/track/image or species/image")
    return HeldBackCrops.of(examples, taxonomy)


def _stand_in_crops(style: CropStyle) -> HeldBackCrops:
    say("With no --crops, precisions are compared on random colour patterns, which says less than fish would.")
    rng, size = np.random.default_rng(0), (style.size_px, style.size_px)
    sides = rng.integers(2, 24, STAND_IN_CROPS)
    patterns = np.stack([cv2.resize(rng.integers(0, 256, (side, side, 3), np.uint8), size) for side in sides])
    return HeldBackCrops(patterns[:0], np.empty((0, 4), int), patterns)
