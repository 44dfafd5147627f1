"""Fish of any build and pattern, from an eel to a flounder."""

import cv2
import numpy as np

SIDE_PX = 112
# From the snout to the tip of the tail, and from the back to the belly.
_ALONG, _ACROSS = np.meshgrid(np.linspace(0, 1, SIDE_PX), np.linspace(-0.5, 0.5, SIDE_PX))
BLACK_SHARE = 0.2
# A fish that twists, or is seen end on, is only a lump. So the outline strays by up to this share of the length.
LUMPIEST = 0.1


def any_colour(rng: np.random.Generator) -> np.ndarray:
    """RGB, and more often drab than bright."""
    return (rng.uniform(15, 235) + rng.normal(0, 70 * rng.random() ** 2 + 5, 3)).clip(0, 255)


def blotches(rng: np.random.Generator, cells: tuple[int, int], size: tuple[int, int]) -> np.ndarray:
    """Smooth noise with a spread of about 1. `cells` and `size` are each a width and a height."""
    return cv2.resize(rng.standard_normal(cells[::-1], np.float32), size, interpolation=cv2.INTER_CUBIC)


def drawn_fish(species: int, rng: np.random.Generator) -> np.ndarray:
    """RGBA, cut close. The number alone decides its build and pattern, and `rng` how it bends and is lit."""
    kind = np.random.default_rng(species)
    across = _ACROSS + rng.normal(0, 0.25) * ((_ALONG - 0.5) ** 2 - 0.1)
    across += LUMPIEST * kind.random() ** 2 * blotches(rng, (6, 4), across.shape)
    depth, tail = kind.uniform(0.07, 0.4), kind.uniform(0.74, 0.9)
    body = depth * np.sin(np.pi * (0.96 * _ALONG / tail).clip(0, 0.96) ** kind.uniform(0.6, 1.1)) ** kind.uniform(
        0.4, 1
    )
    fan = (_ALONG - tail) / (1 - tail)
    is_tail = np.abs(across) < 0.03 + fan * kind.uniform(0, 0.17)
    is_tail &= (fan > -0.2) & (fan < 1 - kind.uniform(-0.3, 0.7) * (1 - np.abs(across) / 0.15))
    is_body = (np.abs(across) < body) & (fan < 0)
    # A tail that is clear, or edge on, does not show.
    shape = is_body | (is_tail & (kind.random() < 0.5))
    for side in kind.choice([-1, 1], kind.integers(4)):
        fin = ((_ALONG - kind.uniform(0.2, 0.55)) / kind.uniform(0.1, 0.35)).clip(0, 1) % 1
        shape |= (side * across > 0) & (side * across < body + kind.uniform(0.03, 0.12) * fin) & (fin > 0)
    skin = _skin(kind, across / depth, is_body)
    light = 1 + 0.15 * blotches(rng, (3, 3), shape.shape) + rng.uniform(0, 0.1) * blotches(rng, (24, 24), shape.shape)
    pixels = np.dstack([(skin * light[..., None]).clip(0, 255), 255 * shape]).astype(np.uint8)
    left, top, width, height = cv2.boundingRect(pixels[..., 3])
    return cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.4, 1.5))[top : top + height, left : left + width].copy()


def _skin(kind: np.random.Generator, down: np.ndarray, is_body: np.ndarray) -> np.ndarray:
    """`down` runs from -1 at the back to 1 at the belly."""
    skin = np.tile(any_colour(kind) * (0.15 if kind.random() < BLACK_SHARE else 1), (SIDE_PX, SIDE_PX, 1))
    marks = [
        1.0 * ~is_body,
        0.5 + down * kind.uniform(0.3, 2),
        (_ALONG - kind.uniform(0.2, 0.8)) * kind.normal(0, 10),
        3 * np.sin(_ALONG * kind.uniform(8, 45) + down * kind.normal(0, 1)) - 1,
        3 * np.sin(down * kind.uniform(3, 16)) - 1,
        3 * blotches(kind, (int(kind.integers(3, 30)),) * 2, is_body.shape) - kind.uniform(0, 4),
    ]
    for mark in marks:
        if kind.random() < 0.3:
            colour = any_colour(kind) if kind.random() < 0.6 else kind.choice([0, 255])
            skin += (colour - skin) * mark.clip(0, min(kind.uniform(0.4, 1.5), 1))[..., None]
    skin[np.hypot(_ALONG - 0.1, _ACROSS + 0.02) < kind.uniform(0, 0.03)] = 10
    return skin
