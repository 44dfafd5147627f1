"""Choosing the frames that the detector sees.

It glances at a few frames a second, and the frames between are held until the next glance has been answered.
Only if a recent glance found something does it see them too. So an empty sea costs little, and a fish is still
followed from its first appearance. Where something then jumps from one look to the next, as when a fish falls, it sees
a frame between those too. Each choice rests on earlier answers alone, so batching cannot change it.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np

from haulwatch.detection.background import RunningBackground, view_of
from haulwatch.detection.detector import Detections, Detector, Scanned
from haulwatch.detection.temporal_rules import steadied
from haulwatch.formats.tuning import TrackingRules
from haulwatch.system.process import Stopwatch
from haulwatch.video.boxes import centres
from haulwatch.video.frames import Batch, Break, Frame
from haulwatch.video.timing import GLANCE_INTERVAL_S, Pace

# For two more glances, which sees a fish out of the picture, or behind the crew and out again.
ALERT_S = 2.5 * GLANCE_INTERVAL_S
# In diagonals of the thing's own box: STILL_STEP from one glance to the next, and QUICK_STEP from look to look.
STILL_STEP, QUICK_STEP = 0.25, 0.6
# What is too faint to start a track is mostly foam. It matters only this soon after something plain.
FAINT_MATTERS_S = 3.0


@dataclass
class _Camera:
    background: RunningBackground
    pace: Pace
    quick_pace: Pace
    held: list[Scanned] = field(default_factory=list)
    alert_until_s: float = -math.inf
    plain_s: float = -math.inf
    glanced: np.ndarray = field(default_factory=lambda: np.empty((0, 4)))
    looked: np.ndarray = field(default_factory=lambda: np.empty((0, 4)))


# One camera's frames, up to a glance or a break.
_Span = tuple[_Camera, list[Scanned]]
_View = tuple[Scanned, Frame, np.ndarray]


class Scanner:
    """Around a glance that found something, the detector sees a frame every `detection_interval_s`.

    But what lies still is passed over, unless its (N, 4) boxes are `of_interest`.
    """

    def __init__(
        self,
        detector: Detector,
        rules: TrackingRules,
        of_interest: Callable[[Frame, np.ndarray], bool],
        stopwatch: Stopwatch,
    ) -> None:
        self.detector = detector
        self._interval_s = 0 if detector.traits.every_frame else rules.detection_interval_s
        self._start_share = rules.start_share
        self._of_interest = of_interest
        self._stopwatch = stopwatch
        self._cameras: dict[str, _Camera] = {}

    def scan(self, batches: Iterable[Batch]) -> Iterator[list[Scanned]]:
        """Every event, each camera's in order, a few batches late. The detector works while the caller does."""
        scanned = self._detected(batches)
        return steadied(scanned) if self.detector.traits.temporal_rules else scanned

    def _detected(self, batches: Iterable[Batch]) -> Iterator[list[Scanned]]:
        """A span takes a turn each for its glance, its looks and its extra looks, and is then passed on."""
        glanced_at: list[_Span] = []
        looked_at: list[_Span] = []
        finished: list[_Span] = []
        detecting: Future[None] | None = None
        with ThreadPoolExecutor(1, "detect") as worker:
            for batch in self._with_ending(batches):
                with self._stopwatch.timing("scale"):
                    spans, glances = self._take_in(batch)
                if detecting:
                    detecting.result()
                with self._stopwatch.timing("scale"):
                    extras = [each for span in looked_at for each in self._extra_looks(*span)]
                    looks = [each for span in glanced_at for each in self._looks(*span)]
                    views = [*map(_with_view, extras + looks), *glances]
                detecting = worker.submit(self._detect, views) if views else None
                yield [scanned for _, span in finished for scanned in span]
                finished, looked_at, glanced_at = looked_at, glanced_at, spans

    def _with_ending(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        yield from batches
        yield [Break(camera) for camera in self._cameras]
        yield from ([], [], [])

    def _take_in(self, batch: Batch) -> tuple[list[_Span], list[_View]]:
        spans: list[_Span] = []
        glances: list[_View] = []
        for event in batch:
            camera, scanned = self._camera(event), Scanned(event)
            camera.held.append(scanned)
            if isinstance(event, Break):
                del self._cameras[event.camera]
            else:
                thumbnail, is_due = camera.background.take_in(event), camera.pace.is_due(event.time_s)
                scanned.is_extra = camera.quick_pace.is_due(event.time_s) and not is_due
                if thumbnail is None:
                    scanned.background = camera.background.picture if is_due or scanned.is_extra else None
                    continue
                glances.append((scanned, event, view_of(event, camera.background.picture, thumbnail)))
            spans.append((camera, camera.held))
            camera.held = []
        return spans, glances

    def _camera(self, event: Frame | Break) -> _Camera:
        if (name := event.camera) not in self._cameras:
            traits = self.detector.traits
            size = traits.size_for(event) if isinstance(event, Frame) else traits.size
            background = RunningBackground(size, median=traits.background != "mean")
            self._cameras[name] = _Camera(background, Pace(self._interval_s), Pace(self._interval_s / 2))
        return self._cameras[name]

    def _plain(self, found: Detections, camera: _Camera) -> np.ndarray:
        return found.at_least(self.detector.traits.threshold).in_pixels(camera.background.size)

    def _looks(self, camera: _Camera, span: list[Scanned]) -> list[Scanned]:
        last = span[-1]
        if isinstance(last.event, Frame) and last.found and not self.detector.traits.every_frame:
            before, camera.glanced = camera.glanced, self._plain(last.found, camera)
            if _longest_step(before, camera.glanced) > STILL_STEP or self._is_worth_a_look(
                camera, last.event, last.found
            ):
                camera.alert_until_s = last.event.time_s + ALERT_S
            if last.event.time_s > camera.alert_until_s:
                return []
        return [each for each in span if each.background is not None and not each.is_extra]

    def _is_worth_a_look(self, camera: _Camera, frame: Frame, found: Detections) -> bool:
        threshold = self.detector.traits.threshold
        if self._of_interest(frame, found.at_least(threshold).boxes):
            camera.plain_s = frame.time_s
        least = 0 if frame.time_s - camera.plain_s <= FAINT_MATTERS_S else self._start_share * threshold
        return self._of_interest(frame, found.at_least(least).boxes)

    def _extra_looks(self, camera: _Camera, span: list[Scanned]) -> list[Scanned]:
        chosen, between = list[Scanned](), list[Scanned]()
        for each in span:
            if each.found:
                before, camera.looked = camera.looked, self._plain(each.found, camera)
                chosen += between if between and _longest_step(before, camera.looked) > QUICK_STEP else []
                between = []
            elif each.is_extra and each.background is not None:
                between.append(each)
        return chosen

    def _detect(self, wanted: list[_View]) -> None:
        scanned, frames, views = zip(*wanted, strict=True)
        for each, view, found in zip(scanned, views, self.detector.detect(frames, views), strict=True):
            each.view, each.found = view, found


def _with_view(scanned: Scanned) -> _View:
    assert isinstance(scanned.event, Frame) and scanned.background is not None
    return scanned, scanned.event, view_of(scanned.event, scanned.background)


def _longest_step(before: np.ndarray, after: np.ndarray) -> float:
    """How far a box of either glance lies from the nearest of the other, at most."""
    if not (len(before) and len(after)):
        return math.inf if len(before) or len(after) else 0
    diagonals = [np.hypot(*(boxes[:, 2:] - boxes[:, :2]).T) for boxes in (before, after)]
    apart = np.linalg.norm(centres(before)[:, None] - centres(after), axis=2)
    return max((apart.min(1) / diagonals[0]).max(), (apart.min(0) / diagonals[1]).max())
