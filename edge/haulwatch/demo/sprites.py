"""Cartoon fish."""

from dataclasses import dataclass

import cv2
import numpy as np

SPRITE_PX = 128


@dataclass(frozen=True)
class Build:
    """`girth` is the body's width over its length. Colours are RGB."""

    girth: float
    skin: tuple[int, int, int]
    marks: tuple[int, int, int]
    spots: int = 0
    bars: int = 0


SPECIES = {
    "Drawn halibut": Build(0.52, (225, 222, 210), (190, 185, 170), spots=3),
    "Drawn flounder": Build(0.56, (120, 95, 55), (235, 200, 110), spots=22),
    "Drawn cod": Build(0.30, (165, 155, 100), (85, 70, 35), spots=30),
    "Drawn sablefish": Build(0.26, (40, 42, 52), (95, 100, 115), bars=2),
    "Drawn yelloweye": Build(0.40, (235, 85, 35), (255, 190, 130), bars=5),
}


def draw_fish(species: str, rng: np.random.Generator) -> np.ndarray:
    """(128, 128, 4) RGBA, head up, each fish a little different."""
    build, middle = SPECIES[species], SPRITE_PX // 2
    half_width = round(50 * build.girth * rng.uniform(0.9, 1.1))
    colour = np.full((SPRITE_PX, SPRITE_PX, 3), np.clip(build.skin + rng.normal(0, 9, 3), 0, 255), np.uint8)
    for x, y in rng.uniform((middle - half_width, 20), (middle + half_width, 100), (build.spots, 2)):
        cv2.circle(colour, (int(x), int(y)), 3, build.marks, -1)
    for y in np.linspace(35, 90, build.bars).astype(int).tolist():
        cv2.line(colour, (0, y), (SPRITE_PX, y), build.marks, 4)
    cv2.circle(colour, (middle + half_width // 4, 20), 4, (250, 230, 60), -1)
    cv2.circle(colour, (middle + half_width // 4, 20), 2, (0, 0, 0), -1)
    shape = np.zeros((SPRITE_PX, SPRITE_PX), np.uint8)
    cv2.ellipse(shape, (middle, 55), (half_width, 50), 0, 0, 360, 255, -1)
    cv2.fillConvexPoly(shape, np.array([(middle, 92), (middle - 17, 122), (middle + 17, 122)]), 255)
    return np.dstack([colour, shape])


def paste(picture: np.ndarray, sprite: np.ndarray, centre: np.ndarray, length_px: float, angle: float) -> np.ndarray:
    """Draw the sprite in place. Returns the (N, 2) x and y of the pixels that it took."""
    side = round(length_px * 1.1) + 2
    warp: np.ndarray = cv2.getRotationMatrix2D((SPRITE_PX / 2, SPRITE_PX / 2), angle, length_px / SPRITE_PX)
    warp[:, 2] += (side - SPRITE_PX) / 2
    posed = cv2.warpAffine(sprite, warp, (side, side))
    rows, columns = np.nonzero(posed[..., 3] > 127)
    places = np.column_stack([columns, rows]) + np.round(centre - side / 2).astype(int)
    inside = ((places >= 0) & (places < picture.shape[1::-1])).all(1)
    picture[places[inside, 1], places[inside, 0]] = posed[rows[inside], columns[inside], :3]
    return places[inside]
