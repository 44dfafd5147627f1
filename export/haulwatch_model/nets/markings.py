"""What stands in a bundle's classifier before any species is known."""

import torch
from torch import nn
from torch.nn import functional

from haulwatch_model.nets.backbone import as_planes, feature_net
from haulwatch_model.nets.classifier import CentrePooling
from haulwatch_model.nets.detector import BACKBONE
from haulwatch_model.nets.likeness import MARKINGS_SIZE

SIZE_PX = 64


class MarkingsNet(nn.Module):
    """Has a classifier's outputs for one species. Only the markings say anything."""

    def __init__(self) -> None:
        super().__init__()
        self.trunk = feature_net(BACKBONE, (2, 3), pretrained=True, feature_cls="getter")
        self.poolings = nn.ModuleList(CentrePooling(SIZE_PX // each) for each in self.trunk.feature_info.reduction())
        self.head = nn.Linear(sum(self.trunk.feature_info.channels()), MARKINGS_SIZE)

    def features(self, images: torch.Tensor) -> torch.Tensor:
        """(N, H, W, 3) uint8 RGB gives (N, channels)."""
        maps = zip(self.poolings, self.trunk((as_planes(images) - 116) / 58), strict=True)
        return torch.cat([pooling(each) for pooling, each in maps], 1)

    def forward(self, images: torch.Tensor) -> tuple[torch.Tensor, ...]:
        markings = functional.normalize(self.head(self.features(images)))
        ones = torch.ones_like(markings[:, :1])
        return ones, torch.ones_like(ones), markings, ones[:, 0]
