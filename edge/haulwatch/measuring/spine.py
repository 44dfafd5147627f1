"""A fish's spine in one picture, found with no model: the fish is what has moved, and has the colours of its middle."""

import cv2
import numpy as np

from haulwatch.detection.foreground import difference_in

# A view is the fish's box with this share of its longer side all round, shrunk to this side.
MARGIN, SIDE_PX = 0.2, 84
POINTS = 7
BINS, FEW_PIXELS = 14, 1e-3
# The most that its colour and its motion each say of a pixel, in log odds.
MOST_FOR_COLOUR, MOST_FOR_MOTION, MOST_AGAINST = 3.0, 1.5, -3.0
# A pixel that has changed by this share of what the fish's middle has is as likely on the fish as not.
USUAL_CHANGE = 0.25
# An outline with a side this far from its box's, in longer sides, is of a part of the fish or of more than it.
MOST_MISFIT = 0.17
# An arm across a fish leaves a notch. A whole one fills this share of its convex hull.
LEAST_SOLIDITY = 0.78
# A rounder outline has no spine to follow. Its bend is taken in full from the second ratio of length to width on.
SLENDER = 1.5, 2.5
_ROUND = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))


def outline_in(picture: np.ndarray, background: np.ndarray, box: np.ndarray) -> np.ndarray | None:
    """(N, 2) pixels around the fish in `box`, if it stands clear and whole. Both pictures are RGB."""
    left, top, right, bottom = box.round().astype(int).tolist()
    inner: np.ndarray = np.zeros(picture.shape[:2], np.uint8)
    around = np.ones_like(inner)
    middle, axes = ((left + right) / 2, (top + bottom) / 2), (0.6 * (right - left), 0.6 * (bottom - top))
    cv2.ellipse(inner, (middle, axes, 0), 1, -1)
    cv2.rectangle(around, (left - 3, top - 3), (right + 2, bottom + 2), 0, -1)
    change = cv2.add(difference_in(cv2.merge([picture, background])), 1, dtype=cv2.CV_32F)
    motion = (2 * cv2.log(change / (USUAL_CHANGE * cv2.mean(change, inner)[0] + 1))).clip(MOST_AGAINST, MOST_FOR_MOTION)
    # At night, and in infrared, all of it lies in a few levels.
    levelled = cv2.normalize(picture, picture.copy(), 0, 255, cv2.NORM_MINMAX)
    bins = cv2.transform((levelled // (256 // BINS + 1)).astype(np.uint16), np.array([[BINS**2, BINS, 1]]))
    others = _shares(bins, around)
    for _ in range(2):
        colour = np.log(_shares(bins, inner) / others).clip(MOST_AGAINST, MOST_FOR_COLOUR).take(bins)
        odds = cv2.GaussianBlur(colour + motion, (3, 3), 0)
        mask = cv2.morphologyEx((odds > 0).view(np.uint8), cv2.MORPH_OPEN, _ROUND)
        inner = cv2.subtract(mask, around)
    if not (outlines := cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]):
        return None
    outline = max(outlines, key=cv2.contourArea)
    x, y, width, height = cv2.boundingRect(outline)
    misfit = np.abs(box - (x, y, x + width, y + height)).max() / max(right - left, bottom - top, 1)
    is_solid = cv2.contourArea(outline) >= LEAST_SOLIDITY * cv2.contourArea(cv2.convexHull(outline))
    return outline[:, 0] if misfit <= MOST_MISFIT and is_solid else None


def _shares(bins: np.ndarray, where: np.ndarray) -> np.ndarray:
    counts = cv2.calcHist([bins], [0], where, [BINS**3], [0, BINS**3]).ravel()
    return counts / max(counts.sum(), 1) + np.float32(FEW_PIXELS)


def spine_of(outline: np.ndarray) -> np.ndarray:
    """(POINTS, 2) from end to end: a parabola through the middle of the body, along its long axis."""
    mask = cv2.fillPoly(np.zeros(outline.max(0)[::-1] + 1, np.uint8), [outline], 1)
    pixels = cv2.findNonZero(mask).reshape(-1, 2).astype(float)
    pixels -= (centre := pixels.mean(0))
    (narrow, wide), axes = np.linalg.eigh(pixels.T @ pixels)
    across, along = (pixels @ axes).T
    terms = np.vander(along, 3)
    bend = np.linalg.solve(terms.T @ terms + 1e-9 * np.eye(3), terms.T @ across)
    bend *= np.interp(np.sqrt(wide / max(narrow, 1e-9)), SLENDER, (0, 1))
    steps = np.linspace(along.min() - 0.5, along.max() + 0.5, POINTS)
    return np.column_stack([np.vander(steps, 3) @ bend, steps]) @ axes.T + centre + 0.5
