"""A decoded frame, whose pixels are converted only when something looks at them."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

import av
import cv2
import numpy as np
from av.video.plane import VideoPlane
from av.video.reformatter import VideoReformatter

from haulwatch.formats.terms import Cause
from haulwatch.video.contrast import Levels

# What nearly every camera sends, and what hardware decoders give.
_PLANAR_FORMATS = ("yuv420p", "yuvj420p", "nv12")
# The shares of red and blue in luma, by FFmpeg's number for the colour space. All others are taken as BT.601.
_LUMA_SHARES = {1: (0.2126, 0.0722), 9: (0.2627, 0.0593)}
_FULL_RANGE = 2


@cache
def _to_rgb(colour_space: int, full_range: bool) -> np.ndarray:
    red, blue = _LUMA_SHARES.get(colour_space, (0.299, 0.114))
    green = 1 - red - blue
    from_blue, from_red = 2 * (1 - blue), 2 * (1 - red)
    mixing = np.array([[1, 0, from_red], [1, -from_blue * blue / green, -from_red * red / green], [1, from_blue, 0]])
    mixing *= (1, 1, 1) if full_range else (255 / 219, 255 / 224, 255 / 224)
    return np.column_stack([mixing, -mixing @ (0 if full_range else 16, 128, 128)])


def shrunk(pixels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Halving first averages every pixel in, several times faster than OpenCV's area filter."""
    while pixels.shape[1] >= 2 * size[0] and pixels.shape[0] >= 2 * size[1]:
        pixels = cv2.resize(pixels, (pixels.shape[1] // 2, pixels.shape[0] // 2))
    return pixels if pixels.shape[1::-1] == size else cv2.resize(pixels, size)


@dataclass(frozen=True)
class Window:
    """Part of a frame that outlives it. Most are never looked at, so it is turned into RGB only on request.

    `planes` are Y, U and V, with the matrix `to_rgb`. Or else they are one RGB picture.
    `size` is the width and height wanted. If it has the `faint` levels of its frame, its contrast is restored.
    """

    planes: list[np.ndarray]
    to_rgb: np.ndarray | None
    size: tuple[int, int]
    faint: Levels | None = None

    @classmethod
    def of(cls, image: av.VideoFrame, bounds: tuple[int, int, int, int], size: tuple[int, int]) -> "Window":
        """The part of a planar image inside (left, top, right, bottom). It may share the image's memory."""
        left, top, right, bottom = bounds
        luma, *chroma = map(pixels_of, image.planes)
        halves = slice(top // 2, -(-bottom // 2)), slice(left // 2, -(-right // 2))
        # NV12 has them woven together, which OpenCV shrinks several times more slowly.
        is_woven = len(chroma) == 1
        parts = cv2.split(chroma[0].reshape(len(chroma[0]), -1, 2)[halves]) if is_woven else (e[halves] for e in chroma)
        planes = [luma[top:bottom, left:right], *parts]
        return cls(planes, _to_rgb(image.colorspace, _has_full_range(image)), size)

    def detached(self) -> "Window":
        """With memory of its own, and no more than its size needs."""
        is_large = self.planes[0].shape[1::-1] != self.size
        return Window(
            [(shrunk(each, self.size) if is_large else each).copy() for each in self.planes], self.to_rgb, self.size
        )

    def rgb(self) -> np.ndarray:
        """(height, width, 3)."""
        planes = [shrunk(each, self.size) for each in self.planes]
        pixels = planes[0] if self.to_rgb is None else cv2.transform(cv2.merge(planes), self.to_rgb)
        return self.faint.moved(pixels, self.faint.restored) if self.faint else pixels


def pixels_of(plane: VideoPlane) -> np.ndarray:
    """Its rows may be padded."""
    return np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, -1)


def _has_full_range(image: av.VideoFrame) -> bool:
    return image.color_range == _FULL_RANGE or image.format.name == "yuvj420p"


class _Reformatters(threading.local):
    """Setting up a scaler costs more than using it, and a scaler is not safe to share between threads."""

    def __init__(self) -> None:
        self.whole = VideoReformatter()
        self.small = VideoReformatter()


_reformatters = _Reformatters()


def quarter_turns_of(image: av.VideoFrame) -> int:
    """Anticlockwise, to stand the picture upright."""
    return round(image.rotation / 90) % 4


@dataclass(frozen=True)
class Frame:
    """`index` counts frames from 0, and `time_s` is the time in the stream, never decreasing.

    `background` is given where it is known in advance.
    """

    image: av.VideoFrame
    camera: str
    source: str
    index: int
    time_s: float
    quarter_turns: int = 0
    background: np.ndarray | None = None
    arrived_s: float = field(default_factory=time.perf_counter)

    @cached_property
    def size(self) -> tuple[int, int]:
        """Width and height of the upright picture."""
        return self._turned(self.image.width, self.image.height)

    @cached_property
    def picture(self) -> np.ndarray:
        """(H, W, 3) RGB, upright."""
        return self._upright(_reformatters.whole.reformat(self.image, format="rgb24", threads=1).to_ndarray())

    def thumbnail(self, width: int, height: int) -> np.ndarray:
        """(height, width, 3) RGB, upright, stretched to fit."""
        image, size = self.image, self._turned(width, height)
        if image.format.name in _PLANAR_FORMATS:
            whole = Window.of(image, (0, 0, image.width, image.height), size)
            return self._upright(Window([self._luma_for(size), *whole.planes[1:]], whole.to_rgb, size).rgb())
        small = _reformatters.small.reformat(image, *size, "rgb24", interpolation="AREA", threads=1)
        return self._upright(small.to_ndarray())

    def grey(self, width: int, height: int) -> np.ndarray:
        """(height, width) from black at 0 to white at 255, upright, and stretched to fit."""
        if self.image.format.name not in _PLANAR_FORMATS:
            return cv2.cvtColor(self.thumbnail(width, height), cv2.COLOR_RGB2GRAY)
        size = self._turned(width, height)
        luma = self._upright(shrunk(self._luma_for(size), size))
        return luma if _has_full_range(self.image) else cv2.addWeighted(luma, 255 / 219, luma, 0, -16 * 255 / 219)

    def sampled(self, width: int, height: int) -> np.ndarray:
        """(height, width) of luma, upright, from a few of its pixels. That is quick enough for every frame."""
        if self.image.format.name not in _PLANAR_FORMATS:
            return cv2.cvtColor(self.thumbnail(width, height), cv2.COLOR_RGB2GRAY)
        size = self._turned(width, height)
        return self._upright(cv2.resize(self._lumas[0], size, interpolation=cv2.INTER_NEAREST_EXACT))

    def bounds(self, box: np.ndarray) -> tuple[int, int, int, int]:
        """The box in whole pixels, inside the picture and never empty."""
        width, height = self.size
        left, top, right, bottom = (max(round(side), 0) for side in box.tolist())
        left, top = min(left, width - 1), min(top, height - 1)
        return left, top, min(max(right, left + 1), width), min(max(bottom, top + 1), height)

    def window(self, box: np.ndarray, longest_px: int) -> Window:
        """What is in the box, shrunk if a side is longer than `longest_px`."""
        left, top, right, bottom = bounds = self.bounds(box)
        scale = min(longest_px / max(right - left, bottom - top), 1)
        size = max(round(scale * (right - left)), 1), max(round(scale * (bottom - top)), 1)
        if self.image.format.name in _PLANAR_FORMATS and not self.quarter_turns:
            return Window.of(self.image, bounds, size).detached()
        return Window([self.picture[top:bottom, left:right]], None, size).detached()

    @cached_property
    def _lumas(self) -> list[np.ndarray]:
        return [pixels_of(self.image.planes[0])[:, : self.image.width]]

    def _luma_for(self, size: tuple[int, int]) -> np.ndarray:
        """Halved until it is under twice that size. The health check and the detector share the halves."""
        level = 0
        while (luma := self._lumas[level]).shape[1] >= 2 * size[0] and luma.shape[0] >= 2 * size[1]:
            level += 1
            if level == len(self._lumas):
                self._lumas.append(cv2.resize(luma, (luma.shape[1] // 2, luma.shape[0] // 2)))
        return luma

    def _turned(self, width: int, height: int) -> tuple[int, int]:
        return (height, width) if self.quarter_turns % 2 else (width, height)

    def _upright(self, pixels: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(np.rot90(pixels, self.quarter_turns)) if self.quarter_turns else pixels


@dataclass(frozen=True)
class Break:
    """The end of a camera's footage: no track carries past it."""

    camera: str


Batch = Sequence[Frame | Break]


@dataclass(frozen=True)
class Unwatched:
    """A time in a stream that gave no sound picture. `end_s` is None while it goes on, or if its length is unknown."""

    cause: Cause
    start_s: float
    end_s: float | None = None
