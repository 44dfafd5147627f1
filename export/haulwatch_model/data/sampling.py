"""Drawing varied crops from the training examples."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np

from haulwatch.formats.taxonomy import Label
from haulwatch_model.data.augment import vary_crop
from haulwatch_model.data.bad_days import in_any_light, through_any_lens
from haulwatch_model.data.crop_sets import Example

# However many crops come from elsewhere, the footage's own get this share of the draws.
LEAST_FOOTAGE_SHARE = 0.3
PASTED_SHARE = 0.85


def _balanced(examples: Sequence[Example]) -> np.ndarray:
    """A long track counts for little more than a short one, and a common species yields to the rare."""
    lengths = Counter(example.track for example in examples)
    weights = np.array([lengths[example.track] ** -0.5 for example in examples])
    totals: dict[Label, float] = defaultdict(float)
    for example, weight in zip(examples, weights, strict=True):
        totals[example.label] += weight
    weights /= np.sqrt([totals[example.label] for example in examples])
    return weights / weights.sum()


class CropSampler:
    """An example with a cut-out is mostly shown pasted on one of the footage's `backgrounds`.

    `at_a_rail`, a fish may be seen any way up, blurred, and at night or in infrared.
    """

    def __init__(
        self, examples: Sequence[Example], backgrounds: Sequence[np.ndarray] = (), at_a_rail: bool = False
    ) -> None:
        own = [example for example in examples if not example.held_back and example.cut_out is None]
        lent = [example for example in examples if not example.held_back and example.cut_out]
        self.examples = own + lent
        self.tracks = len({example.track for example in self.examples})
        own_share = max(len({example.track for example in own}) / self.tracks, LEAST_FOOTAGE_SHARE)
        self._summed_shares = np.hstack([own_share * _balanced(own), (1 - own_share) * _balanced(lent)]).cumsum()
        self._backgrounds, self._at_a_rail = backgrounds, at_a_rail

    @cached_property
    def label_shares(self) -> dict[Label, float]:
        """Of the draws."""
        shares: dict[Label, float] = defaultdict(float)
        for example, share in zip(self.examples, np.diff(self._summed_shares, prepend=0).tolist(), strict=True):
            shares[example.label] += share
        return shares

    def draw(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, list[Label]]:
        drawn = [
            self.examples[n] for n in self._summed_shares.searchsorted(rng.uniform(0, self._summed_shares[-1], count))
        ]
        crops = [self._varied(example, rng) for example in drawn]
        if self._at_a_rail:
            lights = (in_any_light(np.eye(3, 4), rng, strength=0.7) for _ in crops)
            crops = [through_any_lens(cv2.transform(crop, next(lights)), rng) for crop in crops]
            crops = [np.rot90(crop, int(rng.integers(4))) for crop in crops]
        return np.stack(crops), [example.label for example in drawn]

    def _varied(self, example: Example, rng: np.random.Generator) -> np.ndarray:
        if example.cut_out and rng.random() < PASTED_SHARE:
            background = self._backgrounds[int(rng.integers(len(self._backgrounds)))]
            return example.cut_out.pasted(background, len(example.crop), rng)
        return vary_crop(example.crop, rng)
