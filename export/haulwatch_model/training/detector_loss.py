"""Batches and the loss that teach the detector where fish are, how large, and which is which."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional

from haulwatch.video.boxes import areas, centres
from haulwatch_model.data.augment import random_hues, random_light, vary_scene
from haulwatch_model.data.bad_days import KINDS_OF_FLOTSAM, Day, flotsam, in_any_light, paste
from haulwatch_model.data.pasting import CutOut
from haulwatch_model.data.scenes import Scene
from haulwatch_model.nets.detector import CELL_PX, DetectorNet

WINDOW_PX = 96
# A batch is a few stretches of footage. Within one, every window has the same light, so telling its fish
# apart takes more than noticing the light.
STRETCHES = 6
FISH_A_STRETCH = 3
OTHER_WINDOWS_A_STRETCH = 3
# This share of batches shows fish from so close that one fills half the picture, in fewer and larger windows.
CLOSE_SHARE, CLOSE_ZOOM, WIDE_STRETCHES = 0.08, (2.0, 6.0), 2
# Small windows teach fastest, but every cell of one sees its edge. So the last steps are more like a whole picture.
WIDE_FROM, WIDE_WINDOW_PX = 0.8, 160
PASTED_FISH_A_STRETCH, FLOTSAM_A_WINDOW = 2, 0.55
# The share of that flotsam which never moves, and of the windows in which nothing does. A hooked fish always sways.
SCENERY_SHARE, STILL_SHARE_AT_A_RAIL, STILL_SHARE = 0.3, 0.02, 0.1
APPEARANCE_APART_S = 4.0
APPEARANCE_TEMPERATURE = 0.15


def draw_targets(boxes: np.ndarray, cells: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For (N, 4) boxes in cells: the heat wanted, and each cell's box (4, cells, cells) with its weight."""
    heat = np.zeros((cells, cells), np.float32)
    wanted = np.zeros((4, cells, cells), np.float32)
    weight = np.zeros((cells, cells), np.float32)
    grid = np.arange(cells)
    for box in boxes[np.argsort(-areas(boxes))]:
        x, y = np.floor(centres(box))
        spread_x, spread_y = np.maximum((box[2:] - box[:2]) / 7, 0.6)
        bell = np.outer(np.exp(-0.5 * ((grid - y) / spread_y) ** 2), np.exp(-0.5 * ((grid - x) / spread_x) ** 2))
        own = (bell >= heat) & (bell > 0.2)
        wanted[:, own] = box[:, None]
        weight[own] = bell[own] / (2 * np.pi * spread_x * spread_y)
        heat = np.maximum(heat, bell, dtype=np.float32)
    return heat, wanted, weight


def heat_loss(logits: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
    """Cross entropy that fades where the heat is already right, so the empty sea does not swamp the fish."""
    errors = functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none")
    return (errors * (logits.sigmoid() - wanted).abs() ** 1.5).sum() / (wanted == 1).sum().clamp(min=1)


def shape_loss(shapes: torch.Tensor, wanted: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    window, row, column = weight.nonzero(as_tuple=True)
    box = wanted[window, :, row, column]
    offset = (box[:, :2] + box[:, 2:]) / 2 - torch.stack([column, row], 1) - 0.5
    size = box[:, 2:] - box[:, :2]
    shape = shapes[window, :, row, column]
    error = ((shape[:, :2] - offset).abs() * 2 / size + (shape[:, 2:] - size.log()).abs()).sum(1)
    return (error * weight[window, row, column]).sum() / weight.sum().clamp(min=1)


def appearance_loss(appearances: torch.Tensor, fish: torch.Tensor) -> torch.Tensor:
    """Each of the (N, D) appearances should be nearer to the other appearances of its own fish than to any others."""
    unit = functional.normalize(appearances)
    itself = torch.eye(len(fish), dtype=torch.bool, device=fish.device)
    same = (fish[:, None] == fish[None]) & ~itself
    log_shares = (unit @ unit.T / APPEARANCE_TEMPERATURE).masked_fill(itself, -1e4).log_softmax(1)
    return -(log_shares * same).sum() / same.sum().clamp(min=1)


def moving_place(scene: Scene, rng: np.random.Generator) -> np.ndarray:
    """A point, in fractions of the picture, that is likely to be on a gull, the crew or foam."""
    coarse = scene.view[::CELL_PX, ::CELL_PX].astype(np.float32)
    change = ((coarse[..., :3] - coarse[..., 3:]) ** 2).sum(2) + 30
    size = change.shape[::-1]
    for left, top, right, bottom in (scene.boxes * (size * 2)).astype(int):
        change[top : bottom + 1, left : right + 1] = 1
    summed = change.cumsum(dtype=float)
    row, column = divmod(int(summed.searchsorted(rng.uniform(0, summed[-1]))), size[0])
    return np.divide((column, row), size)


@dataclass
class _Window:
    """`boxes` is (N, 4) in the view's pixels, and `fish` has a number for each that tells it from any other fish."""

    view: np.ndarray
    boxes: np.ndarray
    fish: list[int]


class DetectorLoss:
    """Call it for one batch's loss.

    Footage that is `at_a_rail` is shown as on other boats and worse days, with flotsam and `cut_outs` pasted in.
    """

    def __init__(
        self, net: DetectorNet, scenes: Sequence[Scene], at_a_rail: bool = False, cut_outs: Sequence[CutOut] = ()
    ) -> None:
        self._net, self._at_a_rail, self._cut_outs = net, at_a_rail, cut_outs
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

    def __call__(self, rng: np.random.Generator, done: float) -> torch.Tensor:
        size_px, stretches, zoom = WINDOW_PX, STRETCHES, 1.0
        if self._at_a_rail and rng.random() < CLOSE_SHARE:
            size_px, stretches, zoom = 2 * WINDOW_PX, WIDE_STRETCHES, np.exp(rng.uniform(*np.log(CLOSE_ZOOM)))
        elif self._at_a_rail and done >= WIDE_FROM and min(self._scenes[0].view.shape[:2]) >= WIDE_WINDOW_PX:
            size_px, stretches = WIDE_WINDOW_PX, WIDE_STRETCHES
        batch = [each for _ in range(stretches) for each in self._windows(size_px, zoom, rng)]
        cells, windows = size_px // CELL_PX, [each.view for each in batch]
        targets = [draw_targets(each.boxes / CELL_PX, cells) for each in batch]
        fish = [
            (place, int(y), int(x), number)
            for place, each in enumerate(batch)
            for number, (x, y) in zip(each.fish, centres(each.boxes) // CELL_PX, strict=True)
            if 0 <= x < cells and 0 <= y < cells
        ]
        device = self._net.heat_head.weight.device
        heat, shapes, appearances = self._net.logits(torch.from_numpy(np.stack(windows)).to(device))
        wanted_heat, wanted_boxes, weight = (
            torch.from_numpy(np.stack(maps)).to(device) for maps in zip(*targets, strict=True)
        )
        window_of, row, column, number = torch.tensor(fish, dtype=torch.long, device=device).view(-1, 4).T
        return (
            heat_loss(heat, wanted_heat)
            + shape_loss(shapes, wanted_boxes, weight)
            + 0.2 * appearance_loss(appearances[window_of, :, row, column], number)
        )

    def _shares(self, sightings: list[tuple[Scene, int]]) -> np.ndarray:
        """At a rail, a fish that hangs about is in many frames that teach little, and one that falls is in few."""
        steps = []
        for scene, row in sightings:
            track = scene.tracks[row]
            near = track.boxes[max((place := track.frames.searchsorted(scene.frame)) - 2, 0) : place + 2]
            steps.append(np.ptp(centres(near), axis=0).max() if self._at_a_rail and len(near) else 0)
        shares = 0.5 + np.minimum(np.divide(steps, np.mean(steps) + 1e-6), 3)
        return shares / shares.sum() * (1 + 1e-9)

    def _windows(self, size_px: int, zoom: float, rng: np.random.Generator) -> list[_Window]:
        """Those of one stretch."""
        colours, day = random_hues(rng) if rng.random() < 0.5 else random_light(rng), None
        if self._at_a_rail:
            colours, day = in_any_light(colours, rng), Day.at_random(rng)
            zoom *= day.zoom
        windows = []
        for scene, around in self._stretch(rng):
            size = scene.view.shape[1::-1]
            still = STILL_SHARE_AT_A_RAIL if day else STILL_SHARE
            view, boxes = vary_scene(
                scene.view, scene.boxes * (size * 2), around * size, size_px, colours, rng, zoom, still
            )
            windows.append(_Window(view, boxes, [self._fish_numbers[scene.video, track.id] for track in scene.tracks]))
        if day:
            self._paste_in(windows, zoom, colours, rng)
            for window in windows:
                window.view, window.boxes = day.seen(window.view, window.boxes, rng)
        return windows

    def _paste_in(self, windows: list[_Window], zoom: float, colours: np.ndarray, rng: np.random.Generator) -> None:
        """Flotsam and fish are pasted alike, so that the pasting gives nothing away. Each fish is shown twice."""
        junk = rng.integers(KINDS_OF_FLOTSAM, size=rng.poisson(FLOTSAM_A_WINDOW * len(windows)))
        things = [(None, flotsam(n), 1) for n in junk.tolist()]
        chosen = rng.integers(len(self._cut_outs), size=PASTED_FISH_A_STRETCH).tolist() if self._cut_outs else []
        for number, pixels, times in [*things, *((-1 - n, self._cut_outs[n].pixels, 2) for n in chosen)]:
            length_px = (
                zoom
                * rng.choice(self._lengths_px)
                * (rng.uniform(0.4, 1.2) if number is None else rng.uniform(0.7, 1.4))
            )
            for place in rng.permutation(len(windows))[:times]:
                window = windows[place]
                centre = len(window.view) * rng.uniform(0.15, 0.85, 2)
                # It must not hide a labelled fish.
                if (np.abs(centres(window.boxes) - centre).max(1) > 0.6 * length_px).all():
                    slimmest, is_scenery = (0.6, rng.random() < SCENERY_SHARE) if number is None else (0.2, False)
                    box = paste(window.view, pixels, length_px, slimmest, centre, colours, rng, is_scenery)
                    if number is not None and areas(box) > 0:
                        window.boxes, window.fish = np.vstack([window.boxes, box]), [*window.fish, number]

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
