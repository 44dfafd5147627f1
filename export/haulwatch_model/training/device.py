"""Where and how PyTorch computes."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial

import numpy as np
import torch
from torch import nn


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def depthwise_layers(net: nn.Module) -> list[nn.Conv2d]:
    return [layer for layer in net.modules() if isinstance(layer, nn.Conv2d) and layer.groups > 1]


@contextmanager
def mixed_precision(net: nn.Module, device: torch.device) -> Iterator[None]:
    """For a forward pass. On a processor, a depthwise layer's gradients take many times longer in bfloat16."""

    def in_fp32(forward: Callable[[torch.Tensor], torch.Tensor], inputs: torch.Tensor) -> torch.Tensor:
        with torch.autocast(device.type, enabled=False):
            return forward(inputs.float()).to(inputs.dtype)

    with ExitStack() as stack:
        stack.enter_context(torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device)))
        for layer in depthwise_layers(net) if device.type == "cpu" else []:
            vars(layer)["forward"] = partial(in_fp32, layer.forward)
            stack.callback(vars(layer).pop, "forward")
        yield


def as_tensors(net: nn.Module, images: Sequence[np.ndarray] | np.ndarray, size: int = 16) -> Iterator[torch.Tensor]:
    """On the net's device."""
    device = next(net.eval().parameters()).device
    for start in range(0, len(images), size):
        yield torch.from_numpy(np.stack(list(images[start : start + size]))).to(device)


def predict(net: nn.Module, images: Sequence[np.ndarray] | np.ndarray) -> Iterator[list[np.ndarray]]:
    """The net's outputs for each batch of images, in full precision."""
    for batch in as_tensors(net, images):
        with torch.inference_mode():
            outputs = net(batch)
        yield [output.cpu().numpy() for output in outputs]
