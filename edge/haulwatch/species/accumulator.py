"""A track's scores as running sums, so that memory does not grow with its length."""

from dataclasses import dataclass

import numpy as np

from haulwatch.formats.tuning import Method


@dataclass(frozen=True)
class Pick:
    index: int
    confidence: float


class Sums:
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

    def add_means(self, mean: np.ndarray, votes: np.ndarray, frames: int) -> None:
        """Of another tally, as if it had that many frames."""
        self.frames += frames
        self._sums += frames * mean
        self._votes += frames * votes[0]
        self._winning_sums += frames * votes[1]

    @property
    def votes(self) -> np.ndarray:
        """(2, classes): the share of the frames that each won, and that share times its mean score in those."""
        return np.array([self._votes, self._winning_sums]) / max(self.frames, 1)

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
        self.groups = Sums(groups)
        self.species = Sums(species)

    def add(self, group_scores: np.ndarray, species_scores: np.ndarray) -> None:
        """Scores are (frames, groups) and (frames, species)."""
        self.groups.add(group_scores)
        self.species.add(species_scores)

    @property
    def votes(self) -> np.ndarray:
        """Those of the groups, and then those of the species."""
        return np.hstack([self.groups.votes, self.species.votes])

    def add_means(self, groups: np.ndarray, species: np.ndarray, votes: np.ndarray | None, frames: int) -> None:
        """Of another track. With no `votes`, it counts only towards the means."""
        votes = np.zeros((2, len(groups) + len(species))) if votes is None else votes
        self.groups.add_means(groups, votes[:, : len(groups)], frames)
        self.species.add_means(species, votes[:, len(groups) :], frames)


def accumulate(group_scores: np.ndarray, species_scores: np.ndarray) -> Accumulator:
    accumulator = Accumulator(group_scores.shape[1], species_scores.shape[1])
    accumulator.add(group_scores, species_scores)
    return accumulator
