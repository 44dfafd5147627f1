"""Muon (Jordan et al., 2024): each step moves a weight matrix equally far in all of its gradient's directions.

PyTorch's own takes no convolutions, and computes in bfloat16, which many processors are very slow at.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import nn

MOMENTUM = 0.95
# Of the quintic that drives every singular value towards 1.
COEFFICIENTS, ROUNDS = (3.4445, -4.775, 2.0315), 5
# A step is made as long as one of AdamW's usually is, so that the two share a learning rate.
USUAL_STEP = 0.2
# A narrower layer is a head, or the first.
LEAST_WIDTH = 24


def hidden_matrices(net: nn.Module) -> list[torch.Tensor]:
    layers = (each for each in net.modules() if isinstance(each, nn.Conv2d | nn.Linear))
    weights = (each.weight for each in layers if min(each.weight.shape[:2]) >= LEAST_WIDTH)
    return [each for each in weights if each.requires_grad]


def orthogonal(matrix: torch.Tensor) -> torch.Tensor:
    if len(matrix) > matrix.shape[1]:
        return orthogonal(matrix.T).T
    first, third, fifth = COEFFICIENTS
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(ROUNDS):
        square = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(square, square, square, beta=third, alpha=fifth), matrix, beta=first)
    return matrix


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[torch.Tensor], weight_decay: float) -> None:
        super().__init__([{"params": list(matrices)}], {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        [group] = self.param_groups
        for weights in group["params"]:
            mean = self.state[weights].setdefault("mean", torch.zeros_like(weights)).lerp_(weights.grad, 1 - MOMENTUM)
            way = orthogonal(weights.grad.lerp(mean, MOMENTUM).flatten(1))
            weights.mul_(1 - group["lr"] * group["weight_decay"])
            weights.sub_(way.reshape(weights.shape), alpha=group["lr"] * USUAL_STEP * max(way.shape) ** 0.5)
