"""A decoded frame, whose pixels are converted only when something looks at them."""

import threading
import time
from dataclasses import dataclass, field
from functools import cached_property

import av
import cv2
import numpy as np
from av.video.plane import VideoPlane
from av.video.reformatter import VideoReformatter


class _Reformatters(threading.local):
    """Setting up a scaler costs more than using it, and a scaler is not safe to share between threads."""

    def __init__(self) -> None:
        self.whole = VideoReformatter()
        self.small = VideoReformatter()


_reformatters = _Reformatters()
# What nearly every camera sends, and the same with its colour at full height.
_EIGHT_BIT_420 = {"yuv420p": "yuv422p", "yuvj420p": "yuvj422p"}


def _pixels_of(plane: VideoPlane) -> np.ndarray:
    return np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, -1)[:, : plane.width]


def _shrunk(image: av.VideoFrame, width: int, height: int) -> av.VideoFrame:
    """OpenCV halves a plane several times faster than FFmpeg scales it. The colours are still FFmpeg's to convert."""
    small = av.VideoFrame(width, height, _EIGHT_BIT_420[image.format.name])
    small.colorspace, small.color_range = image.colorspace, image.color_range
    for source, target in zip(image.planes, small.planes, strict=True):
        pixels = _pixels_of(source)
        while pixels.shape[1] >= 2 * target.width and pixels.shape[0] >= 2 * target.height:
            pixels = cv2.resize(pixels, (pixels.shape[1] // 2, pixels.shape[0] // 2))
        _pixels_of(target)[:] = cv2.resize(pixels, (target.width, target.height))
    return small


def quarter_turns_of(image: av.VideoFrame) -> int:
    """Anticlockwise, to stand the picture upright."""
    return round(image.rotation / 90) % 4


@dataclass(frozen=True)
class Frame:
    """`index` counts a source's frames from 0, and `time_s` is its time in the stream, never decreasing."""

    image: av.VideoFrame
    camera: str
    source: str
    index: int
    time_s: float
    quarter_turns: int = 0
    arrived_s: float = field(default_factory=time.perf_counter)

    @property
    def size(self) -> tuple[int, int]:
        """Width and height of the upright picture."""
        width, height = self.image.width, self.image.height
        return (height, width) if self.quarter_turns % 2 else (width, height)

    @cached_property
    def picture(self) -> np.ndarray:
        """(H, W, 3) RGB, upright."""
        return self._upright(_reformatters.whole.reformat(self.image, format="rgb24", threads=1))

    def thumbnail(self, width: int, height: int) -> np.ndarray:
        """(height, width, 3) RGB, upright, stretched to fit."""
        if self.quarter_turns % 2:
            width, height = height, width
        image = _shrunk(self.image, width, height) if self.image.format.name in _EIGHT_BIT_420 else self.image
        return self._upright(
            _reformatters.small.reformat(image, width, height, "rgb24", interpolation="AREA", threads=1)
        )

    def _upright(self, rgb: av.VideoFrame) -> np.ndarray:
        pixels = rgb.to_ndarray()
        return np.ascontiguousarray(np.rot90(pixels, self.quarter_turns)) if self.quarter_turns else pixels


@dataclass(frozen=True)
class Break:
    """The end of a camera's footage: no track carries past it."""

    camera: str
