"""Dividing unbroken footage into the units that are played, logged and resumed whole.

The division does not depend on the number of workers, so neither does the result.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from haulwatch.replay.ordering import Run
from haulwatch.replay.survey import Survey

STRETCH_S = 240.0


@dataclass(frozen=True)
class Stretch:
    """`before` and `after` are the files on either side. Nothing is skimmed between the times `in_full`."""

    files: list[Survey]
    before: Survey | None
    after: Survey | None
    in_full: Sequence[tuple[float, float]] = ()

    @cached_property
    def offsets_s(self) -> list[float]:
        """When each file begins, from the start of the first."""
        return [0.0, *accumulate(each.seconds for each in self.files[:-1])]

    @property
    def seconds(self) -> float:
        return self.offsets_s[-1] + self.files[-1].seconds


def stretches_of(run: Run, is_logged: Callable[[Survey], bool]) -> Iterator[Stretch]:
    first = 0
    while first < len(run):
        end, left_s = first, STRETCH_S
        while end < len(run) and left_s > 0 and not is_logged(run[end]):
            end, left_s = end + 1, left_s - run[end].seconds
        if end > first:
            yield Stretch(run[first:end], run[first - 1] if first else None, run[end] if end < len(run) else None)
        first = max(end, first + 1)
