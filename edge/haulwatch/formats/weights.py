"""What each clue is worth to the counting, in log odds. Training fits them.

docs/counting.md says what each clue is. The defaults are for a bundle that has none: round numbers, near those that
suit such a model on boats that it has never seen.
"""

from haulwatch.formats.documents import Document


class LinkWeights(Document):
    """That one passage is the next sight of another's fish."""

    base: float = 5.0
    from_the_sea: float = -3.5
    drifts: float = 2.5
    fell_off: float = -4.0
    distance: float = -4.5
    hidden: float = -1.5
    overlap: float = -3.0
    overtaken: float = -1.5
    thrown_back: float = 0.5
    aboard_for: float = -1.5
    had_landed: float = -3.0
    stray: float = -4.0
    size: float = -5.0
    species: float = 1.0
    appearance: float = 4.0
    markings: float = 8.0
    faint: float = -6.0
    no_fish: float = -4.5


class FishWeights(Document):
    """That a passage is a fish which has not been counted yet."""

    base: float = -1.5
    no_fish: float = -8.5
    strength: float = 5.5
    sightings: float = 0.6
    climb: float = 5.0
    first_height: float = -2.5
    shadow: float = -3.0


class AboardWeights(Document):
    """That a fish ended aboard."""

    base: float = -5.5
    last_height: float = 10.0
    heading: float = 2.0
    falling: float = -5.0


class LandedWeights(Document):
    """That a fish which ended in the sea had been aboard."""

    base: float = -1.5
    past_the_edge: float = 11.0


class ClueWeights(Document):
    link: LinkWeights = LinkWeights()
    fish: FishWeights = FishWeights()
    aboard: AboardWeights = AboardWeights()
    landed: LandedWeights = LandedWeights()
