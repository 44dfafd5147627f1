"""Crops on their way through the classifier, batched across frames, tracks and cameras."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field

import numpy as np

from edge.inference.runner import Outputs, Runner
from edge.tracking.rail import Candidate

MAX_BATCHES_IN_FLIGHT = 3


@dataclass
class _Batch:
    crops: list[np.ndarray] = field(default_factory=list)
    owners: list[Candidate] = field(default_factory=list)
    ended: list[Candidate] = field(default_factory=list)
    retried: bool = False


class CropQueue:
    """An ended track queues behind its own crops, so it comes out with all its scores."""

    def __init__(self, classifier: Runner) -> None:
        self._classifier = classifier
        self._filling = _Batch()
        self._in_flight: deque[tuple[_Batch, Future[Outputs] | None]] = deque()

    def add(self, owner: Candidate, crop: np.ndarray) -> None:
        self._filling.crops.append(crop)
        self._filling.owners.append(owner)
        if len(self._filling.crops) == self._classifier.graph.max_batch:
            self._send()

    def end(self, candidates: list[Candidate]) -> None:
        if candidates:
            self._filling.ended += candidates
            self._send()

    @property
    def ended(self) -> list[Candidate]:
        return [candidate for batch, _ in self._in_flight for candidate in batch.ended]

    def switch(self, classifier: Runner) -> None:
        """Start the batches in flight again on another runner, but not twice: one may be what breaks the runners."""
        self._classifier = classifier
        for batch, _ in self._in_flight:
            batch.crops, batch.retried = [] if batch.retried else batch.crops, True
        self._in_flight = deque((batch, self._submit(batch)) for batch, _ in self._in_flight)

    def collect(self, wait: bool) -> Iterator[Candidate]:
        """Add the finished batches' scores to their tracks, and yield the ended tracks that are complete."""
        while self._in_flight:
            batch, running = self._in_flight[0]
            if running and not (wait or running.done() or len(self._in_flight) > MAX_BATCHES_IN_FLIGHT):
                return
            if running:
                group_scores, species_scores = running.result()
                for owner in set(batch.owners):
                    rows = [row for row, each in enumerate(batch.owners) if each is owner]
                    owner.scores.add(group_scores[rows], species_scores[rows])
            self._in_flight.popleft()
            yield from batch.ended

    def _send(self) -> None:
        batch, self._filling = self._filling, _Batch()
        self._in_flight.append((batch, self._submit(batch)))

    def _submit(self, batch: _Batch) -> Future[Outputs] | None:
        return self._classifier.submit(np.stack(batch.crops)) if batch.crops else None
