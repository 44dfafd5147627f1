"""Feature extractors from timm."""

import logging
from typing import Any

import timm
import torch
from torch import nn

from edge.errors import HaulwatchError, did_you_mean

# timm warns of every classifier weight that a feature extractor leaves out.
logging.getLogger("timm").setLevel(logging.ERROR)


def check_backbone(name: str) -> None:
    if not timm.is_model(name):
        raise HaulwatchError(f"timm has no backbone {name!r}{did_you_mean(name, timm.list_models())}")


class Backbone(nn.Module):
    """Takes (N, C, H, W) pixels from 0 to 255, and gives an (N, C, H, W) map for each of `stages`."""

    mean: torch.Tensor
    scale: torch.Tensor

    def __init__(self, name: str, stages: tuple[int, ...], size_px: int, pretrained: bool, pictures: int = 1) -> None:
        super().__init__()
        check_backbone(name)
        try:
            defaults = timm.get_pretrained_cfg(name)
            options: dict[str, Any] = {"img_size": size_px} if defaults and defaults.fixed_input_size else {}
            if stages[-1] != -1:
                # This wrapper drops the stages past the last one asked for, which the default one would run.
                options["feature_cls"] = "getter"
            self.features: Any = timm.create_model(
                name, pretrained, features_only=True, out_indices=stages, in_chans=3 * pictures, **options
            )
        except Exception as error:  # Downloads fail with the errors of several libraries.
            remedy = " Its weights come from huggingface.co; --no-pretrained starts without them." * pretrained
            raise HaulwatchError(f"cannot load the backbone {name!r}: {error}\n{remedy.strip()}", 1) from error
        self.channels: list[int] = self.features.feature_info.channels()
        self._channels_last = str(getattr(self.features, "output_fmt", "")).endswith("NHWC")
        mean, deviation = (defaults.mean, defaults.std) if defaults else ((0.5,) * 3, (0.25,) * 3)
        self.register_buffer("mean", 255 * torch.tensor(mean * pictures).view(1, -1, 1, 1))
        self.register_buffer("scale", 1 / (255 * torch.tensor(deviation * pictures).view(1, -1, 1, 1)))

    def forward(self, pixels: torch.Tensor) -> list[torch.Tensor]:
        maps = self.features((pixels - self.mean) * self.scale)
        return [each.permute(0, 3, 1, 2) for each in maps] if self._channels_last else maps


def as_planes(images: torch.Tensor) -> torch.Tensor:
    """(N, H, W, C) uint8 to (N, C, H, W) float. The cast comes first because TensorRT cannot transpose uint8."""
    return images.float().permute(0, 3, 1, 2)
