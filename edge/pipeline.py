"""The one pipeline, from frames to fish.

    frames, paced -> detector -> tracker -> crops, batched -> classifier -> accumulators -> decision

Both nets run on threads of their own. While the detector works on one batch of frames, this thread tracks
the batch before it. The result does not depend on how the frames are batched or the threads are timed.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from edge.capture.frames import Break, Frame
from edge.config import Config
from edge.decision.rule import Decision, decide, weigh
from edge.detection.background import RunningBackground
from edge.detection.detections import Detections
from edge.detection.detector import Detector
from edge.detection.foreground import ForegroundDetector
from edge.detection.learned import LearnedDetector
from edge.inference.model import Model
from edge.pacing import LOOK_INTERVAL_S, Pace
from edge.stopwatch import Stopwatch
from edge.tracking.crop_queue import CropQueue
from edge.tracking.given import GivenTracks
from edge.tracking.passage import Outcome
from edge.tracking.rail import Candidate, Rail
from edge.tracking.track import Sighting
from edge.tracking.tracker import Tracker

# A track that the classifier scores above this as no fish was the detector's mistake.
MAX_NO_FISH_SCORE = 0.5

Batch = Sequence[Frame | Break]


@dataclass(frozen=True)
class Fish:
    """The scores are means over the classified frames, in taxonomy order. `stills` are RGB, best first."""

    camera: str
    path: list[Sighting]
    frames: int
    decision: Decision
    outcome: Outcome
    group_scores: np.ndarray
    species_scores: np.ndarray
    stills: list[np.ndarray]
    given_id: int | None = None


class Pipeline:
    """`on_frame` hears of each frame once it has been tracked. `given` takes the place of finding and tracking."""

    def __init__(
        self,
        model: Model,
        config: Config,
        stopwatch: Stopwatch,
        on_frame: Callable[[Frame], None],
        given: GivenTracks | None = None,
    ) -> None:
        self._given = given
        self.config = config
        self.stopwatch = stopwatch
        self._manifest = model.bundle.manifest
        self._on_frame = on_frame
        self._cameras = {camera.name: camera for camera in config.cameras}
        self._detector = _choose_detector(model, config)
        self._thresholds = config.decision.thresholds(self._manifest.classifier.thresholds)
        self._backgrounds: dict[str, RunningBackground] = defaultdict(RunningBackground)
        self._every_frame = config.inference.every_frame or bool(given)
        self._paces: dict[str, Pace] = defaultdict(lambda: Pace(LOOK_INTERVAL_S))
        self._rails: dict[str, Rail] = {}
        self._crops = CropQueue(model.classifier)

    def watch(self, batches: Iterable[Batch]) -> Iterator[Fish]:
        """Yield each fish once, soon after its track ends. An empty batch pushes the work in hand through."""
        track_previous: Callable[[], object] = list
        for batch in batches:
            looked_at = [event for event in batch if self._is_worth_a_look(event)]
            track_this = partial(self._track, batch, looked_at, self._detect(looked_at))
            track_previous()
            track_previous = track_this
            yield from self._decide(self._crops.collect(wait=not batch))
        track_previous()
        for camera in list(self._rails):
            self._end_tracks(camera)
        yield from self._decide(self._crops.collect(wait=True))

    def switch(self, model: Model) -> None:
        """After a RunnerFault, carry the open tracks on with the same bundle on new runners, and `watch` again."""
        self._detector = _choose_detector(model, self.config)
        self._crops.switch(model.classifier)

    @property
    def undecided_since_s(self) -> float | None:
        """When the oldest fish that has not yet been yielded was first seen."""
        waiting = [*self._crops.ended, *(each for rail in self._rails.values() for each in rail.candidates)]
        return min((candidate.track.path[0].time_s for candidate in waiting), default=None)

    def _is_worth_a_look(self, event: Frame | Break) -> bool:
        if isinstance(event, Break):
            self._paces.pop(event.camera, None)
            return True
        return self._every_frame or self._paces[event.camera].is_due(event.time_s)

    def _detect(self, batch: Batch) -> Callable[[], list[Detections]]:
        if given := self._given:
            return lambda: [given.detections(event) for event in batch if isinstance(event, Frame)]
        views = []
        with self.stopwatch.timing("scale"):
            for event in batch:
                if isinstance(event, Break):
                    self._backgrounds.pop(event.camera, None)
                else:
                    thumbnail = event.thumbnail(*self._detector.size)
                    views.append(self._backgrounds[event.camera].view(thumbnail, event.time_s))
        return self._detector.start(views) if views else list

    def _track(self, batch: Batch, looked_at: Batch, wait_for_detections: Callable[[], list[Detections]]) -> None:
        detections = iter(wait_for_detections())
        with self.stopwatch.timing("track"):
            for event in looked_at:
                if isinstance(event, Break):
                    self._end_tracks(event.camera)
                    continue
                due, ended = self._rail_for(event).observe(event, next(detections))
                for candidate, box in due:
                    self._crops.add(candidate, self._manifest.classifier.crop.cut(event.picture, box))
                self._crops.end(ended)
            for event in batch:
                if isinstance(event, Frame):
                    self._on_frame(event)

    def _rail_for(self, frame: Frame) -> Rail:
        if frame.camera not in self._rails:
            camera, taxonomy = self._cameras[frame.camera], self._manifest.taxonomy
            tracker = self._given or Tracker(self.config.tracking, self._detector.threshold)
            self._rails[frame.camera] = Rail(camera, frame.size, tracker, taxonomy, self._every_frame)
        return self._rails[frame.camera]

    def _end_tracks(self, camera: str) -> None:
        if camera in self._rails:
            self._crops.end(self._rails.pop(camera).finish())

    def _decide(self, candidates: Iterable[Candidate]) -> Iterator[Fish]:
        taxonomy = self._manifest.taxonomy
        for candidate in candidates:
            evidence = weigh(candidate.scores, taxonomy, self.config.decision.method)
            if self._given or evidence.no_fish <= MAX_NO_FISH_SCORE:
                yield Fish(
                    candidate.camera,
                    candidate.track.path,
                    candidate.track.sightings,
                    decide(evidence, taxonomy, self._thresholds),
                    candidate.outcome,
                    candidate.scores.groups.mean,
                    candidate.scores.species.mean,
                    [still.picture for still in candidate.stills],
                    candidate.track.given_id,
                )


def _choose_detector(model: Model, config: Config) -> Detector:
    entry, threshold = model.bundle.manifest.detector, config.detection.threshold
    if model.detector and entry:
        return LearnedDetector(model.detector, threshold or entry.threshold)
    return ForegroundDetector(threshold or ForegroundDetector.threshold)
