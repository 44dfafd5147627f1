"""Making a track's score mean what it says."""

import numpy as np
import torch

from haulwatch_model.nets.classifier import HierarchicalNet
from haulwatch_model.training.device import in_batches
from haulwatch_model.validation import HeldBackCrops

_LOG_TEMPERATURES = np.linspace(-1.2, 1.2, 25)
# A few tracks, all of them right, would call for boundless certainty. So a temperature near 1 is expected.
PRIOR_SPREAD = 0.4
# A wrong label must not set the temperature by itself.
LEAST_CHANCE = 0.002


@torch.inference_mode()
def fit_temperature(net: HierarchicalNet, held: HeldBackCrops) -> float:
    """The one under which the tracks' true labels are likeliest."""
    if not len(held.images):
        return 1.0
    features = torch.cat([net.features(images) for images in in_batches(net, held.images)])

    def cost(log_temperature: float) -> float:
        scores = net.log_scores(features, np.exp(log_temperature))
        tracks = held.scored([[scores.groups.exp().cpu().numpy(), scores.products.exp().cpu().numpy()]])
        surprise = -sum(np.log(track.chance_of_label + LEAST_CHANCE) for track in tracks)
        return surprise + 0.5 * (log_temperature / PRIOR_SPREAD) ** 2

    return round(float(np.exp(min(_LOG_TEMPERATURES, key=cost))), 3)
