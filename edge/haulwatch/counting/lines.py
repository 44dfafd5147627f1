"""Which fish two cameras both saw.

Cameras on one line see the same fish at the same moments, give or take the difference between their clocks. On two
lines some fish agree by chance, and hooks at even spaces agree at many shifts. So one shift must stand out from all.
"""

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
# From SUSPICION on, what would be a pair is in doubt. A shift needs ENOUGH_FOR_A_SHIFT where the line is known.
SUSPICION, ENOUGH_FOR_A_SHIFT = 6.0, 9.0
# Until then, the clocks are taken to be within this of each other.
USUAL_SHIFT_S = 3.0
# Below this, cameras that are said to share a line do not seem to.
DISAGREEMENT = -5.0
# The log odds against a clock having stepped or drifted since the last fish. Some three fish outweigh it.
CLOCK_STEP = 10.0
# Two fish whose species agree less than this, in log odds, are not alike.
LEAST_AGREEMENT = -1.0
_SHIFTS_S = np.arange(-RIVAL_SHIFT_S, RIVAL_SHIFT_S + SHIFT_STEP_S / 2, SHIFT_STEP_S)
_IS_POSSIBLE = np.abs(_SHIFTS_S) <= MAX_SHIFT_S
Pair = tuple[Passage, Passage]


def _moments(passages: list[Passage]) -> np.ndarray:
    """(N, 3): when each appeared, when it landed or else was lost, and when it was last seen."""
    return np.array([(each.start_s, each.landed_s, each.end_s) for each in passages])


def _agreement(own: list[Passage], other: list[Passage]) -> np.ndarray:
    first, second = (np.array([each.species for each in side]) for side in (own, other))
    return species_agreement(first[:, None], second[None], np.vstack([first, second]))


def _fits(own: list[Passage], other: list[Passage]) -> np.ndarray:
    """(own, shifts): what each fish adds to the log odds of one line against two."""
    apart_s = (_moments(other)[None] - _moments(own)[:, None])[..., :2]
    first_s, last_s = apart_s[..., 0].min(1), apart_s[..., 0].max(1)
    nearby = (np.abs(apart_s[..., 0]) < RIVAL_SHIFT_S).sum(1)
    # How often the other camera has a fish around then, over the time for which it has any.
    around_s = last_s.clip(-RIVAL_SHIFT_S, RIVAL_SHIFT_S) - first_s.clip(-RIVAL_SHIFT_S, RIVAL_SHIFT_S)
    odds = np.exp(_agreement(own, other)) * (np.maximum(around_s, MAX_SHIFT_S) / np.maximum(nearby, 1))[:, None]
    rows, columns = (np.abs(apart_s).min(2) < RIVAL_SHIFT_S + 1).nonzero()
    density = np.exp(-np.abs(apart_s[rows, columns, :, None] - _SHIFTS_S) / SPREAD_S).mean(1) / (2 * SPREAD_S)
    summed = (rows == np.arange(len(odds))[:, None]) @ (density * odds[rows, columns, None])
    # It says nothing of the fish from before it began, from while it was down, or that it has yet to log.
    is_shared = (first_s < MAX_SHIFT_S) & (last_s > -MAX_SHIFT_S) & (nearby > 0)
    return np.log(MISSED + (1 - MISSED) * summed) * is_shared[:, None]


def _best_course(fits: np.ndarray, first_odds: np.ndarray) -> tuple[float, np.ndarray]:
    """Its log odds, and each fish's shift. The shift seldom changes from one fish to the next."""
    totals = [first_odds + fits[0]]
    for row in fits[1:]:
        totals.append(np.maximum(totals[-1], totals[-1].max() - CLOCK_STEP) + row)
    course = [totals[-1].argmax()]
    for total in totals[-2::-1]:
        course.append(course[-1] if total[course[-1]] >= total.max() - CLOCK_STEP else total.argmax())
    return float(totals[-1].max()), _SHIFTS_S[course[::-1]]


def _pairs(own: list[Passage], other: list[Passage], shifts_s: np.ndarray | float, must_agree: bool) -> list[Pair]:
    """Of two cameras on one line, with a shift for all or for each of `own`. Those logged as one are left out."""
    ours, theirs = (_moments(own) + np.reshape(shifts_s, (-1, 1)))[:, None], _moments(other)[None]
    (our_first_s, _, our_last_s), (their_first_s, _, their_last_s) = (np.moveaxis(e, 2, 0) for e in (ours, theirs))
    together_s = np.minimum(our_last_s, their_last_s) - np.maximum(our_first_s, their_first_s)
    shorter_s = np.minimum(our_last_s - our_first_s, their_last_s - their_first_s)
    together = (together_s / np.maximum(shorter_s, SPREAD_S)).clip(0, 1)
    in_step = np.exp(-np.abs(ours - theirs) / (2 * SPREAD_S)).sum(2)
    agreement = _agreement(own, other)
    gains = np.where(together_s > -1, 2 * together + 2 * in_step + agreement / 2 - 1, 0).clip(0)
    gains *= agreement > (LEAST_AGREEMENT if must_agree else -np.inf)
    is_paired = np.array([[bool(a.fish & b.fish) for b in other] for a in own])
    pairs = best_pairs(np.where(is_paired.any(1, keepdims=True) | is_paired.any(0), 0, gains))
    return [(own[row], other[column]) for row, column in pairs]


def _with_near_misses(own: list[Passage], other: list[Passage], pairs: list[Pair]) -> tuple[list[Pair], list[Passage]]:
    """On one line, two like fish that each have no partner may be one, by a clock that has just moved."""

    def are_alone(side: list[Passage], across: list[Passage]) -> np.ndarray:
        ids = {number for each in across for number in each.fish}
        return np.array([each not in paired and each.fish.isdisjoint(ids) for each in side])

    paired = {each for pair in pairs for each in pair}
    are_near = np.abs(_moments(own)[:, None, 0] - _moments(other)[:, 0]) <= RIVAL_SHIFT_S
    may_pair = (
        are_near & (_agreement(own, other) > LEAST_AGREEMENT) & np.outer(are_alone(own, other), are_alone(other, own))
    )
    return pairs, [each for row, column in np.argwhere(may_pair) for each in (own[row], other[column])]


def compare(own: list[Passage], other: list[Passage], is_one_line: bool) -> tuple[list[Pair], list[Passage]]:
    """Of two cameras' fish: the pairs that are one fish, and the fish that are in doubt.

    That it `is_one_line` says nothing of the clocks, nor that both cameras saw the same minutes.
    """
    fits = _fits(own, other)
    # Other things being equal, the clocks are more likely near than far.
    nearness = -np.abs(_SHIFTS_S) / MAX_SHIFT_S
    support, shifts_s = _best_course(np.where(_IS_POSSIBLE, fits, -np.inf), nearness)
    is_another = np.abs(_SHIFTS_S - shifts_s[:, None]) > 4 * SPREAD_S
    by_chance, _ = _best_course(np.where(is_another, fits, -np.inf), np.zeros_like(nearness))
    if (support >= ENOUGH_FOR_A_SHIFT) if is_one_line else (support - max(by_chance, 0) >= PROOF):
        return _with_near_misses(own, other, _pairs(own, other, shifts_s, must_agree=False))
    steady = fits.sum(0)
    if steady[~_IS_POSSIBLE].max() >= max(SUSPICION if is_one_line else PROOF, support):
        return [], own
    if not is_one_line:
        likely = _pairs(own, other, shifts_s, must_agree=True) if support > SUSPICION else []
        return [], [each for pair in likely for each in pair]
    if support < DISAGREEMENT:
        return [], own
    usual_s = _SHIFTS_S[np.where(np.abs(_SHIFTS_S) <= USUAL_SHIFT_S, steady + nearness, -np.inf).argmax()]
    pairs = _pairs(own, other, usual_s, must_agree=True)
    if abs(usual_s) > 4 * SPREAD_S or support < 0:
        return pairs, own + [each for _, each in pairs]
    return _with_near_misses(own, other, pairs)
