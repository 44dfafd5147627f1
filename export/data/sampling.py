"""Drawing varied crops from the training examples."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from edge.taxonomy import Label
from export.data.augment import vary_crop
from export.data.crop_sets import Example


class CropSampler:
    """A long track counts for little more than a short one, and a common species yields to the rare."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self.examples = [example for example in examples if not example.held_back]
        lengths = Counter(example.track for example in self.examples)
        self.tracks = len(lengths)
        weights = np.array([lengths[example.track] ** -0.5 for example in self.examples])
        totals: dict[Label, float] = defaultdict(float)
        for example, weight in zip(self.examples, weights, strict=True):
            totals[example.label] += weight
        weights /= np.sqrt([totals[example.label] for example in self.examples])
        self.shares = weights / weights.sum()

    def draw(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, list[Label]]:
        drawn = [self.examples[n] for n in rng.choice(len(self.examples), count, p=self.shares)]
        return np.stack([vary_crop(example.crop, rng) for example in drawn]), [example.label for example in drawn]
