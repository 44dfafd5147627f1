"""Choosing the frames that the detector sees.

It glances at a few frames a second, and the frames between are held until the next glance has been answered.
Only if a recent glance found something are they looked at too. So an empty sea costs little, and a fish is still
followed from its first appearance. The choice rests on the glances alone, so batching cannot change it.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from haulwatch.detection.background import RunningBackground, view_of
from haulwatch.detection.detector import Detections, Detector
from haulwatch.system.process import Stopwatch
from haulwatch.video.frames import Batch, Break, Frame
from haulwatch.video.timing import GLANCE_INTERVAL_S, Pace

# For two more glances, which sees a fish out of the picture, or behind the crew and out again.
ALERT_S = 2.5 * GLANCE_INTERVAL_S


@dataclass(eq=False)
class Look:
    """`found` is None for a frame that the detector did not see. One that it may see has a `background`."""

    event: Frame | Break
    found: Detections | None = None
    background: np.ndarray | None = None


@dataclass
class _Watch:
    background: RunningBackground
    pace: Pace
    held: list[Look] = field(default_factory=list)
    alert_until_s: float = -math.inf


# One camera's frames, up to a glance or a break.
_Span = tuple[_Watch, list[Look]]
_Views = list[tuple[Look, Frame, np.ndarray]]


class Lookout:
    """It looks every `interval_s` around a glance that found something `of_interest`.

    `median` is the kind of background that the detector wants.
    """

    def __init__(
        self,
        detector: Detector,
        median: bool,
        interval_s: float,
        of_interest: Callable[[Frame, Detections], bool],
        stopwatch: Stopwatch,
    ) -> None:
        self.detector = detector
        self._of_interest = of_interest
        self._stopwatch = stopwatch
        self._watches: dict[str, _Watch] = defaultdict(
            lambda: _Watch(RunningBackground(detector.size, median), Pace(interval_s))
        )

    def looks(self, batches: Iterable[Batch]) -> Iterator[list[Look]]:
        """Every event, each camera's in order, two batches late. The detector works while the caller does."""
        glanced_at: list[_Span] = []
        looked_at: list[_Span] = []
        finish: Callable[[], object] = list
        for batch in self._with_ending(batches):
            with self._stopwatch.timing("scale"):
                spans, glances = self._take_in(batch)
            finish()
            with self._stopwatch.timing("scale"):
                finish = self._start([view for span in glanced_at for view in self._closer_looks(*span)] + glances)
            yield [look for _, span in looked_at for look in span]
            looked_at, glanced_at = glanced_at, spans

    def _with_ending(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        yield from batches
        yield [Break(camera) for camera in self._watches]
        yield from ([], [])

    def _take_in(self, batch: Batch) -> tuple[list[_Span], _Views]:
        spans: list[_Span] = []
        glances: _Views = []
        for event in batch:
            watch, look = self._watches[event.camera], Look(event)
            watch.held.append(look)
            if isinstance(event, Break):
                del self._watches[event.camera]
            else:
                thumbnail, is_due = watch.background.take_in(event), watch.pace.is_due(event.time_s)
                if thumbnail is None:
                    look.background = watch.background.picture if is_due else None
                    continue
                glances.append((look, event, view_of(event, watch.background.picture, thumbnail)))
            spans.append((watch, watch.held))
            watch.held = []
        return spans, glances

    def _closer_looks(self, watch: _Watch, span: list[Look]) -> _Views:
        last = span[-1]
        if isinstance(last.event, Frame) and last.found:
            if self._of_interest(last.event, last.found):
                watch.alert_until_s = last.event.time_s + ALERT_S
            if last.event.time_s > watch.alert_until_s:
                return []
        return [
            (look, look.event, view_of(look.event, look.background))
            for look in span
            if isinstance(look.event, Frame) and look.background is not None
        ]

    def _start(self, wanted: _Views) -> Callable[[], object]:
        if not wanted:
            return list
        looks, frames, views = zip(*wanted, strict=True)
        results = self.detector.start(frames, views)

        def finish() -> None:
            for look, found in zip(looks, results(), strict=True):
                look.found = found

        return finish
