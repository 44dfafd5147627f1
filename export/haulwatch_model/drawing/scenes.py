"""Cluttered scenes with fish in them, among all else that moves at a rail."""

from collections.abc import Iterator

import cv2
import numpy as np

from haulwatch.formats.viame import LabelledTrack
from haulwatch_model.data.bad_days import paste
from haulwatch_model.data.scenes import Scene
from haulwatch_model.drawing.fish import any_colour, blotches, drawn_fish

SIZE = (320, 192)
FRAMES, FISH, STEP_S = 8, 5, 0.4
LENGTHS_PX = (16, 60)
LEAST_SHOWN = 0.35
# In so many scenes there is no flat paint, as on a reef or a deck heaped with gear.
MOTTLED_SHARE = 0.25
# What stays in one place fades into the background, by up to this share.
STAYED = 0.8
_UNCHANGED = np.eye(3, 4)


def _anywhere(rng: np.random.Generator) -> np.ndarray:
    return rng.uniform((0, 0), SIZE).astype(int)


def _mottled(rng: np.random.Generator, strength: float) -> np.ndarray:
    """(H, W, 1), at every scale."""
    return strength * np.sum([blotches(rng, (n, n), SIZE) * rng.random() for n in (4, 10, 30, 90)], axis=0)[..., None]


class _Place:
    """What one camera sees, but for the fish."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        is_mottled = rng.random() < MOTTLED_SHARE
        rows, columns = np.indices(SIZE[::-1])
        down = (rows + rng.normal(0, 0.25) * (columns - SIZE[0] / 2)) / SIZE[1]
        bands = np.digitize(down, np.sort(rng.uniform(0, 0.8, 4)))
        self._boat = np.array([any_colour(rng) for _ in range(5)], np.uint8)[bands]
        for _ in range(rng.integers(5, 40)):
            self._add_gear()
        grime = _mottled(rng, 30 if is_mottled else rng.uniform(0, 8)) * rng.uniform(0.5, 1.5, 3)
        self._boat = (self._boat + grime + is_mottled * _mottled(rng, 20) * rng.normal(0, 1, 3)).clip(0, 255)
        self._is_sea = (bands[..., None] == 4) & (not is_mottled)
        self._sea, self._swell, self._foam = rng.uniform(5, 110) * rng.uniform(0.6, 1.3, 3), *rng.uniform(0, (14, 1))
        self._crew = [(_anywhere(rng), rng.uniform(8, 26), rng.integers(2**31)) for _ in range(rng.integers(1, 4))]
        self._line, self._flicker = (self._crew[0][0], _anywhere(rng), any_colour(rng).tolist()), 8 * is_mottled

    def _add_gear(self) -> None:
        rng = self._rng
        at, colour, width = _anywhere(rng).tolist(), any_colour(rng).tolist(), int(rng.integers(1, 3))
        match rng.integers(4):
            case 0:
                letters = "".join(map(chr, rng.integers(48, 91, 6)))
                cv2.putText(self._boat, letters, at, cv2.FONT_HERSHEY_SIMPLEX, rng.uniform(0.2, 0.6), colour, width)
            case 1:
                cv2.line(self._boat, at, (at + rng.normal(0, 20, 2).astype(int)).tolist(), colour, width)
            case kind:
                axes = rng.integers(3, 22, 2).tolist()
                cv2.ellipse(self._boat, at, axes, rng.uniform(0, 180), 0, 360, colour, width if kind == 2 else -1)

    def where_a_fish_is(self) -> np.ndarray:
        """Mostly on the line, which runs to the crew."""
        rng, (first, last, _) = self._rng, self._line
        return first + rng.random() * (last - first) + rng.normal(0, 6, 2) if rng.random() < 0.6 else _anywhere(rng)

    def behind_the_fish(self) -> np.ndarray:
        rng = self._rng
        froth = blotches(rng, (12, 8), SIZE) + 0.8 * blotches(rng, (int(rng.integers(40, 160)), 70), SIZE)
        sea = self._sea + _mottled(rng, self._swell) + (120 * (froth + 2 * self._foam - 3).clip(0, 1.5))[..., None]
        picture = np.where(self._is_sea, sea, self._boat + _mottled(rng, self._flicker)).clip(0, 255).astype(np.uint8)
        first, last, colour = self._line
        last = last + rng.normal(0, 4, 2).astype(int)
        cv2.line(picture, first.tolist(), last.tolist(), colour, int(rng.integers(1, 3)), cv2.LINE_AA)
        for share in rng.random(3):
            at = first + share * (last - first) + rng.normal(0, 3, 2)
            bait = at.tolist(), rng.uniform((2, 3), (4, 8)).tolist(), 360 * share
            cv2.ellipse(picture, bait, any_colour(rng).tolist(), -1, cv2.LINE_AA)
        for _ in range(rng.poisson(1.5)):
            bird, span = _anywhere(rng), rng.normal(0, 7, 2)
            wings = np.array([bird - span + rng.normal(0, 3, 2), bird, bird + span], int)
            cv2.polylines(picture, [wings], False, [rng.uniform(120, 255)] * 3, int(rng.integers(1, 4)), cv2.LINE_AA)
        return picture

    def crew(self) -> np.ndarray:
        """RGBA, to be laid over the fish."""
        rng, layer = self._rng, np.zeros((*SIZE[::-1], 4), np.uint8)
        for home, reach, seed in self._crew:
            own = np.random.default_rng(seed)
            coat, glove, hat = ([*any_colour(own), 255] for _ in range(3))
            body, girth = (home + rng.normal(0, 5, 2)).astype(int), round(reach * own.uniform(0.25, 0.5))
            cv2.ellipse(layer, (body.tolist(), (2.2 * reach, 1.5 * reach), rng.uniform(0, 180)), coat, -1)
            for hand in (body + rng.normal(0, 1.5 * reach, (2, 2))).astype(int):
                cv2.line(layer, body, hand, coat, girth)
                cv2.ellipse(layer, (hand.tolist(), (1.6 * girth, 1.2 * girth), rng.uniform(0, 180)), glove, -1)
            cv2.circle(layer, body, girth, hat, -1)
        return layer


def drawn_scenes(video: int, held_back: bool) -> Iterator[Scene]:
    """A few frames of one place. Each one's background has traces of the others, as a running mean does."""
    rng = np.random.default_rng(video)
    place, usual_px = _Place(rng), np.exp(rng.uniform(*np.log(LENGTHS_PX)))
    fish = [drawn_fish(int(species), rng) for species in rng.integers(2**31, size=FISH)]
    pictures, boxes = [], list[dict[int, np.ndarray]]()
    for _ in range(FRAMES):
        picture, crew, shown = place.behind_the_fish(), place.crew(), {}
        for number in np.flatnonzero(rng.random(FISH) < 0.5).tolist():
            pose = usual_px * rng.uniform(0.75, 1.3), 0.55, place.where_a_fish_is(), rng.uniform(0, 360)
            left, top, right, bottom = box = paste(picture, fish[number], *pose, _UNCHANGED, rng).astype(int)
            if (crew[top:bottom, left:right, 3] == 0).mean() >= LEAST_SHOWN:
                shown[number] = box
        pictures.append(cv2.GaussianBlur(np.where(crew[..., 3:], crew[..., :3], picture), (0, 0), 0.6))
        boxes.append(shown)
    tracks = []
    for number in range(FISH):
        frames = np.flatnonzero([number in shown for shown in boxes])
        tracks.append(LabelledTrack(number, "", frames, np.reshape([boxes[n][number] for n in frames], (-1, 4))))
    summed, clear = np.sum(pictures, axis=0), np.median(pictures, axis=0)
    for frame, (picture, shown) in enumerate(zip(pictures, boxes, strict=True)):
        trace = (summed - picture) / (FRAMES - 1) - clear + STAYED * rng.random() ** 3 * (picture - clear)
        background = clear + cv2.GaussianBlur(trace, (0, 0), rng.uniform(0.5, 3))
        view = np.dstack([picture + rng.normal(0, rng.uniform(0, 4), (*SIZE[::-1], 1)), background])
        own = np.reshape([*shown.values()], (-1, 4)) / (SIZE * 2)
        view = view.clip(0, 255).astype(np.uint8)
        yield Scene(video, frame, frame * STEP_S, view, own, [tracks[number] for number in shown], held_back)


def drawn_place(rng: np.random.Generator) -> np.ndarray:
    """(H, W, 6): a picture with no fish, and its background."""
    place = _Place(rng)
    pictures = []
    for _ in range(4):
        crew = place.crew()
        pictures.append(np.where(crew[..., 3:], crew[..., :3], place.behind_the_fish()))
    return np.dstack([pictures[0], np.mean(pictures[1:], axis=0).astype(np.uint8)])
