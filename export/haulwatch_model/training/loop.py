"""The optimisation loop that every net is trained by."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import nn

from haulwatch.errors import HaulwatchError
from haulwatch.system.disk import replacing
from haulwatch.system.progress import progress, say
from haulwatch_model.training.device import best_device, mixed_precision
from haulwatch_model.training.muon import Muon, hidden_matrices

CHECKPOINT_INTERVAL_S = 20.0
WARM_UP_SHARE = 0.05
WEIGHT_DECAY = 0.05
# For a net with little to lose.
FRESH_RATE = 3e-3


@dataclass(frozen=True)
class Schedule:
    """A net with `frozen_statistics` normalises as it did before, which keeps pretrained features intact.

    With `muon`, that trains the hidden matrices, and AdamW only the rest.
    """

    steps: int
    learning_rate: float
    seed: int
    frozen_statistics: bool = False
    muon: bool = False

    def rate_at(self, step: int) -> float:
        done = (step + 1) / self.steps
        return self.learning_rate * min(done / WARM_UP_SHARE, 1) * (1 + math.cos(math.pi * step / self.steps)) / 2


def fit(
    title: str,
    net: nn.Module,
    batch_loss: Callable[[np.random.Generator, float], torch.Tensor],
    schedule: Schedule,
    checkpoint: Path,
) -> None:
    """Train `net` in place, going on from `checkpoint` if it exists. `batch_loss` is told what share is done.

    Each step's randomness comes from the seed and the step's number alone, so a run that was interrupted
    ends with the same weights as one that was not.
    """
    device = best_device()
    net.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    for layer in net.modules():
        if schedule.frozen_statistics and isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
            layer.eval()
    matrices = hidden_matrices(net) if schedule.muon else []
    decayed = [weights for weights in net.parameters() if weights.ndim > 1 and weights not in set(matrices)]
    others = [weights for weights in net.parameters() if weights.ndim <= 1]
    groups = [{"params": decayed, "weight_decay": WEIGHT_DECAY}, {"params": others, "weight_decay": 0.0}]
    optimizers = {"optimizer": torch.optim.AdamW(groups, fused=True), "muon": Muon(matrices, WEIGHT_DECAY)}
    first_step = 0
    if checkpoint.exists():
        state = torch.load(checkpoint, map_location=device, weights_only=True)
        net.load_state_dict(state["net"])
        for name in optimizers.keys() & state.keys():
            optimizers[name].load_state_dict(state[name])
        first_step = state["steps_done"]
        say(f"{title}: resuming after step {first_step} of {schedule.steps}")
    saved_s = time.monotonic()
    with progress(title, schedule.steps, first_step) as advance:
        for step in range(first_step, schedule.steps):
            rng = np.random.default_rng([schedule.seed, step])
            torch.manual_seed(rng.integers(2**31))
            with mixed_precision(net, device):
                loss = batch_loss(rng, step / schedule.steps)
            if not loss.isfinite():
                raise HaulwatchError(f"{title}: the loss is not a number at step {step}; try another backbone", 1)
            net.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(net.parameters(), 5.0, foreach=True)
            for optimizer in optimizers.values():
                for group in optimizer.param_groups:
                    group["lr"] = schedule.rate_at(step)
                optimizer.step()
            advance(1)
            if step + 1 == schedule.steps or time.monotonic() - saved_s > CHECKPOINT_INTERVAL_S:
                with replacing(checkpoint) as scratch:
                    torch.save(
                        {
                            "net": net.state_dict(),
                            **{name: optimizer.state_dict() for name, optimizer in optimizers.items()},
                            "steps_done": step + 1,
                        },
                        scratch,
                    )
                saved_s = time.monotonic()
    net.eval()
