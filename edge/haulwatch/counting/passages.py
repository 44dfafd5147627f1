"""Observations laid on one clock, and strung together as one camera's view of one thing.

Places and sizes are in widths of the picture, so a change of resolution changes nothing.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from haulwatch.counting.deck import Deck, Slope
from haulwatch.counting.observations import Observation
from haulwatch.counting.paths import is_same_fish
from haulwatch.formats.config import Polygon
from haulwatch.formats.taxonomy import Taxonomy
from haulwatch.video.boxes import centres

# A fish twists, and is partly hidden, so its size is that of its larger boxes.
SIZE_SHARE = 0.75
# Its way in and its way out are taken over this many sightings.
END_SIGHTINGS = 4
PLAIN_STRENGTH = 0.9
GLIMPSE_SIGHTINGS = 2
# A track is picked up again within this, where one file follows another.
JOIN_S = 0.5


@dataclass(frozen=True, eq=False)
class Seen:
    """An observation, under its `id` in the log. `source` is its video or boot, and `model` its bundle's hash.

    `path` has rows as in `paths`, on the counting's clock. `to_deck` has a distance for each, or is None with no deck.
    `species` has the chance of each of the counting's species, given that it is a fish, or zeros if that is not known.
    """

    id: int
    observation: Observation
    source: int | str
    model: str
    taxonomy: Taxonomy
    path: np.ndarray
    to_deck: np.ndarray | None
    species: np.ndarray
    no_fish: float

    @classmethod
    def of(
        cls,
        id: int,
        observation: Observation,
        source: int | str,
        model: str,
        taxonomy: Taxonomy,
        rows: np.ndarray,
        picture_size: tuple[int, int],
        deck: Polygon | None,
        species_names: list[str],
    ) -> "Seen":
        """`rows` is its path in pixels. `taxonomy` is that of its scores, and `species_names` are the counting's."""
        width, height = picture_size
        path = rows / (1, 1, width, width, width, width, 1)
        to_deck = Deck(deck, (1, height / width)).distances(centres(path[:, 2:6])) if deck else None
        species, no_fish = np.zeros(len(species_names)), 0.5
        if observation.group_scores is not None and observation.species_scores is not None:
            no_fish = 0 if taxonomy.no_fish is None else float(observation.group_scores[taxonomy.no_fish])
            scores = dict(zip(taxonomy.species_names, observation.species_scores.tolist(), strict=True))
            species = np.array([scores.get(name, 0) for name in species_names]) / max(1 - no_fish, 1e-6)
        return cls(id, observation, source, model, taxonomy, path, to_deck, species, no_fish)

    @property
    def start_s(self) -> float:
        return self.path[0, 1]

    @property
    def end_s(self) -> float:
        return self.path[-1, 1]

    def is_at_the_border(self, sighting: int) -> bool:
        """Or within a quarter of its own length of it, since what is half out of the picture is seldom found."""
        (width, height), (left, top, right, bottom) = self.observation.size, self.path[sighting, 2:6]
        return bool(min(left, top, 1 - right, height / width - bottom) < max(right - left, bottom - top) / 4)


@dataclass(frozen=True, eq=False)
class Passage:
    """`seen` is in order of time. `fish` are the ids under which any of it is logged, and `is_new` says that some of it
    has not been weighed before. `confidence` is that of its least sure link, or of its being apart from the others.
    It `is_unfamiliar` if it has been logged as that.
    """

    seen: tuple[Seen, ...]
    fish: frozenset[int] = frozenset()
    is_new: bool = True
    confidence: float = 1.0
    is_unfamiliar: bool = False

    def joined(self, other: "Passage", confidence: float) -> "Passage":
        seen = tuple(sorted(self.seen + other.seen, key=lambda each: each.start_s))
        least = min(self.confidence, other.confidence, confidence)
        return Passage(seen, self.fish | other.fish, self.is_new or other.is_new, least)

    def parted_by(self, late: Seen) -> tuple[tuple[Seen, ...], ...]:
        """On either side of a link that was made without `late`, which is from other footage. Else empty.

        That is a link across a break in the footage, or to the stub of a track that `late` carries on.
        Or it is from the stub with which the footage began, and `late` ends there.
        """
        for place, after in enumerate(self.seen[1:], 1):
            before = max(self.seen[:place], key=lambda each: each.end_s)
            is_a_break = before.source != after.source or before.observation.is_cut_short or after.observation.is_cut_in
            is_within = max(late.start_s, before.end_s) < min(late.end_s, after.start_s)
            goes_on = after is self.last and late.start_s - JOIN_S < after.end_s < late.end_s - JOIN_S
            is_a_stub = goes_on and (after.observation.is_cut_short or is_same_fish(after.path, late.path))
            leads_in = place == 1 and before.observation.is_cut_in and abs(late.end_s - before.start_s) < JOIN_S
            is_other_footage = late.source not in (before.source, after.source)
            if is_other_footage and (is_a_stub or leads_in or (is_a_break and is_within)):
                return self.seen[:place], self.seen[place:]
        return ()

    @property
    def camera(self) -> str:
        return self.seen[0].observation.camera

    @cached_property
    def last(self) -> Seen:
        return max(self.seen, key=lambda each: each.end_s)

    @cached_property
    def start_s(self) -> float:
        return float(self.seen[0].start_s)

    @cached_property
    def end_s(self) -> float:
        return float(self.last.end_s)

    @cached_property
    def _order(self) -> np.ndarray:
        return np.concatenate([each.path[:, 1] for each in self.seen]).argsort(kind="stable")

    @cached_property
    def path(self) -> np.ndarray:
        return np.vstack([each.path for each in self.seen])[self._order]

    @cached_property
    def points(self) -> np.ndarray:
        return centres(self.path[:, 2:6])

    @cached_property
    def to_deck(self) -> np.ndarray | None:
        parts = [each.to_deck for each in self.seen if each.to_deck is not None]
        return np.concatenate(parts)[self._order] if parts else None

    @cached_property
    def landed_s(self) -> float:
        """When it first crossed the deck's edge, or else was last seen."""
        on_deck = np.empty(0) if self.to_deck is None else self.path[self.to_deck <= 0, 1]
        return float(on_deck[0]) if len(on_deck) else self.end_s

    @cached_property
    def size(self) -> float:
        """The diagonal of its box."""
        diagonals = np.sort(np.hypot(*(self.path[:, 4:6] - self.path[:, 2:4]).T))
        return max(float(diagonals[int(SIZE_SHARE * len(diagonals))]), 1e-6)

    @cached_property
    def frames(self) -> int:
        return sum(each.observation.frames for each in self.seen)

    def _mean(self, values: list[float]) -> float:
        return sum(value * each.observation.frames for value, each in zip(values, self.seen, strict=True)) / self.frames

    @cached_property
    def strength(self) -> float:
        return self._mean([each.observation.strength or 1 for each in self.seen])

    @cached_property
    def no_fish(self) -> float:
        return self._mean([each.no_fish for each in self.seen])

    @cached_property
    def closeness(self) -> float | None:
        """That of its longest observation."""
        return max((each.observation for each in self.seen), key=lambda each: each.frames).closeness

    @cached_property
    def species(self) -> np.ndarray:
        summed = np.sum([each.species * (1 - each.no_fish) * each.observation.frames for each in self.seen], axis=0)
        return summed / max(summed.sum(), 1e-9)

    @cached_property
    def appearance(self) -> np.ndarray:
        return self._direction([each.observation.appearance for each in self.seen])

    @cached_property
    def markings(self) -> np.ndarray:
        return self._direction([each.observation.markings for each in self.seen])

    def _direction(self, vectors: list[np.ndarray | None]) -> np.ndarray:
        """A unit vector, by the model that saw it last. Empty where that gives none."""
        parts = [
            vector * each.observation.frames
            for vector, each in zip(vectors, self.seen, strict=True)
            if each.model == self.last.model and vector is not None and len(vector)
        ]
        summed = np.sum(parts, axis=0) if parts else np.empty(0)
        return summed / max(float(np.linalg.norm(summed)), 1e-9)

    @cached_property
    def is_a_glimpse(self) -> bool:
        return not (self.fish or self.is_given) and all(
            each.observation.frames <= GLIMPSE_SIGHTINGS for each in self.seen
        )

    @property
    def is_plain(self) -> bool:
        """Plain enough to learn the lie of the rail from."""
        return self.strength >= PLAIN_STRENGTH and self.no_fish < 0.5 and not self.is_a_glimpse

    @property
    def is_cut_in(self) -> bool:
        return bool(self.seen[0].observation.is_cut_in)

    @property
    def is_cut_short(self) -> bool:
        return bool(self.last.observation.is_cut_short)

    @cached_property
    def enters_the_picture(self) -> bool:
        return self.seen[0].is_at_the_border(0)

    @cached_property
    def leaves_the_picture(self) -> bool:
        return self.last.is_at_the_border(-1)

    @property
    def is_grey(self) -> bool:
        return all(each.observation.is_grey for each in self.seen)

    @property
    def is_given(self) -> bool:
        return self.seen[0].observation.given_track is not None

    def heights(self, slope: Slope) -> np.ndarray:
        return slope.heights(self.points, self.to_deck)


def slope_of(passages: list[Passage]) -> Slope:
    """From one camera's passages, of which there must be one at least."""
    plain = [each for each in passages if each.is_plain] or passages
    least = sorted(each.size for each in plain)[len(plain) // 2] / 2
    if passages[0].to_deck is not None:
        return Slope.to_a_deck([each.to_deck.max() for each in plain if each.to_deck is not None], least)
    firsts, lasts = (np.array([each.points[end] for each in plain]) for end in (0, -1))
    return Slope.along(firsts, lasts, least)


def species_agreement(first: np.ndarray, second: np.ndarray, everyone: np.ndarray) -> np.ndarray:
    """The log of how much likelier two rows of species scores are if they are of one fish than of any two.

    Where the catch is all one species, agreeing says nothing. Each array is (N, species), and 0 where not known.
    """
    mix = (everyone.sum(0) + 1 / max(everyone.shape[1], 1)) / (everyone.sum() + 1)
    ratios = (first * second / mix).sum(-1)
    # The classifier is sometimes sure and wrong.
    return np.where(first.any(-1) & second.any(-1), np.log(0.9 * ratios + 0.1), 0)
