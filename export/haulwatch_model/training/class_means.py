"""A trained classifier's features for crops, and where each class of crop lies among them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional

from haulwatch.formats.taxonomy import Label
from haulwatch_model.data.sampling import CropSampler
from haulwatch_model.nets.classifier import HierarchicalNet
from haulwatch_model.training.device import as_tensors, mixed_precision

VARIED_CROPS = 4000
# Added to the covariance within species, in its mean variances.
SPECIES_RIDGE = 0.1


@dataclass(frozen=True)
class VariedFish:
    """The (N, channels) features of fish, as training showed them."""

    features: torch.Tensor
    labels: list[Label]

    @classmethod
    def drawn(cls, net: HierarchicalNet, sampler: CropSampler, seed: int) -> "VariedFish":
        crops, labels = sampler.draw(min(VARIED_CROPS, 4 * len(sampler.examples)), np.random.default_rng(seed))
        is_fish = [label.group != net.no_fish for label in labels]
        return cls(features_of(net, crops[is_fish]), [each for each in labels if each.group != net.no_fish])


@torch.no_grad()
def features_of(net: HierarchicalNet, crops: Sequence[np.ndarray] | np.ndarray) -> torch.Tensor:
    with mixed_precision(net, net.species_heads.weight.device):
        pooled = torch.cat([net.features(batch) for batch in as_tensors(net, crops)])
    return net.scaling(pooled).double().cpu()


def means_and_whitening(
    features: torch.Tensor, classes: Sequence[Hashable], ridge: float
) -> tuple[torch.Tensor, torch.Tensor]:
    """Each class's mean, in the order of its first row, and the matrix that makes the spread about those round."""
    numbers = {each: number for number, each in enumerate(dict.fromkeys(classes))}
    members = functional.one_hot(torch.tensor([numbers[each] for each in classes])).double()
    means = members.T @ features / members.sum(0)[:, None]
    spread = features - members @ means
    covariance, identity = spread.T @ spread / len(spread), torch.eye(spread.shape[1]).double()
    root = torch.linalg.cholesky(covariance + (ridge * covariance.diag().mean() + 1e-6) * identity, upper=True)
    return means, torch.linalg.solve_triangular(root, identity, upper=True)
