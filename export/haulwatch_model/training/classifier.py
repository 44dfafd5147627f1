"""Training the classifier: its heads, then the whole net, then its temperature and thresholds."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import torch
from torch.nn import functional

from haulwatch.errors import HaulwatchError
from haulwatch.formats.bundle import ClassifierEntry
from haulwatch.formats.taxonomy import Label, Taxonomy
from haulwatch.formats.tuning import CropStyle
from haulwatch.system.progress import say
from haulwatch_model.data.bad_days import without_colour
from haulwatch_model.data.crop_sets import Example
from haulwatch_model.data.sampling import CropSampler
from haulwatch_model.data.sources import Sources
from haulwatch_model.nets.classifier import HierarchicalNet, LogScores
from haulwatch_model.run_folder import RunFolder
from haulwatch_model.settings import Scheme, Settings
from haulwatch_model.training.class_means import VariedFish
from haulwatch_model.training.device import as_tensors, best_device, depthwise_layers, predict
from haulwatch_model.training.heads import even_out_heads, fit_heads
from haulwatch_model.training.likeness import fit_likeness
from haulwatch_model.training.loop import FRESH_RATE, Schedule, fit
from haulwatch_model.validation import HeldBackCrops, classifier_figures, fit_all_thresholds

SMOOTHING = 0.03
# At 1, every species would be as likely as any other before its picture is seen.
EVENNESS = 0.75
# From this many fish on, a small net that is trained boldly does better than a large one that is barely touched.
MANY_TRACKS = 800
SMALL_BACKBONE, LARGE_BACKBONE = "convnext_atto.d2_in1k", "resnet50.a1_in1k"
BOLD_RATE, GENTLE_RATE = 4e-4, 5e-5
# Steps grow with the data, within these bounds.
STEPS_A_TRACK, STEPS = 0.6, (50, 1200)
_LOG_TEMPERATURES = np.linspace(-1.2, 1.2, 25)
# A few tracks, all of them right, would call for boundless certainty. So a temperature near 1 is expected.
PRIOR_SPREAD = 0.4
# A wrong label must not set the temperature by itself.
LEAST_CHANCE = 0.002


def scheme_loss(
    scheme: Scheme, scores: LogScores, groups: torch.Tensor, species: torch.Tensor, named: torch.Tensor
) -> torch.Tensor:
    """Where `named` is false the label is only a group, and the group's score stands in for the species'.

    With one right answer, Loss 1 and Loss 2 are the same sum in another order. Both are here as they were published.
    """
    group_term = -scores.groups.gather(1, groups[:, None])[:, 0]
    own_product = -scores.products.gather(1, species[:, None])[:, 0]
    if scheme == "flat":
        return torch.where(named, own_product, group_term).mean()
    if scheme == "1":
        return (group_term - named * scores.within.gather(1, species[:, None])[:, 0]).mean()
    all_products = -(functional.one_hot(species, scores.products.shape[1]) * scores.products).sum(1)
    return (group_term + torch.where(named, own_product if scheme == "2" else all_products, group_term)).mean()


def leads_of(label_shares: Mapping[Label, float], kinds: int) -> torch.Tensor:
    """How far each kind is put ahead in training, where common ones lead. A rare one must then win by a wide margin.

    So afterwards, with no leads, it is not passed over for being rare (Menon et al.'s logit adjustment).
    """
    shares, leads = torch.zeros(kinds), torch.zeros(kinds)
    for label, share in label_shares.items():
        if label.species is not None:
            shares[label.species] = share
    logs = shares[seen := shares > 0].log()
    leads[seen] = EVENNESS * (logs - shares[seen] @ logs / shares.sum())
    return leads


def classifier_loss(
    net: HierarchicalNet, sampler: CropSampler, batch_size: int, rng: np.random.Generator, _done: float
) -> torch.Tensor:
    crops, labels = sampler.draw(batch_size, rng)
    device = net.species_heads.weight.device
    rows = [(label.group, label.species or 0, label.species is not None) for label in labels]
    groups, species, named = torch.tensor(rows, device=device).T
    leads = leads_of(sampler.label_shares, len(net.group_of_kind)).to(device)
    scores = net.log_scores(net.features(torch.from_numpy(crops).to(device)), leads=leads)
    # A little of each label is spread over the other classes, which keeps scores short of false certainty.
    return scheme_loss(net.scheme, scores, groups, species, named.bool()) - SMOOTHING * scores.products.mean()


def new_classifier(sources: Sources, taxonomy: Taxonomy, settings: Settings) -> HierarchicalNet:
    torch.manual_seed(settings.seed)
    # Each box with no track is drawn as a fish of its own, and so many steps would take the large net hours.
    is_plenty = (
        sources.fish >= MANY_TRACKS or sum(len(each.labels.tracks) for each in sources.videos) >= 2 * MANY_TRACKS
    )
    backbone = settings.backbone or (SMALL_BACKBONE if is_plenty else LARGE_BACKBONE)
    return HierarchicalNet(backbone, taxonomy, settings.crop_px, settings.scheme, settings.pretrained)


def train_classifier(
    net: HierarchicalNet,
    examples: Sequence[Example],
    backgrounds: Sequence[np.ndarray],
    at_a_rail: bool,
    style: CropStyle,
    taxonomy: Taxonomy,
    settings: Settings,
    run: RunFolder,
) -> ClassifierEntry:
    seen = {each.label.species for each in examples if not each.held_back and each.label.group != taxonomy.no_fish}
    if not seen:
        raise HaulwatchError("no picture of a fish could be read, so there is nothing to learn from")
    if unseen := [name for species, name in enumerate(taxonomy.species_names) if species not in seen]:
        say(f"No examples, so the model cannot learn: {', '.join(unseen)}")
    sampler, checkpoint = CropSampler(examples, backgrounds, at_a_rail), run.checkpoint("classifier")
    if settings.pretrained and not checkpoint.exists():
        fit_heads(net.to(best_device()), sampler, settings.seed)
    bold = net.backbone_name == SMALL_BACKBONE or sampler.tracks >= 2 * MANY_TRACKS
    if settings.pretrained and at_a_rail:
        # Their gradients take a quarter of the time, which the detector has more use for.
        for layer in depthwise_layers(net):
            layer.requires_grad_(False)
    schedule = Schedule(
        settings.classifier_steps or int(np.clip(sampler.tracks * STEPS_A_TRACK, *STEPS)),
        FRESH_RATE if not settings.pretrained else BOLD_RATE if bold else GENTLE_RATE,
        settings.seed,
        frozen_statistics=settings.pretrained and not bold,
    )
    fit(
        "Training the classifier", net, partial(classifier_loss, net, sampler, 64 if bold else 32), schedule, checkpoint
    )
    even_out_heads(net, varied := VariedFish.drawn(net, sampler, settings.seed))
    run.save_heads(net.heads)

    held = HeldBackCrops.of(examples, taxonomy)
    held.save(run.held_back("classifier"))
    net.temperature = fit_temperature(net, held)
    if at_a_rail:
        net.likeness = fit_likeness(net, sampler, varied, held.images).to(best_device())
        run.save_likeness(net.likeness)
    tracks = held.scored(predict(net, held.images))
    thresholds = fit_all_thresholds(tracks, taxonomy, settings.accuracy)
    figures, grey_thresholds = classifier_figures(tracks, taxonomy, thresholds["mean"]), None
    if at_a_rail:
        in_grey = held.scored(predict(net, without_colour(held.images)))
        grey_thresholds = fit_all_thresholds(in_grey, taxonomy, settings.accuracy)
        grey_figures = classifier_figures(in_grey, taxonomy, grey_thresholds["mean"])
        figures |= {"grey_coverage": grey_figures.get("coverage", 0)}
    return ClassifierEntry(
        backbone=net.backbone_name,
        crop=style,
        temperature=net.temperature,
        thresholds=thresholds,
        grey_thresholds=grey_thresholds,
        gives_markings=at_a_rail,
        validation={"fp32": figures},
    )


@torch.inference_mode()
def fit_temperature(net: HierarchicalNet, held: HeldBackCrops) -> float:
    """The one under which the tracks' true labels are likeliest."""
    if not len(held.images):
        return 1.0
    features = torch.cat([net.features(images) for images in as_tensors(net, held.images)])

    def cost(log_temperature: float) -> float:
        scores = net.log_scores(features, np.exp(log_temperature))
        tracks = held.scored([[scores.groups.exp().cpu().numpy(), scores.products.exp().cpu().numpy()]])
        surprise = -sum(np.log(track.chance_of_label + LEAST_CHANCE) for track in tracks)
        return surprise + 0.5 * (log_temperature / PRIOR_SPREAD) ** 2

    return round(float(np.exp(min(_LOG_TEMPERATURES, key=cost))), 3)
