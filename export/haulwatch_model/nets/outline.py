"""The net that outlines a fish in a close view of it."""

import torch
from torch import nn
from torch.nn import functional


def _convolution(inputs: int, outputs: int, kernel: int = 3, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, kernel, stride, dilation * (kernel // 2), dilation, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class OutlineNet(nn.Module):
    """A U-Net of three scales. It runs on every view of every fish, so it is kept to 14 million products."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = _convolution(6, 16, stride=2)
        self.middle = nn.Sequential(_convolution(16, 32, stride=2), _convolution(32, 32))
        self.coarse = _convolution(32, 48, stride=2)
        self.wide = nn.Sequential(_convolution(48, 48), _convolution(48, 48, dilation=2), _convolution(48, 48))
        self.to_middle, self.at_middle = _convolution(48, 32, 1), _convolution(32, 32)
        self.to_fine, self.at_fine = _convolution(32, 16, 1), _convolution(16, 16)
        self.odds = nn.Conv2d(16, 1, 3, padding=1)
        self.overlap = nn.Sequential(_convolution(32, 32, 1), nn.AdaptiveAvgPool2d(1), nn.Conv2d(32, 1, 1))

    def forward(self, planes: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The log odds that each cell of two pixels is on the fish, and the IoU that it expects of that outline.

        Both are maps, since OpenCV 4.10 cannot read the graph that flattening gives.
        """
        fine = self.fine(planes)
        middle = self.middle(fine)
        coarse = self.coarse(middle)
        middle = self.at_middle(middle + _doubled(self.to_middle(coarse + self.wide(coarse))))
        fine = self.at_fine(fine + _doubled(self.to_fine(middle)))
        return self.odds(fine), self.overlap(middle).sigmoid()


def _doubled(maps: torch.Tensor) -> torch.Tensor:
    return functional.interpolate(maps, scale_factor=2.0)
