"""Fitting a trained classifier's likeness."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np
import torch
from torch.nn import functional

from haulwatch_model.data.crop_sets import Example
from haulwatch_model.data.sampling import CropSampler
from haulwatch_model.nets.classifier import HierarchicalNet
from haulwatch_model.nets.likeness import MARKINGS_SIZE, Likeness
from haulwatch_model.training.device import in_batches, mixed_precision
from haulwatch_model.validation import evenly

VARIED_CROPS, MAX_FISH, VIEWS_A_FISH = 4000, 500, 8
# Added to a covariance, in its mean variances.
SPECIES_RIDGE, INDIVIDUAL_RIDGE = 0.1, 0.3


def fit_likeness(net: HierarchicalNet, sampler: CropSampler, held_back: np.ndarray, seed: int) -> Likeness:
    """Species are taken as training showed them. A fish is told from another as one camera sees it, with no changes."""
    crops, labels = sampler.draw(min(VARIED_CROPS, 4 * len(sampler.examples)), np.random.default_rng(seed))
    is_fish = [label.group != net.no_fish for label in labels]
    varied = _features(net, crops[is_fish])
    mean = varied.mean(0)
    means, whitening = _means_and_whitening(
        varied - mean, [each for each in labels if each.group != net.no_fish], SPECIES_RIDGE
    )
    views = _views_of_fish([each for each in sampler.examples if each.label.group != net.no_fish and not each.cut_out])
    plain = _features(net, [each.crop for each in views]) - mean
    likeness = Likeness(
        mean=mean,
        whitening=whitening,
        species=functional.normalize(means @ whitening),
        usual_closeness=torch.ones(()),
        individuals=telling_apart(plain, [each.track for each in views]),
    )
    usual = _features(net, held_back) if len(held_back) else plain + mean
    likeness.usual_closeness = likeness.closeness(usual.float()).median()
    return likeness


def telling_apart(features: torch.Tensor, fish: Sequence[Hashable]) -> torch.Tensor:
    """For centred (N, channels) features, the matrix that keeps what varies from fish to fish and not within one."""
    means, evening = _means_and_whitening(features, fish, INDIVIDUAL_RIDGE)
    _, ways = torch.linalg.eigh((means @ evening).T @ (means @ evening))
    return evening @ ways[:, -MARKINGS_SIZE:]


def _views_of_fish(examples: Sequence[Example]) -> list[Example]:
    by_track = defaultdict(list)
    for example in examples:
        by_track[example.track].append(example)
    tracks = list(by_track.values())
    return [tracks[n][row] for n in evenly(len(tracks), MAX_FISH) for row in evenly(len(tracks[n]), VIEWS_A_FISH)]


@torch.no_grad()
def _features(net: HierarchicalNet, crops: Sequence[np.ndarray] | np.ndarray) -> torch.Tensor:
    with mixed_precision(net, net.species_heads.weight.device):
        pooled = torch.cat([net.features(batch) for batch in in_batches(net, crops)])
    return net.scaling(pooled).double().cpu()


def _means_and_whitening(
    features: torch.Tensor, classes: Sequence[Hashable], ridge: float
) -> tuple[torch.Tensor, torch.Tensor]:
    """Each class's mean, and the matrix after which the features vary about those alike in every direction."""
    numbers = {each: number for number, each in enumerate(dict.fromkeys(classes))}
    members = functional.one_hot(torch.tensor([numbers[each] for each in classes])).double()
    means = members.T @ features / members.sum(0)[:, None]
    spread = features - members @ means
    variances, ways = torch.linalg.eigh(spread.T @ spread / len(spread))
    return means, ways / (variances + ridge * variances.mean() + 1e-6).sqrt()
