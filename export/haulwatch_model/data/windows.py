"""Drawing the small, varied windows on the footage that the detector is trained on."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from haulwatch.detection.maps import FAR, LARGE_CELLS
from haulwatch.video.boxes import areas, centres
from haulwatch_model.data.augment import random_hues, random_light, vary_scene
from haulwatch_model.data.bad_days import KINDS_OF_FLOTSAM, Day, flotsam, in_any_light, paste
from haulwatch_model.data.scenes import Scene
from haulwatch_model.nets.detector import CELL_PX

WINDOW_PX = 96
# A batch is a few stretches of footage. Within one, every window has the same light, so telling its fish
# apart takes more than noticing the light.
STRETCHES = 6
FISH_A_STRETCH = 3
OTHER_WINDOWS_A_STRETCH = 3
# These shares of stretches are seen from close up, and from as far as the net steps back.
CLOSE_SHARE, CLOSE_ZOOM, FAR_SHARE = 0.08, (1.5, 6.0), 0.1
# A longer fish is left to the far maps, and no part of it may pass for a fish in the near ones.
LONGEST_PX = 1.4 * LARGE_CELLS * CELL_PX
# The share of pasted fish that hang against another. Cut-outs this near in the list are mostly of one species.
PAIR_SHARE, OF_A_KIND = 0.35, 40
# Small windows teach fastest, but every cell of one sees its edge. So the last steps are more like a whole picture.
WIDE_FROM, WIDE_WINDOW_PX, WIDE_STRETCHES = 0.8, 160, 2
PASTED_FISH_A_STRETCH, FLOTSAM_A_WINDOW = 2, 0.55
# The share of that flotsam which never moves, and of the windows in which nothing does. A hooked fish always sways.
SCENERY_SHARE, STILL_SHARE_AT_A_RAIL, STILL_SHARE = 0.3, 0.02, 0.1
APPEARANCE_APART_S = 4.0
# Where a frame has something that a reviewer rejected, it is looked at this often.
REJECTED_SHARE = 0.7


def moving_place(scene: Scene, rng: np.random.Generator) -> np.ndarray:
    """A point, in fractions of the picture, that is likely to be on a gull, the crew or foam."""
    if scene.reviewed and len(rejected := scene.reviewed.rejected) and rng.random() < REJECTED_SHARE:
        return centres(rejected)[rng.integers(len(rejected))]
    coarse = scene.view[::CELL_PX, ::CELL_PX].astype(np.float32)
    change = ((coarse[..., :3] - coarse[..., 3:]) ** 2).sum(2) + 30
    size = change.shape[::-1]
    for left, top, right, bottom in (scene.boxes * (size * 2)).astype(int):
        change[top : bottom + 1, left : right + 1] = 1
    summed = change.cumsum(dtype=float)
    row, column = divmod(int(summed.searchsorted(rng.uniform(0, summed[-1]))), size[0])
    return np.divide((column, row), size)


def _from_afar(view: np.ndarray) -> np.ndarray:
    layers = (view[..., :3], view[..., 3:])
    return np.dstack([cv2.resize(each, None, fx=1 / FAR, fy=1 / FAR, interpolation=cv2.INTER_AREA) for each in layers])


@dataclass
class Window:
    """`boxes` is (N, 4) in the view's pixels, and `fish` has a number for each that tells it from any other fish."""

    view: np.ndarray
    boxes: np.ndarray
    fish: list[int]

    def add(self, box: np.ndarray, fish: int) -> None:
        if areas(box) > 0:
            self.boxes, self.fish = np.vstack([self.boxes, box]), [*self.fish, fish]


class WindowSampler:
    """Footage that is `at_a_rail` is shown as on other boats and worse days, with flotsam and fish pasted in.

    Those `cut_outs` are RGBA.
    """

    def __init__(
        self,
        scenes: Sequence[Scene],
        at_a_rail: bool = False,
        cut_outs: Sequence[np.ndarray] = (),
        flotsam_a_window: float = FLOTSAM_A_WINDOW,
    ) -> None:
        self._at_a_rail, self._cut_outs, self._flotsam_a_window = at_a_rail, cut_outs, flotsam_a_window
        self._scenes = [scene for scene in scenes if not scene.held_back]
        self._by_video: dict[int, list[Scene]] = defaultdict(list)
        self._sightings: dict[int, list[tuple[Scene, int]]] = defaultdict(list)
        self._by_track: dict[tuple[int, int], list[tuple[Scene, int]]] = defaultdict(list)
        for scene in self._scenes:
            self._by_video[scene.video].append(scene)
            for row, track in enumerate(scene.tracks):
                self._sightings[scene.video].append((scene, row))
                self._by_track[scene.video, track.id].append((scene, row))
        sides = (np.diff(s.boxes.reshape(-1, 2, 2), axis=1)[:, 0] * s.view.shape[1::-1] for s in self._scenes)
        self._lengths_px = np.concatenate(list(sides)).max(1)
        self._summed_shares = {video: self._shares(each).cumsum() for video, each in self._sightings.items()}
        self._fish_numbers = {track: number for number, track in enumerate(self._by_track)}

    def draw(self, rng: np.random.Generator, done: float) -> list[Window]:
        """One batch, when that share of the training is `done`."""
        size_px, stretches = WINDOW_PX, STRETCHES
        if self._at_a_rail and done >= WIDE_FROM and min(self._scenes[0].view.shape[:2]) >= WIDE_WINDOW_PX:
            size_px, stretches = WIDE_WINDOW_PX, WIDE_STRETCHES
        return [each for _ in range(stretches) for each in self._windows(size_px, rng)]

    def _shares(self, sightings: list[tuple[Scene, int]]) -> np.ndarray:
        """At a rail, a fish that hangs about is in many frames that teach little, and one that falls is in few."""
        steps = []
        for scene, row in sightings:
            track = scene.tracks[row]
            near = track.boxes[max((place := track.frames.searchsorted(scene.frame)) - 2, 0) : place + 2]
            steps.append(np.ptp(centres(near), axis=0).max() if self._at_a_rail and len(near) else 0)
        shares = 0.5 + np.minimum(np.divide(steps, np.mean(steps) + 1e-6), 3)
        return shares / shares.sum() * (1 + 1e-9)

    def _windows(self, size_px: int, rng: np.random.Generator) -> list[Window]:
        """Those of one stretch."""
        colours, day = random_hues(rng) if rng.random() < 0.5 else random_light(rng), None
        zoom, is_far = 1.0, False
        if self._at_a_rail:
            colours, day, distance = in_any_light(colours, rng), Day.at_random(rng), rng.random()
            zoom = day.zoom * (np.exp(rng.uniform(*np.log(CLOSE_ZOOM))) if distance < CLOSE_SHARE else 1)
            is_far = distance > 1 - FAR_SHARE
        windows = []
        for scene, around in self._stretch(rng):
            view = _from_afar(scene.view) if is_far else scene.view
            size = view.shape[1::-1]
            still = STILL_SHARE_AT_A_RAIL if day else STILL_SHARE
            view, boxes = vary_scene(view, scene.boxes * (size * 2), around * size, size_px, colours, rng, zoom, still)
            windows.append(Window(view, boxes, [self._fish_numbers[scene.video, track.id] for track in scene.tracks]))
        if day:
            self._paste_in(windows, zoom, colours, rng)
            for window in windows:
                window.view, window.boxes = day.seen(window.view, window.boxes, rng)
                kept = np.flatnonzero((window.boxes[:, 2:] - window.boxes[:, :2]).max(1) <= LONGEST_PX)
                window.boxes, window.fish = window.boxes[kept], [window.fish[row] for row in kept]
        return windows

    def _paste_in(self, windows: list[Window], zoom: float, colours: np.ndarray, rng: np.random.Generator) -> None:
        """Flotsam and fish are pasted alike, so that the pasting gives nothing away. Each fish is shown twice."""
        for number in rng.integers(KINDS_OF_FLOTSAM, size=rng.poisson(self._flotsam_a_window * len(windows))).tolist():
            length_px = zoom * rng.choice(self._lengths_px) * rng.uniform(0.4, 1.5)
            for window, centre in _free_places(windows, 1, length_px, rng):
                degrees, is_scenery = rng.uniform(0, 360), rng.random() < SCENERY_SHARE
                paste(window.view, flotsam(number), length_px, 0.6, centre, degrees, colours, rng, is_scenery)
        for number in rng.integers(len(self._cut_outs), size=PASTED_FISH_A_STRETCH).tolist() if self._cut_outs else []:
            length_px = zoom * rng.choice(self._lengths_px) * rng.uniform(0.7, 1.4)
            for window, centre in _free_places(windows, 2, length_px, rng):
                poses = [(number, length_px, centre, rng.uniform(0, 360))]
                if rng.random() < PAIR_SHARE:
                    other = (number + int(rng.integers(-OF_A_KIND, OF_A_KIND))) % len(self._cut_outs)
                    poses.insert(0, (other, *_alongside(*poses[0][1:], rng)))
                for fish, length, place, degrees in poses:
                    window.add(
                        paste(window.view, self._cut_outs[fish], length, 0.2, place, degrees, colours, rng), -1 - fish
                    )

    def _stretch(self, rng: np.random.Generator) -> list[tuple[Scene, np.ndarray]]:
        """Places to look at in one video: a few fish, twice each, and a few other things, most of which move."""
        video = self._scenes[rng.integers(len(self._scenes))].video
        scenes, sightings = self._by_video[video], self._sightings[video]
        others = (scenes[n] for n in rng.integers(len(scenes), size=OTHER_WINDOWS_A_STRETCH))
        places = [(scene, moving_place(scene, rng)) for scene in others]
        if self._at_a_rail:
            places[0] = places[0][0], rng.random(2)
        for _ in range(FISH_A_STRETCH if sightings else 0):
            scene, row = sightings[self._summed_shares[video].searchsorted(rng.random())]
            track = self._by_track[video, scene.tracks[row].id]
            near = [other for other in track if abs(other[0].time_s - scene.time_s) <= APPEARANCE_APART_S]
            places += [(s, centres(s.boxes[r])) for s, r in ((scene, row), near[rng.integers(len(near))])]
        return places


def _free_places(
    windows: list[Window], most: int, length_px: float, rng: np.random.Generator
) -> list[tuple[Window, np.ndarray]]:
    """Centres, each in another window, where a thing of that length hides no labelled fish."""
    chosen = (windows[place] for place in rng.permutation(len(windows))[:most])
    places = ((each, len(each.view) * rng.uniform(0.15, 0.85, 2)) for each in chosen)
    return [(each, at) for each, at in places if (np.abs(centres(each.boxes) - at).max(1) > 0.6 * length_px).all()]


def _alongside(
    length_px: float, centre: np.ndarray, degrees: float, rng: np.random.Generator
) -> tuple[float, np.ndarray, float]:
    """The length, centre and angle of a fish on the next hook."""
    along, across = rng.normal(0, 0.25), rng.choice([-1, 1]) * rng.uniform(0.18, 0.45)
    offset = cv2.getRotationMatrix2D((0, 0), degrees, length_px)[:, :2] @ np.array([along, across])
    return length_px * rng.uniform(0.8, 1.2), centre + offset, degrees + rng.normal(0, 20)
