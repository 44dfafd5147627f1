"""Whether a camera's picture is like those that the classifier was trained on."""

import math
from collections.abc import Sequence
from statistics import fmean

from haulwatch.counting.fates import GOOD_LOOK
from haulwatch.counting.passages import Passage, Seen

# It is judged by the camera's last so many fish.
RECENT_FISH = 16
# Another boat always costs some coverage, so only this share of the validation's is expected.
EXPECTED_SHARE = 0.85
# The picture is unfamiliar once so few sure fish would come about less often than this.
BY_CHANCE = 0.002
# So it is if its fish's mean closeness is under LEAST_CLOSENESS. One fish may differ by FISH_TO_FISH by chance.
LEAST_CLOSENESS, FISH_TO_FISH = 0.72, 0.3
# Validation crops keep this share of their closeness when their colour is removed.
IN_GREY = 0.92
# So many fish in a row are a strange spell by themselves, where their mean closeness is under SPELL_CLOSENESS.
SPELL_FISH, SPELL_CLOSENESS = 4, 0.5
# A stranger passes for a fish, but is less close than this to any species. So many, so near a fish, are a spell too.
STRANGER_CLOSENESS, STRANGERS, NEAR_S = 0.45, 3, 6.0


def is_too_unsure(confidences: Sequence[float], threshold: float, coverage: float) -> bool:
    """`coverage` is the share of the validation's fish whose best species reached `threshold`."""
    count, sure, expected = len(confidences), sum(each >= threshold for each in confidences), EXPECTED_SHARE * coverage
    chances = (math.comb(count, n) * expected**n * (1 - expected) ** (count - n) for n in range(sure + 1))
    return sum(chances) < BY_CHANCE


def _as_in_colour(closeness: float, is_grey: bool) -> float:
    """It counts up to 1, since a strange fish may by chance be very like some species."""
    return min(closeness, 1) / (IN_GREY if is_grey else 1)


def is_too_strange(closeness: Sequence[float], is_grey: bool) -> bool:
    own = [_as_in_colour(each, is_grey) for each in closeness]
    return bool(own) and fmean(own) < LEAST_CLOSENESS - FISH_TO_FISH / math.sqrt(len(own))


def in_strange_spells(fish: Sequence[Passage]) -> set[Passage]:
    """`fish` are in order of time."""
    measured = [(each, _as_in_colour(each.closeness, each.is_grey)) for each in fish if each.closeness is not None]
    spells = (measured[first : first + SPELL_FISH] for first in range(len(measured) - SPELL_FISH + 1))
    return {each for spell in spells if fmean(own for _, own in spell) < SPELL_CLOSENESS for each, _ in spell}


def _is_a_stranger(seen: Seen) -> bool:
    own = seen.observation
    if own.closeness is None or own.frames < GOOD_LOOK or seen.no_fish >= 0.5:
        return False
    return _as_in_colour(own.closeness, bool(own.is_grey)) < STRANGER_CLOSENESS


def among_strangers(fish: Sequence[Passage], seen: Sequence[Seen]) -> set[Passage]:
    """In a strange picture foam and gear pass for fish of no species, and show it sooner than a few fish can.

    It takes twice as many to cost a fish its name if that is plainly of some species.
    """
    strangers, found = list(filter(_is_a_stranger, seen)), set()
    for each in fish if strangers else ():
        is_plain = _as_in_colour(each.closeness or 0, each.is_grey) >= LEAST_CLOSENESS
        near = sum(other.start_s - NEAR_S < each.end_s and other.end_s + NEAR_S > each.start_s for other in strangers)
        if near >= STRANGERS * (1 + is_plain):
            found.add(each)
    return found
