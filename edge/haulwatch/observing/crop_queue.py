"""Tracks on their way through the classifier."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass

import numpy as np

from haulwatch.formats.tuning import CropStyle
from haulwatch.inference.runner import Outputs, Runner
from haulwatch.observing.candidate import MAX_VIEWS, Candidate, View
from haulwatch.species.crops import as_crop

FIRST_VIEWS = 5
MAX_WAITING = 6


@dataclass
class _Job:
    owner: Candidate
    ended: bool
    views: list[View]
    running: Future[Outputs] | None = None
    retried: bool = False


class CropQueue:
    """A few views of an ended track are classified, and then as many again until `is_settled` says enough.

    With no such test, every view is. Tracks come out in the order in which they ended.
    """

    def __init__(self, classifier: Runner, style: CropStyle, is_settled: Callable[[Candidate], bool] | None) -> None:
        self._classifier = classifier
        self._style = style
        self._is_settled = is_settled
        self._jobs: deque[_Job] = deque()

    def add(self, candidates: list[Candidate], ended: bool) -> None:
        for candidate in candidates:
            count = FIRST_VIEWS if ended and self._is_settled else MAX_VIEWS + 1
            self._jobs.append(_Job(candidate, ended, candidate.take_views(count)))
            self._submit(self._jobs[-1])

    @property
    def ended(self) -> list[Candidate]:
        return [job.owner for job in self._jobs if job.ended]

    def switch(self, classifier: Runner) -> None:
        """Start the work in hand again on another runner, but not twice: it may be what breaks the runners."""
        self._classifier = classifier
        for job in self._jobs:
            job.views, job.retried = [] if job.retried else job.views, True
            self._submit(job)

    def collect(self, wait: bool) -> Iterator[Candidate]:
        """Yield the ended tracks that have all the scores that they need."""
        while self._jobs:
            job = self._jobs[0]
            if job.running:
                if not (wait or job.running.done() or len(self._jobs) > MAX_WAITING):
                    return
                job.owner.add_scores(job.views, job.running.result())
                if job.ended and job.owner.views and self._is_settled and not self._is_settled(job.owner):
                    job.views = job.owner.take_views(len(job.owner.scored))
                    self._submit(job)
                    continue
            if self._jobs.popleft().ended:
                yield job.owner

    def _submit(self, job: _Job) -> None:
        crops = [as_crop(window.rgb(), self._style) for _, window in job.views]
        job.running = self._classifier.submit(np.stack(crops)) if crops else None
