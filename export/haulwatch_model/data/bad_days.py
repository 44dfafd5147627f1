"""What another boat or a worse day does to a picture of the rail, put into the training footage at random.

No footage shows every mounting, light and kind of flotsam. Views here are (H, W, 6): the picture, then the background.
"""

from dataclasses import dataclass

import cv2
import numpy as np

GREY_SHARE, DARK_SHARE = 0.25, 0.25


def in_any_light(colours: np.ndarray, rng: np.random.Generator, strength: float = 1) -> np.ndarray:
    """That (3, 4) colour transform, now and then at night or with no colour, as in infrared."""
    if rng.random() < strength * GREY_SHARE:
        colours = np.tile(rng.dirichlet((3, 3, 2)) @ colours, (3, 1))
    return colours * rng.uniform(0.25, 0.7) if rng.random() < strength * DARK_SHARE else colours


@dataclass(frozen=True)
class Day:
    """One camera for a few seconds. `shake_px` is how far the picture may lie from its background."""

    quarter_turns: int
    zoom: float
    shake_px: float
    blur_px: float
    glare: float

    @classmethod
    def at_random(cls, rng: np.random.Generator) -> "Day":
        def sometimes(share: float, most: float) -> float:
            return rng.uniform(0, most) * (rng.random() < share)

        zoom = float(np.exp(rng.uniform(-0.3, 0.3)))
        return cls(int(rng.integers(4)), zoom, sometimes(0.3, 2), sometimes(0.25, 1.2), sometimes(0.2, 130))

    def seen(self, view: np.ndarray, boxes: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """A square view and its (N, 4) boxes in pixels, as this camera would have them."""
        size, picture, background = len(view), view[..., :3].copy(), view[..., 3:].copy()
        # What stays in one place, as on a line that has stopped, fades into the background.
        if rng.random() < 0.2:
            faded = rng.uniform(0.2, 0.9)
            background = cv2.addWeighted(picture, faded, background, 1 - faded, 0)
        if self.shake_px:
            shift = np.column_stack([np.eye(2), rng.normal(0, self.shake_px, 2)])
            shaken = cv2.warpAffine(background, shift, (size, size), borderMode=cv2.BORDER_REPLICATE)
            background = cv2.blur(shaken, (3, 3))
        if self.blur_px:
            picture, background = (cv2.GaussianBlur(each, (0, 0), self.blur_px) for each in (picture, background))
        if self.glare:
            light = cv2.resize(rng.uniform(0, self.glare, (3, 3)).astype(np.uint8), (size, size))
            picture, background = (cv2.add(each, cv2.merge([light] * 3)) for each in (picture, background))
        for _ in range(self.quarter_turns):
            boxes = np.column_stack([boxes[:, 1], size - boxes[:, 2], boxes[:, 3], size - boxes[:, 0]])
        return np.rot90(np.dstack([picture, background]), self.quarter_turns), boxes


def flotsam(rng: np.random.Generator, size_px: int = 48) -> np.ndarray:
    """RGBA of something that is no fish: round like a buoy, lumpy like a stone, or trailing like weed or rope."""
    shape, middle, kind = np.zeros((size_px, size_px), np.uint8), size_px // 2, rng.integers(3)
    if kind == 0:
        cv2.ellipse(shape, (middle, middle), (middle - 1, round(middle * rng.uniform(0.7, 0.95))), 0, 0, 360, 255, -1)
    elif kind == 1:
        angles = np.sort(rng.uniform(0, 2 * np.pi, rng.integers(6, 12)))
        reach = middle * rng.uniform(0.55, 1, (len(angles), 1))
        cv2.fillPoly(
            shape, [(middle + reach * np.column_stack([np.cos(angles), np.sin(angles)])).astype(np.int32)], 255
        )
    else:
        for _ in range(rng.integers(1, 6)):
            strand = np.column_stack([middle + rng.normal(0, size_px / 16, 7).cumsum(), np.linspace(0, size_px, 7)])
            cv2.polylines(shape, [strand.astype(np.int32)], False, 255, int(rng.integers(1, 6)))
    shading = cv2.resize(rng.normal(0, rng.uniform(0, 25), (int(rng.integers(2, 9)),) * 2), shape.shape)
    tint = rng.uniform(20, 235) + rng.normal(0, rng.uniform(0, 80), 3)
    return np.dstack([(tint + shading[..., None]).clip(0, 255).astype(np.uint8), shape])


def paste(
    view: np.ndarray,
    thing: np.ndarray,
    length_px: float,
    slimmest: float,
    centre: np.ndarray,
    colours: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Draw an RGBA thing into the view's picture, at any angle and perhaps half under water. Returns its box.

    It is turned edge on, down to `slimmest` of its height.
    """
    height, width = thing.shape[:2]
    # Warping alone would pick pixels out, where a camera averages them.
    scale = length_px / max(height, width)
    size = max(round(width * scale), 2), max(round(height * scale * rng.uniform(slimmest, 1)), 2)
    thing = cv2.resize(thing, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
    warp: np.ndarray = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), rng.uniform(0, 360), 1)
    warp[:, 2] += centre - np.divide(size, 2)
    posed = cv2.warpAffine(thing, warp, view.shape[1::-1])
    cover = posed[..., 3] * np.float32(min(rng.uniform(0.5, 1.8), 1) / 255)
    view[..., :3] = cv2.blendLinear(
        cv2.transform(posed[..., :3].copy(), colours), view[..., :3].copy(), cover, 1 - cover
    )
    left, top, width, height = cv2.boundingRect((posed[..., 3] > 127).view(np.uint8))
    return np.array([left, top, left + width, top + height], float)
