"""Close views of drawn fish, as the gauge cuts them, each with the pixels that the whole fish covers."""

from collections.abc import Sequence
from typing import TypeVar

import cv2
import numpy as np

from haulwatch.measuring.outline import SIDE_PX, VIEW, around, planes_of
from haulwatch_model.data.augment import random_hues
from haulwatch_model.data.bad_days import KINDS_OF_FLOTSAM, flotsam, in_any_light
from haulwatch_model.data.pasting import CutOut
from haulwatch_model.drawing.fish import any_colour, blotches
from haulwatch_model.drawing.scenes import SIZE

# The detector's box is out by about this share of its longer side.
BOX_ERROR = 0.07
CAMOUFLAGED_SHARE, IN_A_PAIR_SHARE, BEHIND_AN_ARM_SHARE = 0.3, 0.2, 0.25
# So many have a head or a tail of quite another colour.
ODD_END_SHARE = 0.3
Item = TypeVar("Item")


def close_up(
    fish: Sequence[CutOut], places: Sequence[np.ndarray], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The net's input, and the fish's cover from 0 to 1. `places` are as `drawn_place` gives them."""
    picture, background = _backdrop(_one_of(places, rng), rng)
    own = _one_of(fish, rng)
    warp = _pose(own, rng)
    posed = _posed(own.pixels, warp, cv2.mean(picture)[:3], rng)
    ends = cv2.transform(own.hull[None], warp)[0][[own.hull[:, 0].argmin(), own.hull[:, 0].argmax()]]
    _add_tackle(picture, ends[rng.integers(2)], rng)
    layers = [posed]
    if rng.random() < IN_A_PAIR_SHARE:
        shift = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), SIDE_PX * rng.uniform(0.3, 0.6))[:, 0]
        twin = own if rng.random() < 0.5 else _one_of(fish, rng)
        moved = _pose(twin, rng) + np.column_stack([np.zeros((2, 2)), shift])
        layers.insert(rng.integers(2), _posed(twin.pixels, moved, cv2.mean(picture)[:3], rng))
    for layer in layers:
        # A fish may be half under water, and a fin may be clear.
        clarity = (rng.uniform(0.55, 2.5) + 0.25 * blotches(rng, (3, 3), VIEW)).clip(0.4, 1)
        picture = _over(picture, layer, clarity)
    if rng.random() < BEHIND_AN_ARM_SHARE:
        _add_an_arm(picture, rng)
    picture, background = _as_filmed(picture, _with_a_trail(background, posed, rng), rng)
    return planes_of(picture, background), posed[..., 3] * np.float32(1 / 255)


def _one_of(some: Sequence[Item], rng: np.random.Generator) -> Item:
    return some[int(rng.integers(len(some)))]


def _backdrop(place: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    sides = (np.exp(rng.uniform(np.log(16), np.log(110))) * rng.uniform(0.7, 1.4, 2)).astype(int)
    (left, top), turns = rng.integers(np.subtract(SIZE, sides)), int(rng.integers(4))
    view = np.rot90(cv2.resize(place[top : top + sides[1], left : left + sides[0]], VIEW), turns)
    return view[..., :3].copy(), view[..., 3:].copy()


def _pose(fish: CutOut, rng: np.random.Generator) -> np.ndarray:
    """The (2, 3) warp into the view of a fish at any angle, twisted and tilted."""
    squeeze = np.array([rng.uniform(0.7, 1), rng.choice([-1, 1]) * rng.uniform(0.4, 1.25)])
    degrees = rng.uniform(0, 360) if rng.random() < 0.5 else 90 * rng.integers(4) + rng.normal(0, 15)
    turn = cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2] * squeeze
    corners = fish.hull @ turn.T
    box = np.concatenate([corners.min(0), corners.max(0)])
    sides = np.tile(np.ptp(corners, axis=0), 2)
    low, high = around(box + rng.normal(0, BOX_ERROR, 4) * (sides + sides.max()) / 2).reshape(2, 2)
    scale = SIDE_PX / (high - low)
    return np.column_stack([turn * scale[:, None], -low * scale])


def _posed(pixels: np.ndarray, warp: np.ndarray, behind: Sequence[float], rng: np.random.Generator) -> np.ndarray:
    """RGBA, in patches of other colours, and with an edge that is lit or shaded."""
    posed = cv2.warpAffine(pixels, warp, VIEW)
    cells = int(rng.integers(3, 14))
    patches = cv2.merge([blotches(rng, (cells, cells), VIEW)] * 3) * rng.normal(1, 0.5, 3).astype(np.float32)
    edge = 1 - cv2.blur(posed[..., 3], (int(rng.integers(3, 12)),) * 2) * np.float32(1 / 255)
    skin = posed[..., :3] + 50 * rng.random() ** 2 * patches + edge[..., None] * np.float32(rng.normal(0, 60))
    if rng.random() < ODD_END_SHARE:
        along = (np.indices(VIEW).T - warp[:, 2]) @ np.linalg.inv(warp[:, :2])[0] / pixels.shape[1]
        end = rng.choice([-1, 1]) * (along - 0.5) - rng.uniform(0.15, 0.4)
        skin += (any_colour(rng) - skin) * (end * rng.uniform(5, 40)).clip(0, 1)[..., None]
    if rng.random() < CAMOUFLAGED_SHARE:
        usual = np.array(cv2.mean(posed, posed[..., 3])[:3])
        skin = (skin - usual) * rng.uniform(0.3, 1) + behind + rng.uniform(0.05, 0.5) * (usual - behind)
    posed[..., :3] = skin.clip(0, 255)
    return posed


def _over(picture: np.ndarray, layer: np.ndarray, clarity: np.ndarray | float) -> np.ndarray:
    cover = layer[..., 3] * np.float32(1 / 255) * clarity
    return cv2.blendLinear(cv2.cvtColor(layer, cv2.COLOR_RGBA2RGB), picture, cover, 1 - cover)


def _anywhere(rng: np.random.Generator) -> list[int]:
    return rng.integers(SIDE_PX, size=2).tolist()


def _add_tackle(picture: np.ndarray, snout: np.ndarray, rng: np.random.Generator) -> None:
    """The line, the snood on which the fish hangs, bait and flotsam."""
    colour = any_colour(rng).tolist()
    for through in np.array([snout, _anywhere(rng), _anywhere(rng)])[: rng.integers(4)]:
        way = rng.normal(0, 200, 2)
        first, last = np.array([through + way, through - way * rng.integers(2)], int).tolist()
        cv2.line(picture, first, last, colour, int(rng.choice([1, 1, 2])), cv2.LINE_AA)
    for _ in range(rng.poisson(0.6)):
        bait = _anywhere(rng), rng.uniform((3, 6), (9, 16)).tolist(), rng.uniform(0, 360)
        cv2.ellipse(picture, bait, any_colour(rng).tolist(), -1, cv2.LINE_AA)
    for number in rng.integers(KINDS_OF_FLOTSAM, size=rng.poisson(0.3)).tolist():
        warp = np.column_stack([np.diag(rng.uniform(0.2, 0.7, 2)), rng.uniform(-15, SIDE_PX - 5, 2)])
        picture[:] = _over(picture, cv2.warpAffine(flotsam(number), warp, VIEW), 1)


def _add_an_arm(picture: np.ndarray, rng: np.random.Generator) -> None:
    hand, way, girth = np.array(_anywhere(rng)), rng.normal(0, 60, 2).astype(int), int(rng.integers(6, 18))
    cv2.line(picture, hand.tolist(), (hand + way).tolist(), any_colour(rng).tolist(), girth, cv2.LINE_AA)
    glove = hand.tolist(), (girth * rng.uniform(1, 1.7, 2)).tolist(), rng.uniform(0, 180)
    cv2.ellipse(picture, glove, any_colour(rng).tolist(), -1, cv2.LINE_AA)


def _with_a_trail(background: np.ndarray, posed: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The background is a running mean of small pictures, so it is soft, and holds where the fish has just been."""
    step = rng.normal(0, rng.uniform(0, 7), 2)
    for glance in range(4):
        shift = np.column_stack([np.eye(2), glance * step + rng.normal(0, 2, 2)])
        background = _over(background, cv2.warpAffine(posed, shift, VIEW), 0.04 + 0.25 * rng.random() ** 3)
    shake = np.column_stack([np.eye(2), rng.normal(0, 2 * rng.random() ** 2, 2)])
    background = cv2.warpAffine(background, shake, VIEW, borderMode=cv2.BORDER_REPLICATE)
    return cv2.GaussianBlur(background, (0, 0), rng.uniform(0.4, 1.6))


def _as_filmed(picture: np.ndarray, background: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    light = in_any_light(random_hues(rng), rng)
    grain = 3 * rng.random() ** 2 * blotches(rng, (int(rng.integers(10, SIDE_PX)),) * 2, VIEW)
    picture = cv2.transform(cv2.GaussianBlur(picture, (0, 0), 0.3 + 1.2 * rng.random() ** 3), light)
    picture = cv2.add(picture, cv2.merge([grain + np.float32(rng.normal(0, 1.5))] * 3), dtype=cv2.CV_8U)
    return picture, cv2.transform(background, light)
