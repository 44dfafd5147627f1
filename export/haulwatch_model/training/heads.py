"""Fitting the classifier's heads in closed form, before training and after it.

Gradient descent from random heads wrecks pretrained features before the heads are any good. With a few hundred
fish there is too little data to rebuild them, so the heads are first fitted by ridge regression.
"""

import numpy as np
import torch
from torch.nn import functional

from haulwatch.formats.taxonomy import Label
from haulwatch.system.progress import progress
from haulwatch_model.data.sampling import CropSampler
from haulwatch_model.nets.classifier import HierarchicalNet
from haulwatch_model.training.class_means import SPECIES_RIDGE, VariedFish, means_and_whitening
from haulwatch_model.training.device import mixed_precision

BATCH_SIZE = 32
MAX_CROPS = 8000
RIDGE = 0.3
# Regression gives scores from about 0 to 1, and this turns them into logits.
SHARPNESS = 12.0
# How far each trained head is turned towards the mean of its species.
TURN = 0.5


def fit_heads(net: HierarchicalNet, sampler: CropSampler, seed: int) -> None:
    rng, device = np.random.default_rng(seed), net.species_heads.weight.device
    batches = -(-min(MAX_CROPS, 4 * len(sampler.examples)) // BATCH_SIZE) + 1
    parts, labels = [], []
    net.eval()
    with progress("Fitting the heads", batches) as advance, torch.no_grad():
        for _ in range(batches):
            crops, drawn = sampler.draw(BATCH_SIZE, rng)
            with mixed_precision(net, device):
                parts.append(net.features(torch.from_numpy(crops).to(device)))
            labels += drawn
            advance(1)
    solve_heads(net, torch.cat(parts), labels)


@torch.no_grad()
def solve_heads(net: HierarchicalNet, pooled: torch.Tensor, labels: list[Label]) -> None:
    """`pooled` is (N, channels), from `net.features`."""
    net.get_buffer("scaling.running_mean").copy_(pooled.mean(0))
    net.get_buffer("scaling.running_var").copy_(pooled.var(0))
    features = net.eval().scaling(pooled)
    targets = torch.tensor([_kind_shares(label, net.group_of_kind) for label in labels], device=pooled.device)
    covariance, cross = features.T @ features / len(features), features.T @ targets / len(features)
    for layer in net.heads:
        kinds, channels = layer.weight.shape
        ridged = covariance[:channels, :channels] + RIDGE * torch.eye(channels, device=pooled.device)
        layer.weight.copy_(SHARPNESS * torch.linalg.solve(ridged, cross[:channels, :kinds]).T)
        # A kind with no examples would otherwise keep the score of one that is merely unlikely.
        shares = targets.mean(0)[:kinds]
        layer.bias.copy_(SHARPNESS * (shares - (shares == 0).float()))


@torch.no_grad()
def even_out_heads(net: HierarchicalNet, varied: VariedFish) -> None:
    """Training fits a rare species to its few fish, and leaves it too little room for the next one.

    So each head is blended with one that scores the angle to each species' mean, which gives them all the same room.
    """
    named = [label.species for label in varied.labels if label.species is not None]
    if len(species := list(dict.fromkeys(named))) < 2:
        return
    features = varied.features[[label.species is not None for label in varied.labels]]
    own = torch.tensor([species.index(each) for each in named])[:, None]
    for layer in net.heads:
        seen = features[:, : layer.in_features]
        seen = functional.pad(seen, (0, 1), value=1)
        trained = torch.column_stack([layer.weight, layer.bias])[species].double().cpu()
        centre = seen.mean(0)
        means, whitening = means_and_whitening(seen - centre, named, SPECIES_RIDGE)
        even = functional.normalize(means @ whitening) @ whitening.T
        even[:, -1] = -even @ centre
        # What the species share is kept, and with it their standing against no fish.
        trained, even, shared = trained - trained.mean(0), even - even.mean(0), trained.mean(0)
        even *= (seen @ trained.T).gather(1, own).mean() / (seen @ even.T).gather(1, own).mean()
        blended = (shared + trained.lerp(even, TURN)).to(layer.weight)
        layer.weight[species], layer.bias[species] = blended[:, :-1], blended[:, -1]


def _kind_shares(label: Label, group_of_kind: list[int]) -> list[float]:
    """A label that names only a group is shared among that group's kinds."""
    if label.species is not None:
        return [float(kind == label.species) for kind in range(len(group_of_kind))]
    return [(group == label.group) / group_of_kind.count(label.group) for group in group_of_kind]
