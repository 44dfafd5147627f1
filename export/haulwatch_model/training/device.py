"""Where and how PyTorch computes."""

import ctypes
import platform
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import nn

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def keep_freed_memory() -> None:
    """glibc hands each large tensor back to the kernel, and faulting it in again halves training speed."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)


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
