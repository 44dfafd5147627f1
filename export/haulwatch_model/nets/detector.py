"""A small fish detector that marks centres on a heat map."""

import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils import parametrize

from haulwatch.detection.maps import FAR
from haulwatch_model.nets.backbone import as_planes, feature_net
from haulwatch_model.nets.layers import convolution, doubled

BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"
CELL_PX = 4
# Inputs are multiples of the coarsest stage's stride.
SIZE_STEP_PX = 16
APPEARANCE_SIZE = 16
Maps = tuple[torch.Tensor, torch.Tensor, torch.Tensor]


class _Refine(nn.Module):
    """Doubles a map's resolution, and mixes in the backbone's map of that size."""

    def __init__(self, coarse: int, fine: int, outputs: int) -> None:
        super().__init__()
        self.from_coarse = convolution(coarse, outputs)
        self.from_fine = convolution(fine, outputs)
        self.mix = nn.Sequential(convolution(outputs, outputs, 3, outputs), convolution(outputs, outputs))

    def forward(self, coarse: torch.Tensor, fine: torch.Tensor) -> torch.Tensor:
        return self.mix(doubled(self.from_coarse(coarse)) + self.from_fine(fine))


class _AsDifference(nn.Module):
    """Turns weights for a picture and its difference from the background into weights for the raw two.

    Subtracting and scaling the pixels themselves would take as long as the rest of the net.
    """

    def forward(self, weights: torch.Tensor) -> torch.Tensor:
        picture, difference = weights[:, :3], weights[:, 3:]
        return torch.cat([picture + difference, -difference], 1) / 58


class _Trunk(nn.Module):
    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        # This wrapper drops the stages past the last one asked for, which timm's default one would run.
        self.stages = feature_net(BACKBONE, (1, 2, 3), pretrained, in_chans=6, feature_cls="getter")
        parametrize.register_parametrization(self.stages.model.conv_stem, "weight", _AsDifference())
        fine, middle, coarse = self.stages.feature_info.channels()
        self.to_middle = _Refine(coarse, middle, 64)
        self.to_fine = _Refine(64, fine, 32)

    def forward(self, planes: torch.Tensor) -> torch.Tensor:
        fine, middle, coarse = self.stages(planes)
        return self.to_fine(self.to_middle(coarse, middle), fine)


class DetectorNet(nn.Module):
    """Sees a picture and how it differs from the background. `haulwatch.detection.maps` reads its outputs.

    If it `steps_back`, three more outputs are the same maps of the picture shrunk.
    """

    def __init__(self, pretrained: bool = False, steps_back: bool = False) -> None:
        super().__init__()
        self.steps_back = steps_back
        self.trunk = _Trunk(pretrained)
        self.heat_head = nn.Conv2d(32, 1, 1)
        self.shape_head = nn.Conv2d(32, 4, 1)
        self.look_head = nn.Conv2d(32, APPEARANCE_SIZE, 1)
        self.register_buffer("across", torch.eye(6).repeat(FAR, 1) / FAR, persistent=False)
        with torch.no_grad():
            # Training starts from an empty sea and fish of five cells, or the first steps swamp the loss.
            self.get_parameter("heat_head.bias").fill_(-4)
            self.get_parameter("shape_head.bias").copy_(torch.tensor([0, 0, 1.6, 1.6]))
            self.shape_head.weight.mul_(0.1)

    def logits(self, images: torch.Tensor) -> Maps:
        """(N, H, W, 6) uint8 gives the heat before its sigmoid, the shapes and the appearances."""
        return self._logits(as_planes(images))

    def _logits(self, planes: torch.Tensor) -> Maps:
        features = self.trunk(planes)
        return (
            self.heat_head(features)[:, 0].float(),
            self.shape_head(features).float(),
            self.look_head(features).float(),
        )

    def forward(self, images: torch.Tensor) -> tuple[torch.Tensor, ...]:
        pixels, maps = images.float(), list[torch.Tensor]()
        scales = [as_planes(pixels), *([self._from_afar(pixels)] if self.steps_back else [])]
        for heat, shapes, appearances in map(self._logits, scales):
            maps += heat.sigmoid(), shapes, appearances
        return tuple(maps)

    def _from_afar(self, pixels: torch.Tensor) -> torch.Tensor:
        """Rows are averaged, and then columns. Pooling would first have to part the channels, which takes longer."""
        height, width = (int(side) // FAR for side in pixels.shape[1:3])
        rows = pixels.reshape(-1, FAR, width * FAR * 6).mean(1)
        small = (rows.reshape(-1, FAR * 6) @ self.get_buffer("across")).reshape(-1, height, width, 6)
        return functional.pad(as_planes(small), (0, -width % SIZE_STEP_PX, 0, -height % SIZE_STEP_PX), "replicate")
