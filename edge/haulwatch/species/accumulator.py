"""A track's scores as running sums, so that memory does not grow with its length."""

from dataclasses import dataclass

import numpy as np

from haulwatch.formats.tuning import Method


@dataclass(frozen=True)
class Pick:
    index: int
    confidence: float


class Tally:
    """The sums for one level of the taxonomy."""

    def __init__(self, classes: int) -> None:
        self.frames = 0
        self._sums = np.zeros(classes)
        self._votes = np.zeros(classes)
        self._winning_sums = np.zeros(classes)

    def add(self, scores: np.ndarray) -> None:
        """`scores` is (frames, classes)."""
        winners = scores.argmax(1)
        self.frames += len(scores)
        self._sums += scores.sum(0, dtype=float)
        self._votes += np.bincount(winners, minlength=len(self._sums))
        self._winning_sums += np.bincount(winners, scores.max(1), len(self._sums))

    @property
    def mean(self) -> np.ndarray:
        return self._sums / max(self.frames, 1)

    def best(self, method: Method, among: np.ndarray | None = None) -> Pick:
        """The best class, of those where the mask `among` is true.

        A vote's confidence is the mean score over the frames that it won. A tied vote goes to the higher mean.
        """
        rank = self.mean if method == "mean" else self._votes + self.mean / 2
        index = int(rank.argmax() if among is None else np.where(among, rank, -1).argmax())
        if method == "vote" and self._votes[index]:
            return Pick(index, float(self._winning_sums[index] / self._votes[index]))
        return Pick(index, float(self.mean[index]))


class Accumulator:
    """All that the classifier has said of one track."""

    def __init__(self, groups: int, species: int) -> None:
        self.groups = Tally(groups)
        self.species = Tally(species)

    def add(self, group_scores: np.ndarray, species_scores: np.ndarray) -> None:
        """Scores are (frames, groups) and (frames, species)."""
        self.groups.add(group_scores)
        self.species.add(species_scores)


def accumulate(group_scores: np.ndarray, species_scores: np.ndarray) -> Accumulator:
    accumulator = Accumulator(group_scores.shape[1], species_scores.shape[1])
    accumulator.add(group_scores, species_scores)
    return accumulator
