"""A training run from start to finish."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from haulwatch.detection.detector import Detections
from haulwatch.errors import HaulwatchError
from haulwatch.formats.bundle import Manifest
from haulwatch.formats.taxonomy import Label
from haulwatch.formats.tuning import CropStyle
from haulwatch.inference.runner import joined
from haulwatch.species.crops import cut_crop
from haulwatch.system.progress import say
from haulwatch.video.frames import Frame
from haulwatch_model.data.crop_sets import folder_examples, footage_examples
from haulwatch_model.data.scenes import Probe, detector_size, probe_videos, read_scenes
from haulwatch_model.data.sources import Sources
from haulwatch_model.data.split import split_sources
from haulwatch_model.nets.detector import DetectorNet
from haulwatch_model.run_folder import RunFolder, RunRecord
from haulwatch_model.settings import Settings
from haulwatch_model.training.classifier import new_classifier, train_classifier
from haulwatch_model.training.counting import fit_weights
from haulwatch_model.training.detector import (
    fit_detector,
    foreground_proposals,
    new_detector,
    train_detector,
)
from haulwatch_model.training.device import best_device, predict
from haulwatch_model.training.refollowing import refollowed
from haulwatch_model.training.tracking import briefest_passage_s, fit_tracking
from haulwatch_model.training.watching import watched

BACKGROUNDS = 64
# Of the detector that follows named proposals again.
FIRST_STEPS = 600


def train(
    sources: Sources,
    settings: Settings,
    out: Path,
    skip: Callable[[HaulwatchError], None],
) -> RunRecord:
    """Train the detector where there is footage, then the classifier, then the counting.

    `skip` hears of each unreadable file.
    """
    probes = probe_videos(sources.videos, skip)
    has_footage = any(sources.videos[position].labels.tracks for position in probes)
    taxonomy = sources.taxonomy.with_no_fish() if has_footage else sources.taxonomy
    classifier = new_classifier(sources, taxonomy, settings)
    run = RunFolder(out)
    record = RunRecord(
        version=RunRecord.current_version(),
        settings=settings,
        data=sources.sha256,
        taxonomy=taxonomy,
        trained_on=tuple(sorted({sources.videos[position].mark for position in probes} | sources.marks_of_crops)),
    )
    run.begin(record)
    say(f"Training on {best_device().type.upper()}, with {classifier.backbone_name} as the classifier's backbone")

    detector_net, size = None, None
    if has_footage and settings.detection == "learned":
        size, has_proposals = detector_size(sources.videos, probes), any(e.is_of_proposals for e in sources.videos)
        detector_net = new_detector(settings, sources.has_tracks, from_the_proposer=has_proposals)
        if has_proposals:
            sources = _with_better_boxes(sources, probes, size, detector_net, settings, run)
    split = split_sources(sources, settings.seed)
    style = CropStyle(size_px=settings.crop_px, folder_margin=max(sources.margins.values(), default=0))
    examples = list(folder_examples(sources, split, style, skip, cut_out=has_footage))
    detector, backgrounds, held = None, [], []
    if has_footage and taxonomy.no_fish is not None:
        scenes = read_scenes(sources.videos, probes, split.video_tracks, size, skip)
        if detector_net:
            cut_outs = [example.cut_out for example in examples if example.cut_out]
            detector, detections = train_detector(detector_net, scenes, settings, run, cut_outs)
        else:
            scenes, detections = foreground_proposals(scenes, settings.detection)
        examples += footage_examples(sources, split, scenes, detections, style, Label(taxonomy.no_fish))
        backgrounds = [scene.view[..., 3:].copy() for scene in scenes[:: -(-len(scenes) // BACKGROUNDS)]]
        held = [pair for pair in zip(scenes, detections, strict=True) if pair[0].held_back]
        del scenes
    entry = train_classifier(classifier, examples, backgrounds, sources.has_tracks, style, taxonomy, settings, run)
    if detector and not sources.has_tracks:

        def no_fish_scores(frame: Frame, found: Detections) -> np.ndarray:
            crops = [cut_crop(frame, box, style) for box in found.in_pixels(frame.size)]
            return joined(predict(classifier, crops))[0][:, taxonomy.no_fish]

        detector = fit_tracking(detector, sources.videos, held, no_fish_scores)
    elif detector and detector_net:
        manifest = Manifest.model_construct(taxonomy=taxonomy, classifier=entry, detector=detector, files={})
        footage = list(watched(sources.videos, manifest, classifier, detector_net))
        rules = detector.tracking.model_copy(update={"briefest_s": briefest_passage_s(sources.videos, probes)})
        detector = detector.model_copy(update={"tracking": rules, "counting": fit_weights(footage, rules)})
    record = record.model_copy(update={"classifier": entry, "detector": detector})
    run.write(record)
    return record


def _with_better_boxes(
    sources: Sources,
    probes: dict[int, Probe],
    size: tuple[int, int],
    net: DetectorNet,
    settings: Settings,
    run: RunFolder,
) -> Sources:
    """Trains `net` briefly on the way. Damaged footage is named when it is read again."""
    scenes = read_scenes(sources.videos, probes, [set()] * len(sources.videos), size, lambda error: None)
    fit_detector(
        net, scenes, [], min(FIRST_STEPS, settings.detector_steps or FIRST_STEPS), settings.seed, run.first_detector
    )
    return replace(sources, videos=refollowed(sources.videos, net, size))
