"""Which fish two cameras both saw.

Cameras on one line see the same fish at the same moments, give or take the difference between their clocks. On two
lines some fish agree by chance, and hooks at even spaces agree at many shifts. So one shift must stand out from all.
"""

from dataclasses import dataclass

import numpy as np

from haulwatch.counting.passages import Passage, species_agreement
from haulwatch.video.boxes import best_pairs

# How far apart the clocks may be, and how much farther the shifts go that show what chance can do.
MAX_SHIFT_S, RIVAL_SHIFT_S, SHIFT_STEP_S = 10.0, 30.0, 0.1
# How much two cameras differ on when a fish appeared or landed.
SPREAD_S = 0.25
# The share of fish that one camera misses, or times quite differently.
MISSED = 0.15
# In log odds. Two lines reach this by chance about once in 100,000 tries, and one line after some six fish.
PROOF = 15.0
# From here on, what would be a pair is in doubt.
SUSPICION = 6.0
_SHIFTS_S = np.arange(-RIVAL_SHIFT_S, RIVAL_SHIFT_S + SHIFT_STEP_S / 2, SHIFT_STEP_S)
_IS_POSSIBLE = np.abs(_SHIFTS_S) <= MAX_SHIFT_S


def _moments(passages: list[Passage]) -> np.ndarray:
    """(N, 3): when each appeared, when it landed or else was lost, and when it was last seen."""
    return np.array([(each.start_s, each.landed_s, each.end_s) for each in passages])


def _agreement(own: list[Passage], other: list[Passage]) -> np.ndarray:
    first, second = (np.array([each.species for each in side]) for side in (own, other))
    return species_agreement(first[:, None], second[None], np.vstack([first, second]))


def _support(apart_s: np.ndarray, odds: np.ndarray, shifts_s: np.ndarray) -> np.ndarray:
    """For each shift, the log odds of one line against two. `apart_s` is (own, other, 2), and `odds` (own, other)."""
    rows, columns = (np.abs(apart_s).min(2) < np.abs(shifts_s).max() + 1).nonzero()
    density = np.exp(-np.abs(apart_s[rows, columns, :, None] - shifts_s) / SPREAD_S).mean(1) / (2 * SPREAD_S)
    summed = (rows == np.arange(len(odds))[:, None]) @ (density * odds[rows, columns, None])
    return np.log(MISSED + (1 - MISSED) * summed).sum(0)


@dataclass(frozen=True)
class Alignment:
    """`shift_s` is how far the other camera's clock seems ahead, and `support` the log odds that it is one line."""

    shift_s: float = 0.0
    support: float = 0.0
    is_proven: bool = False


def align(own: list[Passage], other: list[Passage]) -> Alignment:
    ours, theirs = _moments(own), _moments(other)
    # The other camera says nothing of the fish from before it began, or of those that it has yet to log.
    shared = (ours[:, 0] > theirs[:, 0].min() - MAX_SHIFT_S) & (ours[:, 0] < theirs[:, 0].max() + MAX_SHIFT_S)
    if not shared.any():
        return Alignment()
    apart_s = (theirs[None] - ours[shared, None])[..., :2]
    # How often the other camera has a fish around then, over the time for which it has any.
    around_s = np.clip([apart_s[..., 0].min(1), apart_s[..., 0].max(1)], -RIVAL_SHIFT_S, RIVAL_SHIFT_S)
    nearby = (np.abs(apart_s[..., 0]) < RIVAL_SHIFT_S).sum(1)
    rates = (np.maximum(nearby, 1) / np.maximum(around_s[1] - around_s[0], MAX_SHIFT_S))[:, None]
    odds = np.exp(_agreement(own, other)[shared]) / rates
    # Other things being equal, the clocks are more likely near than far.
    support = _support(apart_s, odds, _SHIFTS_S[_IS_POSSIBLE]) - np.abs(_SHIFTS_S[_IS_POSSIBLE]) / MAX_SHIFT_S
    shift_s = float(_SHIFTS_S[_IS_POSSIBLE][support.argmax()])
    if support.max() < PROOF:
        return Alignment(shift_s, support.max())
    by_chance = _support(apart_s, odds, _SHIFTS_S[np.abs(_SHIFTS_S - shift_s) > 4 * SPREAD_S]).max()
    return Alignment(shift_s, support.max(), support.max() - by_chance >= PROOF)


def seen_by_both(own: list[Passage], other: list[Passage], shift_s: float) -> list[tuple[Passage, Passage]]:
    """Of two cameras on one line. Pairs that are logged as one fish already are left out."""
    ours, theirs = _moments(own)[:, None], _moments(other)[None] - shift_s
    together_s = np.minimum(ours[..., 2], theirs[..., 2]) - np.maximum(ours[..., 0], theirs[..., 0])
    shorter_s = np.minimum(ours[..., 2] - ours[..., 0], theirs[..., 2] - theirs[..., 0])
    together = (together_s / np.maximum(shorter_s, SPREAD_S)).clip(0, 1)
    in_step = np.exp(-np.abs(ours - theirs) / (2 * SPREAD_S)).sum(2)
    gains = np.where(together_s > -1, 2 * together + 2 * in_step + _agreement(own, other) / 2 - 1, 0).clip(0)
    is_paired = np.array([[bool(a.fish & b.fish) for b in other] for a in own])
    pairs = best_pairs(np.where(is_paired.any(1, keepdims=True) | is_paired.any(0), 0, gains))
    return [(own[row], other[column]) for row, column in pairs]
