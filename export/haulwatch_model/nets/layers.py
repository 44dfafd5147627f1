"""The parts that the detector and the outliner are both built from."""

import torch
from torch import nn
from torch.nn import functional


def convolution(
    inputs: int, outputs: int, kernel: int = 1, groups: int = 1, stride: int = 1, dilation: int = 1
) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, kernel, stride, dilation * (kernel // 2), dilation, groups, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def doubled(maps: torch.Tensor) -> torch.Tensor:
    return functional.interpolate(maps, scale_factor=2.0)
