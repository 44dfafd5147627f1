"""Batches and the loss that teach the classifier."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch

from export.data.augment import vary_crop
from export.data.crop_sets import Example
from export.nets.classifier import HierarchicalNet

BATCH_SIZE = 48
SMOOTHING = 0.03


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


def sampling_weights(examples: Sequence[Example]) -> np.ndarray:
    """A long track counts for little more than a short one, and a common species yields to the rare."""
    lengths = Counter(example.track for example in examples)
    weights = np.array([lengths[example.track] ** -0.5 for example in examples])
    totals: dict[object, float] = Counter()  # type: ignore[assignment]
    for example, weight in zip(examples, weights, strict=True):
        totals[example.label] += weight
    weights /= np.sqrt([totals[example.label] for example in examples])
    return weights / weights.sum()


class ClassifierLoss:
    """Call it with a random generator for one batch's loss."""

    def __init__(self, net: HierarchicalNet, examples: Sequence[Example]) -> None:
        self._net = net
        self._examples = [example for example in examples if not example.held_back]
        self._weights = sampling_weights(self._examples)

    def __call__(self, rng: np.random.Generator) -> torch.Tensor:
        batch = [self._examples[n] for n in rng.choice(len(self._examples), BATCH_SIZE, p=self._weights)]
        device = self._net.species_heads.weight.device
        crops = torch.from_numpy(np.stack([vary_crop(example.crop, rng) for example in batch])).to(device)
        labels = [(each.label.group, each.label.species or 0, each.label.species is not None) for each in batch]
        groups, species, named = torch.tensor(labels, device=device).T
        log_groups, log_products = self._net.log_scores(crops)
        # A little of each label is spread over the other classes, which keeps scores short of false certainty.
        spread = -log_groups.mean() - log_products.mean()
        return hierarchical_loss(log_groups, log_products, groups, species, named.bool()) + SMOOTHING * spread
