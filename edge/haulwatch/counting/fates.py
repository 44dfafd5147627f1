"""Whether a passage is a fish, and what became of it."""

import math
from collections.abc import Mapping

import numpy as np

from haulwatch.counting.clues import Clues, chance
from haulwatch.counting.deck import Slope
from haulwatch.counting.passages import END_SIGHTINGS, Passage
from haulwatch.counting.paths import share_within
from haulwatch.formats.terms import Outcome
from haulwatch.formats.tuning import TrackingRules
from haulwatch.formats.weights import ClueWeights
from haulwatch.species.decision import MAX_NO_FISH_SCORE
from haulwatch.tracking.track import Track

# Away from a rail, a track's mean score must reach this share of the detection threshold.
MIN_STRENGTH = 0.92
# More sightings than this are no more proof of a fish, since a glove can be in view all day.
ENOUGH_SIGHTINGS = 24
# With this many sightings, the classifier has seen enough of an observation to be believed.
GOOD_LOOK = 12
# With no deck, or where the footage ends, there is no telling a climb from a drift. This much is then credited.
UNKNOWN_CLIMB = 0.5
# In heights, over its last few sightings. A fish that swings comes down by the first, and one that falls by the second.
FALLS = 0.05, 0.25
HIGH_UP, UNSEEN_END = 0.5, 0.7
# Where cameras differ on whether it came aboard, the one that followed it longest is believed, at most this far.
DISPUTED = 0.7


def fish_clues(passage: Passage, slope: Slope, others: list[Passage]) -> Clues:
    """`others` are the same camera's passages."""
    heights, has_deck = passage.heights(slope).clip(0, 1), passage.to_deck is not None
    rivals = (each for each in others if each.start_s < passage.end_s and each.end_s > passage.start_s)
    longer = (each for each in rivals if each.frames > passage.frames and each.is_plain)
    climb = (heights - np.minimum.accumulate(heights)).max()
    if passage.is_cut_short or not has_deck:
        climb = max(climb, UNKNOWN_CLIMB)
    # What was plainly a fish on the hook is still one when it drifts half under water.
    no_fish = min([passage.no_fish, *(each.no_fish for each in passage.seen if each.observation.frames >= GOOD_LOOK)])
    return {
        # A fish that is half hidden often looks like none, so a little doubt costs little.
        "no_fish": no_fish**2,
        "strength": min(passage.strength - 1, 0.4),
        "sightings": math.log(min(passage.frames, ENOUGH_SIGHTINGS)),
        "climb": climb * (1 - no_fish),
        "first_height": 0 if passage.is_cut_in else heights[0],
        "shadow": max((share_within(passage.path, each.path) for each in longer), default=0),
    }


def may_be_a_fish(passage: Passage, rules: TrackingRules) -> bool:
    """False for a flicker, and for what was first seen on deck: that was counted when it came aboard."""
    is_tentative = max(each.observation.frames for each in passage.seen) < rules.min_sightings and not passage.fish
    is_brief = passage.end_s - passage.start_s < rules.min_seen_s or is_tentative
    return not is_brief and (passage.to_deck is None or passage.to_deck[0] > 0)


def is_a_plain_track(track: Track, rules: TrackingRules, threshold: float) -> bool:
    """What would be counted with no links and no classifier, for trying out trackers."""
    is_brief = track.sightings < rules.min_sightings or track.last.time_s - track.path[0].time_s < rules.min_seen_s
    return not is_brief and track.mean_score >= MIN_STRENGTH * threshold


def chance_of_a_fish(
    passage: Passage, slope: Slope, others: list[Passage], rules: TrackingRules, weights: ClueWeights, knows_fish: bool
) -> float:
    """A detector that `knows_fish` can tell one from a gull."""
    if passage.is_given:
        return 1.0
    if not may_be_a_fish(passage, rules):
        return 0.0
    if knows_fish and rules.is_at_a_rail:
        return chance(fish_clues(passage, slope, others), weights.fish)
    is_plain = passage.strength >= MIN_STRENGTH and passage.no_fish <= MAX_NO_FISH_SCORE
    return float(is_plain and (knows_fish or _rose_from_the_sea(passage)))


def _rose_from_the_sea(passage: Passage) -> bool:
    """Whether it came up from well off the deck, and at least a third of the way to it."""
    if passage.to_deck is None:
        return True
    farthest = np.maximum.accumulate(passage.to_deck)
    rises = farthest - passage.to_deck
    return bool(((rises > np.maximum(0.7 * passage.size, farthest / 3)) & (farthest > 1.4 * passage.size)).any())


def outcome_clues(passage: Passage, slope: Slope) -> Clues:
    heights = passage.heights(slope)
    # One stray box must not put a fish aboard.
    peak, level = np.sort(heights)[-2:][0], heights.clip(0, 1)
    return {
        "last_height": level[-1],
        "heading": np.clip(10 * (level[-1] - level[-END_SIGHTINGS:][0]), -1, 1),
        "falling": np.interp(level[-END_SIGHTINGS:].max() - level[-1], FALLS, (0, 1)),
        "past_the_edge": np.clip(peak - 1, -0.5, 0.5),
    }


def outcome_of(passage: Passage, slope: Slope, weights: ClueWeights) -> tuple[Outcome, float | None]:
    """With its confidence."""
    if passage.to_deck is None:
        return Outcome.UNKNOWN, None
    clues = outcome_clues(passage, slope)
    has_fallen = clues["heading"] < 0 and clues["last_height"] < passage.heights(slope).max() / 2
    if passage.is_cut_short and clues["last_height"] < 1 and not has_fallen:
        return Outcome.UNKNOWN, None
    aboard, landed = chance(clues, weights.aboard), chance(clues, weights.landed)
    if aboard >= 0.5:
        return Outcome.ABOARD, aboard
    # What was lost high up may have been lifted in unseen.
    confidence = min((1 - aboard) * max(landed, 1 - landed), 1 if clues["last_height"] < HIGH_UP else UNSEEN_END)
    return Outcome.DISCARDED if landed > 0.5 else Outcome.DROPPED, confidence


def pooled_outcome(
    passages: list[Passage], slopes: Mapping[str, Slope], weights: ClueWeights
) -> tuple[Outcome, float | None]:
    """Of one fish on several cameras. One that did not see it gaffed, or thrown back, has no reason to doubt itself."""
    said = {each: outcome_of(each, slopes[each.camera], weights) for each in passages}
    known = {each: (outcome, confidence) for each, (outcome, confidence) in said.items() if confidence}
    if len({outcome == Outcome.DROPPED for outcome, _ in known.values()}) > 1:
        outcome, confidence = known[max(known, key=lambda each: each.end_s - each.start_s)]
        return outcome, min(confidence, DISPUTED)
    return max(said.values(), key=lambda each: (each[1] or 0) * (1.5 if each[0] == Outcome.DISCARDED else 1))
