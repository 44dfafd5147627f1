"""The loss that teaches the detector where fish are, how large, and which is which."""

import numpy as np
import torch
from torch.nn import functional

from haulwatch.video.boxes import areas, centres
from haulwatch_model.data.windows import WindowSampler
from haulwatch_model.nets.detector import CELL_PX, DetectorNet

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


def detector_loss(net: DetectorNet, sampler: WindowSampler, rng: np.random.Generator, done: float) -> torch.Tensor:
    batch = sampler.draw(rng, done)
    cells, windows = len(batch[0].view) // CELL_PX, [each.view for each in batch]
    targets = [draw_targets(each.boxes / CELL_PX, cells) for each in batch]
    fish = [
        (place, int(y), int(x), number)
        for place, each in enumerate(batch)
        for number, (x, y) in zip(each.fish, centres(each.boxes) // CELL_PX, strict=True)
        if 0 <= x < cells and 0 <= y < cells
    ]
    device = net.heat_head.weight.device
    heat, shapes, appearances = net.logits(torch.from_numpy(np.stack(windows)).to(device))
    wanted_heat, wanted_boxes, weight = (
        torch.from_numpy(np.stack(maps)).to(device) for maps in zip(*targets, strict=True)
    )
    window_of, row, column, number = torch.tensor(fish, dtype=torch.long, device=device).view(-1, 4).T
    return (
        heat_loss(heat, wanted_heat)
        + shape_loss(shapes, wanted_boxes, weight)
        + 0.2 * appearance_loss(appearances[window_of, :, row, column], number)
    )
