"""Feature extractors from timm."""

import logging
from typing import Any

import timm
import torch
from torch import nn

from haulwatch.errors import HaulwatchError, did_you_mean

# timm warns of every classifier weight that a feature extractor leaves out.
logging.getLogger("timm").setLevel(logging.ERROR)


def feature_net(name: str, stages: tuple[int, ...], pretrained: bool, **options: Any) -> Any:
    """A timm net that gives a map for each of `stages`."""
    if not timm.is_model(name):
        raise HaulwatchError(f"timm has no backbone {name!r}{did_you_mean(name, timm.list_models())}")
    try:
        defaults = timm.get_pretrained_cfg(name)
        if not (defaults and defaults.fixed_input_size):
            options.pop("img_size", None)
        return timm.create_model(name, pretrained, features_only=True, out_indices=stages, **options)
    except Exception as error:  # Downloads fail with the errors of several libraries.
        remedy = "\nIts weights come from huggingface.co; --no-pretrained starts without them." * pretrained
        raise HaulwatchError(f"cannot load the backbone {name!r}: {error}{remedy}", 1) from error


class Backbone(nn.Module):
    """Takes (N, 3, H, W) pixels from 0 to 255, and gives (N, C, H, W) maps from its last three stages."""

    mean: torch.Tensor
    scale: torch.Tensor

    def __init__(self, name: str, size_px: int, pretrained: bool) -> None:
        super().__init__()
        self.trunk = feature_net(name, (-3, -2, -1), pretrained, img_size=size_px)
        self._channels_last = str(getattr(self.trunk, "output_fmt", "")).endswith("NHWC")
        defaults = timm.get_pretrained_cfg(name)
        mean, deviation = (defaults.mean, defaults.std) if defaults else ((0.5,) * 3, (0.25,) * 3)
        self.register_buffer("mean", 255 * torch.tensor(mean).view(1, -1, 1, 1))
        self.register_buffer("scale", 1 / (255 * torch.tensor(deviation).view(1, -1, 1, 1)))

    def forward(self, pixels: torch.Tensor) -> list[torch.Tensor]:
        maps = self.trunk((pixels - self.mean) * self.scale)
        return [each.permute(0, 3, 1, 2) for each in maps] if self._channels_last else maps


def as_planes(images: torch.Tensor) -> torch.Tensor:
    """(N, H, W, C) uint8 to (N, C, H, W) float. The cast comes first because TensorRT cannot transpose uint8."""
    return images.float().permute(0, 3, 1, 2)
