"""Which tracks are fish, and what became of each."""

from haulwatch.detection.detector import Traits
from haulwatch.formats.terms import Outcome
from haulwatch.formats.tuning import TrackingRules
from haulwatch.tracking.passage import OUT_OF_THE_SEA, Passage
from haulwatch.tracking.track import Track

# A track's mean score must reach this share of the detection threshold.
MIN_MEAN_SCORE = 0.92
# What never rises is mostly foam, or a glimpse of a fish that a later track has. It counts only if it is this plain.
PLAIN_SEEN_S, PLAIN_MEAN_SCORE = 1.5, 1.15


def may_be_a_fish(track: Track, rules: TrackingRules, detector: Traits, cut_short: bool = False) -> bool:
    """False for a flicker, and for a fish that was never off the deck: it was counted when it came aboard.

    `cut_short` says that the footage ended while it may still have been there.
    """
    has_deck = track.last.to_deck is not None
    at_the_surface = track.passage.stage == "surfacing" and has_deck and not cut_short
    is_plain = track.seen_s >= PLAIN_SEEN_S and track.mean_score >= PLAIN_MEAN_SCORE * detector.threshold
    return (
        track.sightings >= rules.min_sightings
        and (is_plain or not at_the_surface)
        and track.seen_s >= rules.min_seen_s
        and track.mean_score >= MIN_MEAN_SCORE * detector.threshold
        and any(each.to_deck is None or each.to_deck > 0 for each in track.path)
        # Where the detector cannot tell a fish from a gull, only what rises towards the deck is counted.
        and (detector.knows_fish or not has_deck or _rose_from_the_sea(track.passage, track.size))
    )


def _rose_from_the_sea(passage: Passage, size: float) -> bool:
    """Whether it came up from well off the deck, and at least a third of the way to it."""
    return passage.rise > max(OUT_OF_THE_SEA * size, -passage.risen_from / 3) and -passage.risen_from > 2 * size


def outcome_of(passage: Passage, cut_short: bool) -> Outcome:
    if passage.to_deck is None or (cut_short and passage.to_deck > 0 and passage.stage != "fallen"):
        return Outcome.UNKNOWN
    # A fish that vanishes nearer the deck than the sea was lifted in behind the crew: a fall is in plain view.
    return Outcome.ABOARD if passage.to_deck <= max(-passage.risen_from, 0) / 2 else Outcome.DROPPED
