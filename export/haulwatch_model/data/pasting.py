"""Fish from other people's pictures, cut out and hung at the rail.

A crop from another camera has another background, framing and pose, and teaches little about the rail as it is.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from haulwatch.species.margins import RADII, segmented
from haulwatch_model.data.augment import random_hues, random_light
from haulwatch_model.data.scenes import Scene

KEPT_PX = 128
# A smaller cut-out is a scrap of a patterned fish, and the middle of the crop is taken instead.
LEAST_SHARE = 0.06
BACKDROP_SHARE = 0.15
# In footage, a fish is what differs from the background by this many levels, and fills such a share of its box.
PLAIN_CHANGE, FILLS, MAX_FROM_FOOTAGE = 20, (0.3, 0.8), 2000


def cut_from_footage(scenes: Sequence[Scene]) -> list[np.ndarray]:
    """RGBA of fish that are in view alone, and stand clear of their background, for where there are no crops."""
    found, alone = [], [scene for scene in scenes if len(scene.boxes) == 1 and not scene.held_back]
    for scene in alone[:: len(alone) // MAX_FROM_FOOTAGE + 1]:
        left, top, right, bottom = (scene.boxes[0] * (scene.view.shape[1::-1] * 2)).astype(int)
        part = scene.view[top : bottom + 1, left : right + 1]
        picture, background = np.split(part.astype(int), 2, axis=2)
        is_fish = np.abs(picture - background).max(2) >= PLAIN_CHANGE
        if FILLS[0] <= is_fish.mean() <= FILLS[1]:
            found.append(np.dstack([part[..., :3], np.uint8(255) * is_fish]))
    return found


@dataclass(frozen=True)
class CutOut:
    """`pixels` is RGBA, and `hull` is (N, 2): the corners of its outline."""

    pixels: np.ndarray
    hull: np.ndarray

    @classmethod
    def of(cls, image: np.ndarray) -> "CutOut":
        fish = segmented(image)
        alpha = cv2.resize(np.uint8(255) * (fish if fish.mean() > LEAST_SHARE else RADII < 0.21), (KEPT_PX, KEPT_PX))
        left, top, width, height = cv2.boundingRect(alpha)
        pixels = np.dstack([cv2.resize(image, alpha.shape), alpha])
        return cls.around(pixels[top : top + height, left : left + width].copy())

    @classmethod
    def around(cls, pixels: np.ndarray) -> "CutOut":
        return cls(pixels, cv2.convexHull(np.argwhere(pixels[..., 3] > 127)[:, ::-1].astype(np.float32))[:, 0])

    def pasted(self, background: np.ndarray, size_px: int, rng: np.random.Generator) -> np.ndarray:
        """A crop of this fish at any angle, in front of some part of `background`."""
        turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), 1)[:, :2] * np.array([rng.choice([-1, 1]), 1])
        corners = self.hull @ turn.T
        low, high = np.array([corners.min(0), corners.max(0)]) + rng.normal(0, 0.04, (2, 2)) * np.ptp(corners, axis=0)
        scale = size_px / (high - low)
        fish = cv2.warpAffine(self.pixels, np.column_stack([turn * scale[:, None], -low * scale]), (size_px, size_px))
        side = max(round(BACKDROP_SHARE * min(background.shape[:2])), 1)
        top, left = rng.integers(np.subtract(background.shape[:2], side) + 1)
        backdrop = cv2.resize(background[top : top + side, left : left + side], (size_px, size_px))
        cover = fish[..., 3] * np.float32(1 / 255)
        crop = cv2.blendLinear(
            cv2.cvtColor(fish, cv2.COLOR_RGBA2RGB), cv2.transform(backdrop, random_hues(rng)), cover, 1 - cover
        )
        return cv2.transform(crop, random_light(rng, 0.6))
