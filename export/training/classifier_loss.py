"""The loss that teaches the classifier."""

import numpy as np
import torch

from export.data.sampling import CropSampler
from export.nets.classifier import HierarchicalNet

BATCH_SIZE = 32
SMOOTHING = 0.01


def hierarchical_loss(
    log_groups: torch.Tensor,
    log_products: torch.Tensor,
    groups: torch.Tensor,
    species: torch.Tensor,
    named: torch.Tensor,
) -> torch.Tensor:
    """Loss 2 of Mei et al.: cross entropy on the groups, plus cross entropy on the species products.

    Where `named` is false the label is only a group, and the group's score stands in for the product.
    """
    group_term = -log_groups.gather(1, groups[:, None])[:, 0]
    species_term = -log_products.gather(1, species[:, None])[:, 0]
    return (group_term + torch.where(named, species_term, group_term)).mean()


def classifier_loss(net: HierarchicalNet, sampler: CropSampler, rng: np.random.Generator) -> torch.Tensor:
    crops, labels = sampler.draw(BATCH_SIZE, rng)
    device = net.species_heads.weight.device
    rows = [(label.group, label.species or 0, label.species is not None) for label in labels]
    groups, species, named = torch.tensor(rows, device=device).T
    log_groups, log_products = net.log_scores(torch.from_numpy(crops).to(device))
    # A little of each label is spread over the other classes, which keeps scores short of false certainty.
    spread = -log_groups.mean() - log_products.mean()
    return hierarchical_loss(log_groups, log_products, groups, species, named.bool()) + SMOOTHING * spread
