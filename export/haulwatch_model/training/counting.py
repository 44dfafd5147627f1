"""Fitting what each clue is worth to the counting, on the observations that the nets make of the labelled footage.

The nets have seen most of that footage, and make fewer mistakes on it than they will on another boat. So each weight
is drawn towards its usual value, and only plenty of evidence moves it far.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TypeVar

import numpy as np
from scipy.optimize import minimize

from haulwatch.counting.clues import Clues
from haulwatch.counting.deck import Slope
from haulwatch.counting.fates import fish_clues, may_be_a_fish, outcome_clues
from haulwatch.counting.links import linked, possible_links
from haulwatch.counting.passages import Passage, Seen, slope_of
from haulwatch.formats.documents import Document
from haulwatch.formats.terms import Outcome
from haulwatch.formats.tuning import TrackingRules
from haulwatch.formats.viame import LabelledTrack
from haulwatch.formats.weights import ClueWeights, FishWeights, LinkWeights
from haulwatch.video.boxes import iou
from haulwatch.video.numbering import Numbering

# Crews differ, so the footage is also taken to have run at these speeds.
SPEEDS = (0.5, 1.0, 2.0)
# A weight is expected within this much of its usual value, and this share of it more.
SPREAD, SPREAD_SHARE = 0.2, 0.15
MIN_IOU = 0.3
# Markings tell a gaffed fish from the next one, and a classifier that knows flotsam needs less help from the detector.
USUAL = ClueWeights(link=LinkWeights(fell_off=-1.5), fish=FishWeights(base=-2.5, strength=3.5, climb=7))
AnyWeights = TypeVar("AnyWeights", bound=Document)
# The clues of some options, a row for each, and the row that was right. Besides those, there is always "none".
Choice = tuple[np.ndarray, int | None]


@dataclass(frozen=True)
class Watched:
    """One video's observations, and the true fish of each that has one."""

    seen: list[Seen]
    truth: dict[int, LabelledTrack]

    @classmethod
    def of(
        cls,
        seen: list[Seen],
        tracks: Sequence[LabelledTrack],
        numbering: Numbering,
        rejected: Sequence[LabelledTrack] | None,
    ) -> "Watched":
        """An observation is of what half of its boxes are on. Of a review, the named and `rejected` are kept."""
        paths = {each.id: numbering.at_every_tick(each.observation.boxes) for each in seen}
        truth = {number: track for number, rows in paths.items() if (track := _shown_by(rows, tracks))}
        if rejected is not None:
            seen = [each for each in seen if each.id in truth or _shown_by(paths[each.id], rejected)]
        return cls(seen, truth)

    def at_speed(self, speed: float) -> "Watched":
        return replace(self, seen=[replace(each, path=each.path / (1, speed, 1, 1, 1, 1, 1)) for each in self.seen])

    def fish_of(self, passage: Passage) -> tuple[LabelledTrack | None, int]:
        """The one that most of it shows, with how many sightings."""
        frames = Counter[int]()
        for each in passage.seen:
            frames[self.truth[each.id].id if each.id in self.truth else -1] += each.observation.frames
        [(number, most)] = frames.most_common(1)
        return next((track for track in self.truth.values() if track.id == number), None), most


def _shown_by(rows: np.ndarray, tracks: Sequence[LabelledTrack]) -> LabelledTrack | None:
    hits = hits_on(rows, tracks)
    return tracks[int(hits.argmax())] if 2 * hits.max(initial=0) >= max(len(rows), 1) else None


def hits_on(rows: np.ndarray, tracks: Sequence[LabelledTrack]) -> np.ndarray:
    """For each track, how many of a path's boxes are on it."""
    hits, ticks = np.zeros(len(tracks), int), rows[:, 0].astype(int)
    for place, track in enumerate(tracks if len(rows) else ()):
        if track.frames[0] <= ticks[-1] and track.frames[-1] >= ticks[0]:
            _, own, true = np.intersect1d(ticks, track.frames, return_indices=True)
            hits[place] = (iou(rows[own, 2:6], track.boxes[true]) >= MIN_IOU).sum()
    return hits


def fit_weights(videos: Sequence[Watched], rules: TrackingRules) -> ClueWeights:
    played = [video.at_speed(speed) for video in videos if video.seen for speed in SPEEDS]
    pieces = [sorted((Passage((seen,)) for seen in video.seen), key=lambda each: each.start_s) for video in played]
    rails = [(video, passages, slope_of(passages)) for video, passages in zip(played, pieces, strict=True)]
    link = _fitted([each for rail in rails for each in _link_choices(*rail, rules)], USUAL.link)
    fish, aboard, landed = list[Choice](), list[Choice](), list[Choice]()
    for video, passages, slope in rails:
        passages = [each for each in linked(passages, slope, rules.max_hidden_s, link) if may_be_a_fish(each, rules)]
        counted = set()
        for passage in sorted(passages, key=lambda each: -video.fish_of(each)[1]):
            track, _ = video.fish_of(passage)
            is_a_fish = track is not None and track.id not in counted
            fish.append(_yes_or_no(fish_clues(passage, slope, passages), USUAL.fish, is_a_fish))
            if track and is_a_fish:
                counted.add(track.id)
                outcome = track.attributes.get("outcome", "").casefold()
                if passage.to_deck is not None and outcome in (Outcome.ABOARD, Outcome.DROPPED, Outcome.DISCARDED):
                    clues = outcome_clues(passage, slope)
                    # A discard whose throw was not linked to it is a fault of the links, and not of these weights.
                    if outcome != Outcome.DISCARDED or clues["last_height"] < 1:
                        aboard.append(_yes_or_no(clues, USUAL.aboard, outcome == Outcome.ABOARD))
                    if outcome != Outcome.ABOARD:
                        landed.append(_yes_or_no(clues, USUAL.landed, outcome == Outcome.DISCARDED))
    return ClueWeights(
        link=link,
        fish=_fitted(fish, USUAL.fish),
        aboard=_fitted(aboard, USUAL.aboard),
        landed=_fitted(landed, USUAL.landed),
    )


def _link_choices(video: Watched, passages: list[Passage], slope: Slope, rules: TrackingRules) -> Iterator[Choice]:
    """For each piece, the one before it among those that are left free, and likewise the one after it."""
    by_fish, passages = defaultdict(list), [each for each in passages if not each.is_a_glimpse]
    if not passages:
        return
    for place, passage in enumerate(passages):
        if track := video.truth.get(passage.seen[0].id):
            by_fish[track.id].append(place)
    pairs = possible_links(passages, slope, rules.max_hidden_s)
    possible = set(zip(pairs.earlier.tolist(), pairs.later.tolist(), strict=True))
    true = [pair for places in by_fish.values() for pair in pairwise(places) if pair in possible]
    fish, after, before = -1 - np.arange(len(passages)), *np.full((2, len(passages)), -1)
    for number, places in enumerate(by_fish.values()):
        fish[places] = number
    for earlier, later in true:
        after[earlier], before[later] = later, earlier
    a, b, table = pairs.earlier, pairs.later, _table(pairs.clues, LinkWeights())
    is_true = after[a] == b
    # Whether two pieces of what is no fish are one thing is not known.
    is_false = (fish[a] != fish[b]) & ((fish[a] >= 0) | (fish[b] >= 0))
    for own, is_free in ((b, after[a] < 0), (a, before[b] < 0)):
        for place in range(len(passages)):
            rows = np.flatnonzero((own == place) & (is_true | (is_false & is_free)))
            if len(rows):
                yield table[rows], int(is_true[rows].argmax()) if is_true[rows].any() else None


def _table(clues: Clues, weights: Document) -> np.ndarray:
    return np.column_stack(np.broadcast_arrays(*(1.0 if name == "base" else clues[name] for name in vars(weights))))


def _yes_or_no(clues: Clues, weights: Document, is_so: bool) -> Choice:
    return _table(clues, weights), 0 if is_so else None


def _fitted(choices: Sequence[Choice], usual: AnyWeights) -> AnyWeights:
    """The weights under which the right options are likeliest. Each choice was made at every speed."""
    if not choices:
        return usual
    default, table = np.array([*vars(usual).values()]), np.vstack([rows for rows, _ in choices])
    owner = np.repeat(np.arange(len(choices)), [len(rows) for rows, _ in choices])
    chosen = sum((rows[right] for rows, right in choices if right is not None), np.zeros(len(default)))
    spread = SPREAD + SPREAD_SHARE * np.abs(default)

    def cost(shift: np.ndarray) -> tuple[float, np.ndarray]:
        weights = default + shift * spread
        odds = np.exp((table @ weights).clip(max=100))
        totals = 1 + np.bincount(owner, odds)
        surprise, slope = np.log(totals).sum() - chosen @ weights, (odds / totals[owner]) @ table - chosen
        return surprise / len(SPEEDS) + shift @ shift / 2, slope * spread / len(SPEEDS) + shift

    best = default + spread * minimize(cost, np.zeros(len(default)), jac=True, method="L-BFGS-B").x
    return usual.model_copy(update=dict(zip(vars(usual), best.round(2).tolist(), strict=True)))
