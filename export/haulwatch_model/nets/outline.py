"""The net that outlines a fish in a close view of it."""

import torch
from torch import nn

from haulwatch_model.nets.layers import convolution, doubled


class OutlineNet(nn.Module):
    """A U-Net of three scales. It runs on every view of every fish, so it is kept to 14 million products."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = convolution(6, 16, 3, stride=2)
        self.middle = nn.Sequential(convolution(16, 32, 3, stride=2), convolution(32, 32, 3))
        self.coarse = convolution(32, 48, 3, stride=2)
        self.wide = nn.Sequential(convolution(48, 48, 3), convolution(48, 48, 3, dilation=2), convolution(48, 48, 3))
        self.to_middle, self.at_middle = convolution(48, 32), convolution(32, 32, 3)
        self.to_fine, self.at_fine = convolution(32, 16), convolution(16, 16, 3)
        self.odds = nn.Conv2d(16, 1, 3, padding=1)
        self.overlap = nn.Sequential(convolution(32, 32), nn.AdaptiveAvgPool2d(1), nn.Conv2d(32, 1, 1))

    def forward(self, planes: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The log odds that each cell of two pixels is on the fish, and the IoU that it expects of that outline.

        Both are maps, since OpenCV 4.10 cannot read the graph that flattening gives.
        """
        fine = self.fine(planes)
        middle = self.middle(fine)
        coarse = self.coarse(middle)
        middle = self.at_middle(middle + doubled(self.to_middle(coarse + self.wide(coarse))))
        fine = self.at_fine(fine + doubled(self.to_fine(middle)))
        return self.odds(fine), self.overlap(middle).sigmoid()
