"""A decoded frame, whose pixels are converted only when something looks at them."""

import threading
import time
from dataclasses import dataclass, field
from functools import cached_property

import av
import numpy as np
from av.video.reformatter import VideoReformatter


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
        scaler = _reformatters.small
        return self._upright(scaler.reformat(self.image, width, height, "rgb24", interpolation="AREA", threads=1))

    def _upright(self, rgb: av.VideoFrame) -> np.ndarray:
        pixels = rgb.to_ndarray()
        return np.ascontiguousarray(np.rot90(pixels, self.quarter_turns)) if self.quarter_turns else pixels


@dataclass(frozen=True)
class Break:
    """The end of a camera's footage: no track carries past it."""

    camera: str
