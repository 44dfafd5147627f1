"""Training the classifier: its heads, then the whole net, then its temperature and thresholds."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch

from haulwatch.errors import HaulwatchError
from haulwatch.formats.bundle import ClassifierEntry
from haulwatch.formats.taxonomy import Taxonomy
from haulwatch.formats.tuning import CropStyle
from haulwatch.system.progress import say
from haulwatch_model.data.crop_sets import Example
from haulwatch_model.data.sampling import CropSampler
from haulwatch_model.data.sources import Sources
from haulwatch_model.nets.classifier import HierarchicalNet
from haulwatch_model.run_folder import RunFolder
from haulwatch_model.settings import Settings
from haulwatch_model.training.calibration import fit_temperature
from haulwatch_model.training.classifier_loss import classifier_loss
from haulwatch_model.training.device import best_device, predict
from haulwatch_model.training.heads import fit_heads
from haulwatch_model.training.loop import FRESH_RATE, Schedule, fit
from haulwatch_model.validation import HeldBackCrops, classifier_figures, fit_all_thresholds

# From this many fish on, a small net that is trained boldly does better than a large one that is barely touched.
MANY_TRACKS = 800
SMALL_BACKBONE, LARGE_BACKBONE = "convnext_atto.d2_in1k", "resnet50.a1_in1k"
BOLD_RATE, GENTLE_RATE = 4e-4, 5e-5
# Steps grow with the data, within bounds that keep a default run under 20 minutes on two cores.
STEPS_A_TRACK, STEPS = 0.6, (50, 1200)


def new_classifier(sources: Sources, taxonomy: Taxonomy, settings: Settings) -> HierarchicalNet:
    torch.manual_seed(settings.seed)
    backbone = settings.backbone or (SMALL_BACKBONE if sources.fish >= MANY_TRACKS else LARGE_BACKBONE)
    return HierarchicalNet(backbone, taxonomy, settings.crop_px, settings.scheme, settings.pretrained)


def train_classifier(
    net: HierarchicalNet,
    examples: Sequence[Example],
    backgrounds: Sequence[np.ndarray],
    style: CropStyle,
    taxonomy: Taxonomy,
    settings: Settings,
    run: RunFolder,
) -> ClassifierEntry:
    seen = {example.label.species for example in examples if not example.held_back}
    if not seen:
        raise HaulwatchError("no video or image could be read, so there is nothing to learn from")
    if unseen := [name for species, name in enumerate(taxonomy.species_names) if species not in seen]:
        say(f"No examples, so the model cannot learn: {', '.join(unseen)}")
    sampler, checkpoint = CropSampler(examples, backgrounds), run.checkpoint("classifier")
    if settings.pretrained and not checkpoint.exists():
        fit_heads(net.to(best_device()), sampler, settings.seed)
    bold = net.backbone_name == SMALL_BACKBONE or sampler.tracks >= 2 * MANY_TRACKS
    schedule = Schedule(
        settings.classifier_steps or int(np.clip(sampler.tracks * STEPS_A_TRACK, *STEPS)),
        FRESH_RATE if not settings.pretrained else BOLD_RATE if bold else GENTLE_RATE,
        settings.seed,
        frozen_statistics=settings.pretrained and not bold,
    )
    fit(
        "Training the classifier", net, partial(classifier_loss, net, sampler, 64 if bold else 32), schedule, checkpoint
    )

    held = HeldBackCrops.of(examples, taxonomy)
    held.save(run.held_back("classifier"))
    net.temperature = fit_temperature(net, held)
    tracks = held.scored(predict(net, held.images))
    thresholds = fit_all_thresholds(tracks, taxonomy, settings.accuracy)
    return ClassifierEntry(
        backbone=net.backbone_name,
        crop=style,
        temperature=net.temperature,
        thresholds=thresholds,
        validation={"fp32": classifier_figures(tracks, taxonomy, thresholds["mean"])},
    )
