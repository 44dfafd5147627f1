"""A fish's spine, from its outline."""

import cv2
import numpy as np

POINTS = 7
# The body is filled in on a grid with this many cells along its longer side.
CELLS = 64
# A rounder outline has no spine to follow. Its bend is taken in full from the second ratio of length to width on.
SLENDER = 1.5, 2.5


def spine_of(outline: np.ndarray) -> np.ndarray:
    """(POINTS, 2) from end to end: a parabola through the middle of the body, along its long axis."""
    corner = outline.min(0)
    cell = max((outline - corner).max(), 1) / CELLS
    edge = (outline - corner) / cell
    mask = cv2.fillPoly(np.zeros((CELLS + 1, CELLS + 1), np.uint8), [edge.round().astype(np.int32)], 1)
    body = cv2.findNonZero(mask).reshape(-1, 2).astype(float)
    body -= (centre := body.mean(0))
    (narrow, wide), axes = np.linalg.eigh(body.T @ body)
    across, along = (body @ axes).T
    terms = np.vander(along, 3)
    bend = np.linalg.solve(terms.T @ terms + 1e-9 * np.eye(3), terms.T @ across)
    bend *= np.interp(np.sqrt(wide / max(narrow, 1e-9)), SLENDER, (0, 1))
    reach = (edge - centre) @ axes[:, 1]
    steps = np.linspace(reach.min(), reach.max(), POINTS)
    return (np.column_stack([np.vander(steps, 3) @ bend, steps]) @ axes.T + centre) * cell + corner
