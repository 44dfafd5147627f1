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
from haulwatch_model.training.class_means import SPECIES_RIDGE, VariedFish, features_of, means_and_whitening
from haulwatch_model.validation import evenly

MAX_FISH, VIEWS_A_FISH = 500, 8
# Added to the covariance within a fish, in its mean variances.
INDIVIDUAL_RIDGE = 0.3


def fit_likeness(net: HierarchicalNet, sampler: CropSampler, varied: VariedFish, held_back: np.ndarray) -> Likeness:
    """Species are taken as training showed them. A fish is told from another as one camera sees it, with no changes."""
    mean = varied.features.mean(0)
    means, whitening = means_and_whitening(varied.features - mean, varied.labels, SPECIES_RIDGE)
    views = _views_of_fish([each for each in sampler.examples if each.label.group != net.no_fish and not each.cut_out])
    plain = features_of(net, [each.crop for each in views]) - mean
    likeness = Likeness(
        mean=mean,
        whitening=whitening,
        species=functional.normalize(means @ whitening),
        usual_closeness=torch.ones(()),
        individuals=telling_apart(plain, [each.track for each in views]),
    )
    usual = features_of(net, held_back) if len(held_back) else plain + mean
    likeness.usual_closeness = likeness.closeness(usual.float()).median()
    return likeness


def telling_apart(features: torch.Tensor, fish: Sequence[Hashable]) -> torch.Tensor:
    """For centred (N, channels) features, the matrix that keeps what varies from fish to fish and not within one."""
    means, evening = means_and_whitening(features, fish, INDIVIDUAL_RIDGE)
    _, ways = torch.linalg.eigh((means @ evening).T @ (means @ evening))
    return evening @ ways[:, -MARKINGS_SIZE:]


def _views_of_fish(examples: Sequence[Example]) -> list[Example]:
    by_track = defaultdict(list)
    for example in examples:
        by_track[example.track].append(example)
    tracks = list(by_track.values())
    return [tracks[n][row] for n in evenly(len(tracks), MAX_FISH) for row in evenly(len(tracks[n]), VIEWS_A_FISH)]
