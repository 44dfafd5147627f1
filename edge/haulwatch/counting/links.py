"""Which of one camera's passages are the same fish, seen again after it was hidden, sunk or carried off."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from haulwatch.counting.clues import Clues, log_odds
from haulwatch.counting.deck import Slope
from haulwatch.counting.passages import END_SIGHTINGS, Passage, species_agreement
from haulwatch.counting.paths import is_same_fish
from haulwatch.formats.weights import LinkWeights
from haulwatch.video.boxes import best_pairs

# One track may begin MAX_OVERLAP_S before another of the same fish has ended. A little more casts a doubt.
MAX_OVERLAP_S, DOUBTED_OVERLAP_S = 1.0, 3.0
# Below this height a fish may have just come out of the sea.
SURFACE = 0.35
# The surest links are made first, since a longer passage has more to show of its fish.
ROUNDS = (3.0, 0.0, 0.0)
# A link that was not made, with log odds below this, casts no doubt.
FAR_FETCHED = -4.0
# The cosines that say nothing either way.
USUAL_APPEARANCE, USUAL_MARKINGS = 0.75, 0.6
# Two fish of one species are often as alike as this, so more says no more.
ALIKE_MARKINGS = 0.8
# What goes down at the first of these, in times its speed on the way up, is being lowered. At the second it is falling.
FALL_SPEEDS = 1.5, 2.3
BRIEF_GAP_S = 5.0
# Within the first a fish on deck is still where it landed. By the second it may have been carried anywhere.
CARRIED_S = 0.3, 1.5
# A glimpse that is this long apart from a fish says less and less of it.
STRAY_S = 1.0, 4.0
# In times the longest that a fish may otherwise be hidden.
LONGEST_STOP = 10
# In heights: a fish on a hook may have come down by SWING. Past LONG_S, a longer wait says no more.
SWING, LONG_S = 0.1, 12.0


@dataclass(frozen=True)
class PossibleLinks:
    """The pairs of positions that may be linked, and the clues to each."""

    earlier: np.ndarray
    later: np.ndarray
    clues: Clues


def possible_links(passages: list[Passage], slope: Slope, max_hidden_s: float, to_doubt: bool = False) -> PossibleLinks:
    """Links that are only `to_doubt` a count have the benefit of what could not be seen."""

    def each(value: str) -> np.ndarray:
        return np.array([getattr(passage, value) for passage in passages])

    start_s, end_s, is_free = each("start_s"), each("end_s"), ~each("is_given")
    is_open = np.array([passage.is_new or not passage.fish for passage in passages])
    hidden_s = start_s - end_s[:, None]
    first, last, peak, descent, surface_s, up, down = np.array([_course(passage, slope) for passage in passages]).T
    # A line may stop for minutes. A fish that was lost on its way up is then still the next to be seen on the way.
    came_up = each("is_plain") & (peak - first > SURFACE)
    next_s = np.where((hidden_s > 0) & came_up, hidden_s, np.inf).min(1, keepdims=True)
    is_lost = (last > np.maximum(SURFACE / 2, peak - SWING)) & (last < 1) & ~each("is_cut_short")
    is_found = (first > SURFACE / 2) & (first < 1) & ~each("is_cut_in")
    waits = (hidden_s <= next_s) & is_lost[:, None] & is_found
    possible = hidden_s <= max_hidden_s * np.where(waits, LONGEST_STOP, 1)
    possible &= hidden_s > -(DOUBTED_OVERLAP_S if to_doubt else MAX_OVERLAP_S)
    possible &= is_open | is_open[:, None]
    possible &= (start_s > start_s[:, None]) & (end_s > end_s[:, None]) & is_free & is_free[:, None]
    a, b = possible.nonzero()
    hidden_s = hidden_s[a, b]

    # Nothing but a fish that was aboard goes from the deck down to the sea.
    thrown = (_ramp(descent, 0.1, 0.45) * _ramp(first, 0.6, 0.9))[b] * _ramp(last[a], 0.5, 1)
    # Where the footage was interrupted, beginning half way up is no sign of a link, unless little time was lost.
    unwatched = np.where(each("is_cut_short")[a], _ramp(hidden_s, 0, BRIEF_GAP_S), 1) / 2
    depth = 1 - _ramp(first[b], 0, SURFACE)
    # A fish on a hook comes straight up, where one that has fallen off lies at the surface.
    surfaced = each("is_plain") & (first < SURFACE / 2) & (peak > SURFACE)
    # One that was on its way as the footage began seems quicker than it was.
    whole = surfaced & (~each("is_cut_in") | (first < SURFACE / 10))
    surfaced = whole if whole.any() else surfaced
    usual_s = np.quantile(surface_s[surfaced], 0.4, method="lower") if surfaced.any() else 1
    lingers = _ramp(surface_s[b] / max(usual_s, 0.1), 1.3, 2.3)
    lingers = np.where((peak[b] > SURFACE) | each("is_cut_short")[b], lingers, lingers.clip(0.5))
    drifts = depth * lingers * (peak[a] > SURFACE) * (last[a] < 1)
    haste = down / np.where(up > 0, up, np.median(up[up > 0]) if up.any() else np.inf)
    # A fish that is being lowered slows before it turns, so a turn with no pause is more likely the next fish.
    fall = _ramp(haste[a] * (1.25 - _ramp(hidden_s, 0.15, 0.4) / 4), *FALL_SPEEDS)
    from_the_sea = np.where(each("is_cut_in")[b], np.maximum(unwatched, depth * fall), depth)
    size, species, no_fish, strength, is_a_glimpse = map(
        each, ("size", "species", "no_fish", "strength", "is_a_glimpse")
    )
    distance = np.log1p(_distances(passages, a, b, hidden_s) / np.maximum(size[a], size[b]))
    hidden = np.log1p(hidden_s.clip(0, np.where(waits[a, b], LONG_S, np.inf)))
    if to_doubt:
        # Beyond the border a fish may drift any way, and be gaffed.
        went_out = each("leaves_the_picture")[a] & (last[a] < SURFACE) & each("enters_the_picture")[b]
        drifts, distance = np.where(went_out, depth, drifts), np.where(went_out, distance / 2, distance)
        fall = np.where(went_out | (hidden_s <= -MAX_OVERLAP_S), 0, fall)
    # Hooks keep their order, so a fish that is still on the line is not passed by the next.
    hauled = each("is_plain") & (first < SURFACE) & (peak == 1)
    overtaken = ((start_s[hauled] > start_s[a, None]) & (end_s[hauled] < start_s[b, None])).sum(1)
    # The classifier has a far closer look than the detector.
    appearance = _likeness(passages, [each.appearance for each in passages], a, b) - USUAL_APPEARANCE
    markings = _likeness(passages, [each.markings for each in passages], a, b)
    markings = markings.clip(max=ALIKE_MARKINGS) - USUAL_MARKINGS
    clues = {
        "from_the_sea": from_the_sea,
        "drifts": drifts,
        "fell_off": fall * (1 - _ramp(first[b], SURFACE, 0.6)) * (1 - _ramp(lingers, 0, 0.5)),
        "distance": distance * (1 - thrown * _ramp(hidden_s, *CARRIED_S)) * (1 - drifts / 2),
        "hidden": hidden * (1 - thrown),
        "overlap": 1 - np.exp(hidden_s.clip(max=0) / 0.2),
        "overtaken": overtaken.clip(0, 2) * (last[a] < 1) * (1 - thrown),
        "thrown_back": thrown,
        "aboard_for": hidden * thrown,
        "had_landed": (last[a] >= 1) * (1 - thrown) * (1 - _ramp(first[b], 0.6, 1)),
        "stray": (is_a_glimpse[a] | is_a_glimpse[b]) * _ramp(hidden_s, *STRAY_S) * (1 - thrown),
        "size": np.abs(np.log(size[a] / size[b])).clip(0, 0.8),
        "species": species_agreement(species[a], species[b], species * (1 - no_fish[:, None])),
        "appearance": np.nan_to_num(appearance) * np.isnan(markings),
        "markings": np.nan_to_num(markings),
        "faint": (1 - np.minimum(strength[a], strength[b])).clip(0),
        "no_fish": np.maximum(no_fish[a], no_fish[b]),
    }
    return PossibleLinks(a, b, clues)


def _ramp(values: np.ndarray, low: float, high: float) -> np.ndarray:
    return ((values - low) / (high - low)).clip(0, 1)


def _course(passage: Passage, slope: Slope) -> tuple[float, ...]:
    """Its first, last and greatest height, how far it sank from the first, its time at the surface, and two speeds."""
    heights, times_s = passage.heights(slope).clip(0, 1), passage.path[:, 1]
    risen = min(int(np.append(heights >= SURFACE, True).argmax()), len(heights) - 1)
    up, down = _climbing_speed(heights, times_s), _climbing_speed(heights[::-1], -times_s[::-1])
    return heights[0], heights[-1], heights.max(), heights[0] - heights.min(), times_s[risen] - times_s[0], up, down


def _climbing_speed(heights: np.ndarray, times_s: np.ndarray) -> float:
    """Over the middle of the climb, since a fish may wait at either end. 0 where there is next to none."""
    if (climb := heights.max() - heights[0]) < SURFACE / 2:
        return 0
    first_s, last_s = np.interp(heights[0] + climb * np.array([0.2, 0.8]), np.maximum.accumulate(heights), times_s)
    return 0.6 * climb / max(last_s - first_s, 1e-3)


def _distances(passages: list[Passage], a: np.ndarray, b: np.ndarray, hidden_s: np.ndarray) -> np.ndarray:
    """From where each later one begins to where the earlier would be, if it had stopped or had gone on."""
    firsts, lasts = (np.array([each.points[end] for each in passages]) for end in (0, -1))
    tails = [(each.points[-END_SIGHTINGS:], each.path[-END_SIGHTINGS:, 1]) for each in passages]
    velocities = np.array([(points[-1] - points[0]) / max(times[-1] - times[0], 1e-3) for points, times in tails])
    offset, run = firsts[b] - lasts[a], velocities[a] * hidden_s.clip(-MAX_OVERLAP_S, 1)[:, None]
    along = ((offset * run).sum(1) / np.maximum((run**2).sum(1), 1e-12)).clip(0, 1)
    return np.hypot(*(offset - along[:, None] * run).T)


def _likeness(passages: list[Passage], vectors: list[np.ndarray], a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The cosine, or NaN where there is none. Two models' vectors cannot be compared."""
    lengths, models = np.array([len(each) for each in vectors]), np.array([each.last.model for each in passages])
    padded = np.zeros((len(vectors), lengths.max()))
    for row, vector in zip(padded, vectors, strict=True):
        row[: len(vector)] = vector
    comparable = (models[a] == models[b]) & (lengths[a] == lengths[b]) & (lengths[a] > 0)
    return np.where(comparable, (padded[a] * padded[b]).sum(1), np.nan)


def linked(
    passages: list[Passage], slope: Slope, max_hidden_s: float, weights: LinkWeights, reviewed: Collection[int] = ()
) -> list[Passage]:
    """Each is followed by one other at most, chosen for the best odds overall. No two `reviewed` fish are joined.

    A glimpse says too little to compete with the others. It comes last, and only if it is no second box on one of them.
    """
    passages = _without_twins(sorted(passages, key=lambda each: each.start_s))
    glimpses = [each for each in passages if each.is_a_glimpse]
    passages = _chained([each for each in passages if not each.is_a_glimpse], slope, max_hidden_s, weights, reviewed)
    doubles = {each for each in glimpses if any(_lies_on(each, other) for other in passages)}
    if apart := [each for each in glimpses if each not in doubles]:
        passages = _chained(
            sorted(passages + apart, key=lambda each: each.start_s), slope, max_hidden_s, weights, reviewed
        )
    return _with_doubts(passages, slope, max_hidden_s, weights) + [each for each in glimpses if each in doubles]


def _lies_on(glimpse: Passage, other: Passage) -> bool:
    if not other.start_s <= glimpse.start_s <= other.end_s:
        return False
    centre = [np.interp(glimpse.start_s, other.path[:, 1], each) for each in other.points.T]
    return bool(np.hypot(*(centre - glimpse.points[0])) < other.size / 2)


def _odds(
    passages: list[Passage], slope: Slope, max_hidden_s: float, weights: LinkWeights, to_doubt: bool = False
) -> np.ndarray:
    """(earlier, later)."""
    odds = np.full((len(passages),) * 2, -np.inf)
    if len(passages) > 1:
        pairs = possible_links(passages, slope, max_hidden_s, to_doubt)
        odds[pairs.earlier, pairs.later] = log_odds(pairs.clues, weights)
    return odds


def _chained(
    passages: list[Passage], slope: Slope, max_hidden_s: float, weights: LinkWeights, reviewed: Collection[int]
) -> list[Passage]:
    for least in ROUNDS:
        odds = _odds(passages, slope, max_hidden_s, weights)
        chosen = [pair for pair in _best_links(odds) if odds[pair] > least]
        if not (chosen or least):
            break
        chains: dict[int, Passage] = dict(enumerate(passages))
        for earlier, later in sorted(chosen, reverse=True):
            if sum(fish in reviewed for fish in chains[earlier].fish | chains[later].fish) < 2:
                # The count does not hang on a glimpse.
                is_slight = passages[earlier].is_a_glimpse or passages[later].is_a_glimpse
                sure = 1 if is_slight else _confidence(odds, earlier, later, chosen)
                chains[earlier] = chains[earlier].joined(chains.pop(later), sure)
        passages = list(chains.values())
    return passages


def _with_doubts(passages: list[Passage], slope: Slope, max_hidden_s: float, weights: LinkWeights) -> list[Passage]:
    """What might have been the next sight of an earlier fish may have been counted twice."""
    odds = _odds(passages, slope, max_hidden_s, weights, to_doubt=True)
    odds[[each.is_a_glimpse for each in passages]] = -np.inf
    rivals = np.where(odds > FAR_FETCHED, np.exp(odds.clip(max=0)), 0).max(0, initial=0)
    return [
        replace(each, confidence=1 / (1 + rival)) if 1 / (1 + rival) < each.confidence else each
        for each, rival in zip(passages, rivals.tolist(), strict=True)
    ]


def _best_links(odds: np.ndarray) -> list[tuple[int, int]]:
    rows, columns = (np.flatnonzero((odds > 0).any(axis)) for axis in (1, 0))
    return [(int(rows[r]), int(columns[c])) for r, c in best_pairs(odds[np.ix_(rows, columns)].clip(0))]


def _confidence(odds: np.ndarray, earlier: int, later: int, chosen: list[tuple[int, int]]) -> float:
    """Against no link, and against those that are still free to take the place of the earlier one."""
    rivals = np.delete(odds[:, later], [row for row, _ in chosen])
    return 1 / (1 + np.exp(np.append(rivals, 0) - odds[earlier, later]).sum())


def _without_twins(passages: list[Passage]) -> list[Passage]:
    """Where two files show the same seconds, what is in one place at one time is one thing."""
    kept: list[Passage] = []
    for passage in passages:
        for place in (n for n, other in enumerate(kept) if other.end_s >= passage.start_s):
            shared = ((a, b) for a in kept[place].seen for b in passage.seen if a.source != b.source)
            if not (kept[place].fish and passage.fish) and any(is_same_fish(a.path, b.path) for a, b in shared):
                kept[place] = kept[place].joined(passage, 1)
                break
        else:
            kept.append(passage)
    return kept
