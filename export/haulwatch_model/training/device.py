"""Where and how PyTorch computes."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import nn


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def gains_from_bfloat16(net: nn.Module, device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    depthwise = any(isinstance(layer, nn.Conv2d) and layer.groups > 1 for layer in net.modules())
    return torch.cpu._is_avx512_bf16_supported() and not depthwise


def in_batches(net: nn.Module, images: Sequence[np.ndarray] | np.ndarray, size: int = 16) -> Iterator[torch.Tensor]:
    """On the net's device."""
    device = next(net.eval().parameters()).device
    for start in range(0, len(images), size):
        yield torch.from_numpy(np.stack(list(images[start : start + size]))).to(device)


def predict(net: nn.Module, images: Sequence[np.ndarray] | np.ndarray) -> Iterator[list[np.ndarray]]:
    """The net's outputs for each batch of images, in full precision."""
    for batch in in_batches(net, images):
        with torch.inference_mode():
            outputs = net(batch)
        yield [output.cpu().numpy() for output in outputs]
