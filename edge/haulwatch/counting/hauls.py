"""Which haul a moment belongs to. A haul ends at a long pause in the catch, or at a break in the trip's clock."""

from bisect import bisect
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple


class TripTime(NamedTuple):
    """On the trip's clock. Between two of different eras, the order is known and the time that passed is not."""

    seconds: float
    era: int


@dataclass
class _Span:
    first: TripTime
    last: TripTime
    is_set: bool = False

    def seconds_from(self, time: TripTime) -> float:
        if time.era != self.first.era and not self.is_set:
            return float("inf")
        return max(self.first.seconds - time.seconds, time.seconds - self.last.seconds, 0)


class Hauls:
    """Fish may be added in any order. The `bounds` that a reviewer has set do not overlap, and never grow."""

    def __init__(self, bounds: Iterable[tuple[TripTime, TripTime]] = ()) -> None:
        self._spans = [_Span(first, last, is_set=True) for first, last in sorted(bounds)]

    def add(self, time: TripTime, pause_s: float) -> bool:
        """Returns whether that gave any earlier fish's haul another number."""
        if any(self._spans[each].is_set for each in self._near(time, 0)):
            return False
        near = [each for each in self._near(time, pause_s) if not self._spans[each].is_set]
        first, end = (near[0], near[-1] + 1) if near else (self._place(time),) * 2
        ends = [time, *(each for span in self._spans[first:end] for each in (span.first, span.last))]
        renumbered = len(near) > 1 or (not near and first < len(self._spans))
        self._spans[first:end] = [_Span(min(ends), max(ends))]
        return renumbered

    def number_at(self, time: TripTime, pause_s: float) -> int | None:
        """The nearest haul within that pause, counted from 1."""
        near = self._near(time, pause_s)
        return 1 + min(near, key=lambda place: self._spans[place].seconds_from(time)) if near else None

    def _place(self, time: TripTime) -> int:
        return bisect(self._spans, time, key=lambda span: span.first)

    def _near(self, time: TripTime, pause_s: float) -> list[int]:
        place = self._place(time)
        around = range(max(place - 1, 0), min(place + 1, len(self._spans)))
        return [each for each in around if self._spans[each].seconds_from(time) <= pause_s]
