"""Random changes that a fish's identity survives: another camera, another light, another pose."""

import cv2
import numpy as np

_GREY = np.full((3, 3), 1 / 3)


def random_light(rng: np.random.Generator, strength: float = 1) -> np.ndarray:
    """A (3, 4) colour transform for `cv2.transform`: exposure, white balance, saturation and haze."""
    saturation = 1 + strength * rng.uniform(-0.3, 0.3)
    gain = np.exp(strength * (rng.uniform(-0.5, 0.3) + rng.normal(0, 0.07, 3)))
    mixing = gain[:, None] * (saturation * np.eye(3) + (1 - saturation) * _GREY)
    return np.column_stack([mixing, strength * (rng.normal(0, 8) + rng.normal(0, 3, 3))])


def random_hues(rng: np.random.Generator) -> np.ndarray:
    """A (3, 4) transform that also repaints the scene, as vessels and oilskins come in all colours."""
    light = random_light(rng)
    light[:, :3] = light[:, :3][:, rng.permutation(3)]
    return light


def vary_crop(crop: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Mild changes only: colour and outline are much of what tells species apart."""
    size = len(crop)
    warp: np.ndarray = cv2.getRotationMatrix2D((size / 2, size / 2), rng.normal(0, 10), np.exp(rng.uniform(-0.1, 0.15)))
    squeeze = rng.normal(0, 0.05, (2, 2))
    warp[:, :2] += squeeze
    warp[:, 2] += rng.normal(0, 0.035 * size, 2) - squeeze.sum(1) * size / 2
    source = cv2.flip(crop, 1) if rng.random() < 0.5 else crop
    varied = cv2.warpAffine(source, warp, (size, size), borderMode=cv2.BORDER_REPLICATE)
    return cv2.transform(varied, random_light(rng, 0.6))


def vary_scene(
    view: np.ndarray,
    boxes: np.ndarray,
    around: np.ndarray,
    size: int,
    colours: np.ndarray,
    rng: np.random.Generator,
    zoom: float = 1,
    still_share: float = 0.1,
) -> tuple[np.ndarray, np.ndarray]:
    """A (size, size, 6) window somewhere near the point `around`, and the boxes moved to match, in pixels."""
    scale = zoom * np.exp(rng.uniform(-0.25, 0.25) + rng.uniform(-0.12, 0.12, 2)) * np.array([rng.choice([-1, 1]), 1])
    # The window stays inside the picture, so that a fish leaving the picture is learnt as it will be seen.
    far_corner = scale * view.shape[1::-1]
    lowest, highest = size - np.maximum(far_corner, 0), -np.minimum(far_corner, 0)
    shift = np.clip(size * rng.uniform(0.15, 0.85, 2) - around * scale, lowest, highest)
    # OpenCV counts from the first pixel's centre, and boxes from its corner.
    warp = np.column_stack([np.diag(scale), shift + (scale - 1) / 2])
    window = cv2.warpAffine(view, warp, (size, size), borderMode=cv2.BORDER_REPLICATE)
    window = cv2.transform(window.reshape(size, -1, 3), colours).reshape(size, size, -1)
    # Now and then there is no motion to see, as in the first frames and for a fish that hangs still.
    if rng.random() < still_share:
        window[..., 3:] = window[..., :3]
    corners = boxes.reshape(-1, 2, 2) * scale + shift
    return window, np.hstack([corners.min(1), corners.max(1)])
