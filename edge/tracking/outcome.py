"""Where a fish is on its way from the sea to the deck, and how that way ended."""

from typing import Literal

from edge.tracking.track import Track

Outcome = Literal["aboard", "dropped", "unknown"]
Stage = Literal["surfacing", "hanging", "landed", "fallen", "no deck"]

# In body sizes: how far a fish rises to be out of the sea, how near it comes back to have fallen, and how
# far past the deck's edge it is landed.
OUT_OF_THE_SEA, BACK_IN_THE_SEA, ON_DECK = 1.0, 0.5, 0.3


def stage_of(track: Track) -> Stage:
    """Only the distance to the deck is used, so the camera may look from any side."""
    to_deck = track.last.to_deck
    if to_deck is None:
        return "no deck"
    if to_deck < -ON_DECK * track.size:
        return "landed"
    if track.rise <= OUT_OF_THE_SEA * track.size:
        return "surfacing"
    return "hanging" if to_deck < track.risen_from - BACK_IN_THE_SEA * track.size else "fallen"


def outcome_of(track: Track, cut_short: bool) -> Outcome:
    """`cut_short` says that the footage ended while the fish may still have been there."""
    to_deck = track.last.to_deck
    if to_deck is None or (cut_short and to_deck > 0 and stage_of(track) != "fallen"):
        return "unknown"
    # A fish that vanishes nearer the deck than the sea was lifted in behind the crew: a fall is in plain view.
    return "aboard" if to_deck <= max(track.risen_from, 0) / 2 else "dropped"
