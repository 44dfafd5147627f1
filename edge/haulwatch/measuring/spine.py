"""A fish's spine, from its outline."""

import cv2
import numpy as np

POINTS = 7
# The body is filled in on a grid with this many cells along its longer side.
CELLS = 40
# A rounder outline has no spine to follow. Its bend is taken in full from the second ratio of length to width on.
SLENDER = 1.5, 2.5
_SHARES = np.linspace(0, 1, POINTS)


def spine_of(outline: np.ndarray) -> np.ndarray:
    """(POINTS, 2) from end to end: a parabola through the middle of the body, along its long axis."""
    corner = outline.min(0)
    cell = max((outline - corner).max(), 1) / CELLS
    edge = (outline - corner) / cell
    mask = cv2.fillPoly(np.zeros((CELLS + 1, CELLS + 1), np.uint8), [edge.round().astype(np.int32)], 1)
    cells: np.ndarray = cv2.findNonZero(mask).reshape(-1, 2).astype(float)
    if len(cells) < POINTS:
        return np.linspace(corner, outline.max(0), POINTS)
    (centre,), axes, spreads = cv2.PCACompute2(cells, np.empty(0))
    along, across = axes @ (cells - centre).T
    terms = np.array([along * along, along, np.ones_like(along)])
    bend = cv2.solve(terms @ terms.T, terms @ across[:, None], flags=cv2.DECOMP_CHOLESKY)[1][:, 0]
    bend *= np.interp((spreads[0, 0] / max(spreads[-1, 0], 1e-9)) ** 0.5, SLENDER, (0, 1))
    reach = (edge - centre) @ axes[0]
    steps = reach.min() + _SHARES * (reach.max() - reach.min())
    return (np.array([steps, (bend[0] * steps + bend[1]) * steps + bend[2]]).T @ axes + centre) * cell + corner
