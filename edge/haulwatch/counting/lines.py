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
# From here on, what would be a pair is in doubt. Where the line is known, the second is enough to trust a shift.
SUSPICION, ENOUGH_FOR_A_SHIFT = 6.0, 9.0
# Until then, the clocks are taken to be within this of each other.
USUAL_SHIFT_S = 3.0
# Below this, cameras that are said to share a line do not seem to.
DISAGREEMENT = -5.0
_SHIFTS_S = np.arange(-RIVAL_SHIFT_S, RIVAL_SHIFT_S + SHIFT_STEP_S / 2, SHIFT_STEP_S)
_IS_POSSIBLE = np.abs(_SHIFTS_S) <= MAX_SHIFT_S
Pair = tuple[Passage, Passage]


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
    """`shift_s` is how far the other camera's clock seems ahead, and `support` the log odds that it is one line.

    `small_shift_s` is the best of the usual shifts, and `far_support` is that of the best which is too far to trust.
    """

    shift_s: float = 0.0
    small_shift_s: float = 0.0
    support: float = 0.0
    is_proven: bool = False
    far_support: float = 0.0


def _align(own: list[Passage], other: list[Passage]) -> Alignment:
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
    is_usual = np.abs(_SHIFTS_S[_IS_POSSIBLE]) <= USUAL_SHIFT_S
    shifts_s = shift_s, float(_SHIFTS_S[_IS_POSSIBLE][is_usual][support[is_usual].argmax()])
    if support.max() < PROOF:
        far_support = _support(apart_s, odds, _SHIFTS_S[~_IS_POSSIBLE]).max()
        return Alignment(*shifts_s, support.max(), far_support=far_support)
    by_chance = _support(apart_s, odds, _SHIFTS_S[np.abs(_SHIFTS_S - shift_s) > 4 * SPREAD_S]).max()
    return Alignment(*shifts_s, support.max(), support.max() - by_chance >= PROOF)


def _pairs(own: list[Passage], other: list[Passage], shift_s: float, must_agree: bool) -> list[Pair]:
    """Of two cameras on one line. Pairs that are logged as one fish already are left out."""
    ours, theirs = _moments(own)[:, None], _moments(other)[None] - shift_s
    (our_first_s, _, our_last_s), (their_first_s, _, their_last_s) = (np.moveaxis(e, 2, 0) for e in (ours, theirs))
    together_s = np.minimum(our_last_s, their_last_s) - np.maximum(our_first_s, their_first_s)
    shorter_s = np.minimum(our_last_s - our_first_s, their_last_s - their_first_s)
    together = (together_s / np.maximum(shorter_s, SPREAD_S)).clip(0, 1)
    in_step = np.exp(-np.abs(ours - theirs) / (2 * SPREAD_S)).sum(2)
    agreement = _agreement(own, other)
    gains = np.where(together_s > -1, 2 * together + 2 * in_step + agreement / 2 - 1, 0).clip(0)
    gains *= agreement > (-1 if must_agree else -np.inf)
    is_paired = np.array([[bool(a.fish & b.fish) for b in other] for a in own])
    pairs = best_pairs(np.where(is_paired.any(1, keepdims=True) | is_paired.any(0), 0, gains))
    return [(own[row], other[column]) for row, column in pairs]


def compare(own: list[Passage], other: list[Passage], is_one_line: bool) -> tuple[list[Pair], list[Passage]]:
    """Of two cameras' fish: the pairs that are one fish, and the fish that are in doubt.

    `is_one_line` is the config's word. That says nothing of the clocks, nor that both cameras saw the same minutes.
    """
    found = _align(own, other)
    if found.is_proven or (is_one_line and found.support >= ENOUGH_FOR_A_SHIFT):
        return _pairs(own, other, found.shift_s, must_agree=False), []
    if found.far_support >= (SUSPICION if is_one_line else PROOF) and found.far_support > found.support:
        return [], own
    if not is_one_line:
        likely = _pairs(own, other, found.shift_s, must_agree=True) if found.support > SUSPICION else []
        return [], [each for pair in likely for each in pair]
    if found.support < DISAGREEMENT:
        return [], own
    pairs = _pairs(own, other, found.small_shift_s, must_agree=True)
    if abs(found.small_shift_s) > 4 * SPREAD_S or found.support < 0:
        return pairs, own + [each for _, each in pairs]
    return pairs, []
