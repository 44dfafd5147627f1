"""What the pipeline asks of a detector, and what a detector answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from haulwatch.video.frames import Break, Frame


@dataclass(frozen=True)
class Detections:
    """Best first.

    `boxes` is (N, 4) in fractions of the picture, and `scores` is (N,). `appearances` is (N, D): unit vectors that
    point the same way for the same fish. D is 0 for a detector that cannot tell fish apart.
    """

    boxes: np.ndarray
    scores: np.ndarray
    appearances: np.ndarray

    def in_pixels(self, size: tuple[int, int]) -> np.ndarray:
        return self.boxes * np.array(size * 2)

    def at_least(self, score: float) -> "Detections":
        return self.where(self.scores >= score)

    def where(self, kept: np.ndarray) -> "Detections":
        return Detections(self.boxes[kept], self.scores[kept], self.appearances[kept])

    def joined(self, other: "Detections") -> "Detections":
        both = Detections(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))
        return both.where(np.argsort(-both.scores, kind="stable"))


@dataclass(frozen=True)
class Traits:
    """How a detector is to be fed and believed.

    `size` is the width and height of the pictures that it wants, and a detection at `threshold` may start a track.
    Unless it `knows_fish`, it finds whatever moves. With `temporal_rules`, neighbouring frames correct each other.
    One that sees `any_way_up` lays a picture on its side where that fits its input better.
    """

    size: tuple[int, int]
    threshold: float
    background: Literal["mean", "median", "clip median"] = "mean"
    knows_fish: bool = True
    every_frame: bool = False
    temporal_rules: bool = False
    any_way_up: bool = False

    def size_for(self, frame: Frame) -> tuple[int, int]:
        (width, height), (frame_width, frame_height) = self.size, frame.size
        return (height, width) if self.any_way_up and (width - height) * (frame_width - frame_height) < 0 else self.size


class Detector(Protocol):
    @property
    def traits(self) -> Traits: ...

    def detect(self, frames: Sequence[Frame], views: Sequence[np.ndarray]) -> list[Detections]:
        """Each frame comes with its (H, W, 6) view: the picture, and then the background."""


@dataclass(eq=False)
class Scanned:
    """`found` is None for a frame that the detector did not see. One that it may see has a `background`.

    One that `is_extra` is seen only where things move fast. One that it saw has the `view` that it was given.
    """

    event: Frame | Break
    found: Detections | None = None
    background: np.ndarray | None = None
    is_extra: bool = False
    view: np.ndarray | None = None
