"""A drawn haul: cartoon fish come up a line past a crew member, among gulls and bait."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from haulwatch.demo.sprites import SPECIES, SPRITE_PX, draw_fish, paste

# Heights, as fractions of the picture from its top.
DECK_EDGE, ROLLER, WATERLINE, AFLOAT, SURFACE = 0.25, 0.42, 0.55, 0.75, 0.85
# The picture is this high where the fish hang.
HEIGHT_CM = 200
MIN_VISIBLE_SHARE = 0.35


@dataclass(frozen=True)
class DrawnFish:
    """It passes through `heights` at `times_s`. `length` is a fraction of the picture's height."""

    species: str
    outcome: str
    sprite: np.ndarray
    length: float
    times_s: np.ndarray
    heights: tuple[float, ...]
    sideways: float
    phase: float

    @property
    def length_cm(self) -> float:
        """A fish fills 118 of its sprite's 128 pixels."""
        return self.length * HEIGHT_CM * 118 / SPRITE_PX

    def pose(self, time_s: float) -> tuple[np.ndarray, float]:
        """Its centre in fractions of the picture, and its angle in degrees."""
        swing = np.sin(4 * time_s + self.phase)
        x = 0.5 + np.interp(time_s, self.times_s[:2], (self.sideways, 0)) + 0.025 * swing
        return np.array([x, np.interp(time_s, self.times_s, self.heights)]), 25 * swing


def eventful_fish(seed: int, seconds: float) -> list[DrawnFish]:
    """An ordinary haul of that length. Then one fish falls off and is gaffed, and one is thrown back."""
    rng = np.random.default_rng(seed)
    events = [
        ("Drawn cod", "aboard", (0, 1.5, 2, 2.6, 4, 5.4), (SURFACE, ROLLER, ROLLER, AFLOAT, AFLOAT, -0.1)),
        ("Drawn yelloweye", "discarded", (7, 8.5, 9.6, 12, 13.6), (SURFACE, ROLLER, -0.2, -0.2, SURFACE)),
    ]
    return _plan_fish(rng, seconds) + [
        DrawnFish(species, outcome, draw_fish(species, rng), 0.2, seconds + np.array(times_s), heights, 0.1, 0)
        for species, outcome, times_s, heights in events
    ]


def _plan_fish(rng: np.random.Generator, seconds: float) -> list[DrawnFish]:
    planned, start_s = [], 1.0
    while start_s + 4.5 < seconds:
        species, aboard = str(rng.choice(list(SPECIES))), rng.random() < 0.75
        times_s = start_s + np.cumsum([0, rng.uniform(1.2, 1.7), rng.uniform(0.2, 0.9), 1.1 if aboard else 0.7])
        heights = (SURFACE, ROLLER, ROLLER, -0.1 if aboard else SURFACE)
        sprite, length = draw_fish(species, rng), rng.uniform(0.15, 0.24)
        outcome, sideways, phase = "aboard" if aboard else "dropped", rng.uniform(-0.15, 0.15), rng.uniform(0, 6)
        planned.append(DrawnFish(species, outcome, sprite, length, times_s, heights, sideways, phase))
        start_s += rng.uniform(1.4, 2.8)
    return planned


class _Vessel:
    """Everything but the fish, in colours of its own."""

    def __init__(self, rng: np.random.Generator, size: tuple[int, int]) -> None:
        self._size = width, height = size
        swell = cv2.resize(rng.normal(0, 9, (12, 40)), (2 * width, height), interpolation=cv2.INTER_CUBIC)
        self._sea = np.clip(swell[..., None] + rng.uniform((25, 65, 80), (60, 100, 130)), 0, 255).astype(np.uint8)
        self._hull = np.full((round(WATERLINE * height), width, 3), rng.uniform(40, 170, 3), np.uint8)
        self._hull[: round(DECK_EDGE * height)] = rng.uniform(70, 120) + rng.uniform(-12, 12, 3)
        self._hull[round(DECK_EDGE * height) : round((DECK_EDGE + 0.05) * height)] = 195
        for x, y, radius in rng.uniform((0, 0.03, 0.02), (1, 0.18, 0.05), (9, 3)):
            cv2.circle(self._hull, self._at(x, y), round(radius * height), rng.uniform(30, 230, 3).tolist(), -1)
        self._gulls = rng.uniform((0, 0.6, 0.03), (1, 0.95, 0.12), (3, 3))
        self._crew_side = rng.choice([-1, 1])
        self._oilskins = rng.uniform((200, 110, 0), (255, 210, 40)).tolist()

    def _at(self, x: float, y: float) -> tuple[int, int]:
        return round(x * self._size[0]), round(y * self._size[1])

    def behind_fish(self, time_s: float) -> np.ndarray:
        width, height = self._size
        drift = round(width * (1 + np.sin(0.3 * time_s)) / 2)
        picture = self._sea[:, drift : drift + width].copy()
        picture[: len(self._hull)] = self._hull
        cv2.line(picture, self._at(0.5, DECK_EDGE), self._at(0.53, 0.95), (200, 200, 170), max(1, height // 240))
        bait = 0.95 - 0.25 * time_s % 0.7
        cv2.ellipse(picture, self._at(0.49 + 0.04 * bait, bait), self._at(0.006, 0.02), 0, 0, 360, (215, 160, 150), -1)
        for start, y, speed in self._gulls:
            x, beat = (start + speed * time_s) % 1, 0.03 * np.sin(9 * time_s + 20 * start)
            wings = np.array([self._at(x - 0.04, y - beat), self._at(x, y), self._at(x + 0.04, y - beat)])
            cv2.polylines(picture, [wings], False, (225, 225, 225), max(1, height // 70))
        return picture

    def crew(self, time_s: float, picture: np.ndarray) -> np.ndarray:
        """Draw the crew member over the picture, and return a mask of what that hides."""
        mask, height = np.zeros(picture.shape[:2], np.uint8), self._size[1]
        body = self._at(0.5 + 0.14 * self._crew_side, 0.17)
        hand = self._at(0.5 + self._crew_side * (0.05 + 0.06 * np.sin(1.7 * time_s)), 0.38)
        for canvas, colour in ((mask, [1]), (picture, self._oilskins)):
            cv2.ellipse(canvas, body, self._at(0.06, 0.09), 0, 0, 360, colour, -1)
            cv2.line(canvas, body, hand, colour, height // 14)
        cv2.circle(picture, body, height // 24, (35, 35, 40), -1)
        return mask


def draw_haul(
    video: Path,
    seed: int,
    seconds: float,
    size: tuple[int, int] = (640, 360),
    fps: int = 15,
    fish: Sequence[DrawnFish] | None = None,
) -> list[DrawnFish]:
    """Write the video and, beside it, its truth as VIAME CSV. A seed gives the same haul at any size and rate.

    `fish` take the place of those that the seed would give.
    """
    rng = np.random.default_rng(seed)
    vessel, planned = _Vessel(rng, size), _plan_fish(rng, seconds) if fish is None else list(fish)
    video.parent.mkdir(parents=True, exist_ok=True)
    rows = []
    with av.open(str(video.absolute()), "w") as container:
        stream = container.add_stream("libx264", Fraction(fps), options={"preset": "veryfast", "g": str(2 * fps)})
        stream.codec_context.width, stream.codec_context.height = size
        for index in range(round(seconds * fps)):
            time_s = index / fps
            picture, shown = vessel.behind_fish(time_s), {}
            for number, each in enumerate(planned, 1):
                if each.times_s[0] <= time_s <= each.times_s[-1]:
                    centre, angle = each.pose(time_s)
                    shown[number] = paste(picture, each.sprite, centre * size, each.length * size[1], angle)
            hidden = vessel.crew(time_s, picture)
            for number, places in shown.items():
                each = planned[number - 1]
                whole = (each.sprite[..., 3] > 0).mean() * (each.length * size[1]) ** 2
                if (hidden[places[:, 1], places[:, 0]] == 0).sum() >= MIN_VISIBLE_SHARE * whole:
                    box = [*places.min(0), *places.max(0) + 1]
                    label = [each.species, 1, f"(trk-atr) outcome {each.outcome}"]
                    rows.append([number, f"{time_s:.3f}", index, *box, 1, -1, *label])
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        container.mux(stream.encode())
    with video.with_suffix(".csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["# metadata", f"fps: {fps}"], *rows])
    return planned
