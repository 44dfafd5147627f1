"""Rebuilds the net that outlines a fish for its length, from drawings alone: `make outliner`."""

import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from haulwatch.measuring.outline import NET, SIDE_PX
from haulwatch.system.process_wide import tune_for_training
from haulwatch_model.data.pasting import CutOut
from haulwatch_model.drawing.close_ups import close_up
from haulwatch_model.drawing.fish import drawn_fish
from haulwatch_model.drawing.scenes import drawn_place
from haulwatch_model.nets.outline import OutlineNet
from haulwatch_model.onnx_graphs import write_graph
from haulwatch_model.training.loop import Schedule, fit

PLACES, SPECIES, BATCH_SIZE = 400, 4000, 32
SCHEDULE = Schedule(steps=6000, learning_rate=8e-3, seed=0, muon=True)


def outline_loss(
    net: OutlineNet, fish: Sequence[CutOut], places: Sequence[np.ndarray], rng: np.random.Generator, _done: float
) -> torch.Tensor:
    views = zip(*(close_up(fish, places, rng) for _ in range(BATCH_SIZE)), strict=True)
    planes, cover = (torch.from_numpy(np.stack(each)).to(net.odds.weight.device) for each in views)
    odds, overlap = net(planes.contiguous(memory_format=torch.channels_last))
    odds = functional.interpolate(odds.float(), SIDE_PX, mode="bilinear")[:, 0]
    found, is_fish = odds > 0, cover > 0.5
    true_overlap = (found & is_fish).sum((1, 2)) / (found | is_fish).sum((1, 2)).clamp(min=1)
    # A tail has few pixels and much of the length, so the outline's reach along each side is taught as well.
    pairs = [(odds, is_fish), *((odds.amax(side), is_fish.amax(side)) for side in (1, 2))]
    area, *reaches = (functional.binary_cross_entropy_with_logits(own, true.float()) for own, true in pairs)
    return area + 0.3 * (sum(reaches) + functional.l1_loss(overlap.flatten(), true_overlap))


def rebuild(checkpoint: Path) -> None:
    rng = np.random.default_rng(0)
    places = [drawn_place(rng) for _ in range(PLACES)]
    fish = [CutOut.around(drawn_fish(species, rng)) for species in range(SPECIES)]
    torch.manual_seed(SCHEDULE.seed)
    net = OutlineNet()
    fit("Training the outliner", net, partial(outline_loss, net, fish, places), SCHEDULE, checkpoint)
    write_graph(net.cpu(), torch.zeros(1, 6, SIDE_PX, SIDE_PX), NET, ["odds", "overlap"], for_any_batch=False)


if __name__ == "__main__":
    tune_for_training()
    with tempfile.TemporaryDirectory() as scratch:
        rebuild(Path(scratch, "outliner.pt"))
