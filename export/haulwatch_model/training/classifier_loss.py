"""The losses that teach the classifier: Mei et al.'s baseline and their three schemes."""

import numpy as np
import torch
from torch.nn import functional

from haulwatch_model.data.sampling import CropSampler
from haulwatch_model.nets.classifier import HierarchicalNet, LogScores
from haulwatch_model.settings import Scheme

SMOOTHING = 0.03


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


def classifier_loss(
    net: HierarchicalNet, sampler: CropSampler, batch_size: int, rng: np.random.Generator
) -> torch.Tensor:
    crops, labels = sampler.draw(batch_size, rng)
    device = net.species_heads.weight.device
    rows = [(label.group, label.species or 0, label.species is not None) for label in labels]
    groups, species, named = torch.tensor(rows, device=device).T
    scores = net.log_scores(net.features(torch.from_numpy(crops).to(device)))
    # A little of each label is spread over the other classes, which keeps scores short of false certainty.
    return scheme_loss(net.scheme, scores, groups, species, named.bool()) - SMOOTHING * scores.products.mean()
