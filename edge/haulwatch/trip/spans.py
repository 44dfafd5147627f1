"""Sets of moments, as spans of seconds."""

from bisect import bisect
from collections.abc import Iterable, Iterator

import numpy as np


class Spans:
    """Those that touch, or lie within `bridge_s` of each other, become one."""

    def __init__(self, spans: Iterable[tuple[float, float]] = (), bridge_s: float = 0) -> None:
        self._spans: list[tuple[float, float]] = []
        for start_s, end_s in sorted(span for span in spans if span[1] > span[0]):
            if self._spans and start_s <= self._spans[-1][1] + bridge_s:
                self._spans[-1] = self._spans[-1][0], max(end_s, self._spans[-1][1])
            else:
                self._spans.append((start_s, end_s))

    def __iter__(self) -> Iterator[tuple[float, float]]:
        return iter(self._spans)

    def __sub__(self, other: "Spans") -> "Spans":
        left, place = [], 0
        for start_s, end_s in self._spans:
            while place < len(other._spans) and other._spans[place][0] < end_s:
                left.append((start_s, other._spans[place][0]))
                start_s = max(start_s, other._spans[place][1])
                if start_s > end_s:
                    break
                place += 1
            left.append((start_s, end_s))
        return Spans(left)

    def __and__(self, other: "Spans") -> "Spans":
        return self - (self - other)

    @property
    def seconds(self) -> float:
        return sum(end_s - start_s for start_s, end_s in self._spans)

    def touches(self, start_s: float, end_s: float) -> bool:
        place = bisect(self._spans, start_s, key=lambda span: span[1])
        return place < len(self._spans) and self._spans[place][0] < end_s

    def holds(self, times_s: np.ndarray, slack_s: float) -> np.ndarray:
        """Whether each lies in a span, or that near to one."""
        wider = Spans((start_s - slack_s, end_s + slack_s) for start_s, end_s in self._spans)
        return np.searchsorted(np.ravel(wider._spans), times_s) % 2 == 1
