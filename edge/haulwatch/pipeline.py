"""The one pipeline, from frames to fish.

    frames -> lookout and detector -> tracker -> crops, batched -> classifier -> accumulators -> decision

Both nets run on threads of their own, while this thread tracks earlier frames. The result does not depend on how
the frames are batched or the threads are timed.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from haulwatch.detection.choice import choose_detector, method_for
from haulwatch.detection.detector import Detections
from haulwatch.detection.scanner import Look, Lookout
from haulwatch.detection.temporal_rules import steadied
from haulwatch.formats.config import Config
from haulwatch.formats.tuning import Thresholds
from haulwatch.inference.model import Model
from haulwatch.observing.candidate import MAX_VIEWS, Candidate
from haulwatch.observing.crop_queue import CropQueue
from haulwatch.observing.rail import Rail
from haulwatch.observing.stills import as_jpeg
from haulwatch.species.decision import MAX_NO_FISH_SCORE, Decision, Evidence, decide, is_settled, weigh
from haulwatch.system.process import Stopwatch
from haulwatch.tracking.given import GivenTracks
from haulwatch.tracking.passage import Deck, Outcome
from haulwatch.tracking.track import Sighting
from haulwatch.tracking.tracker import Tracker
from haulwatch.video.frames import Batch, Break, Frame


@dataclass(frozen=True)
class Fish:
    """The scores are means over the classified frames, in taxonomy order.

    `running` has moments, each with the best species so far and its score. `stills` are JPEG pictures, best first,
    each with the fish's box in it.
    """

    camera: str
    path: list[Sighting]
    frames: int
    evidence: Evidence
    thresholds: Thresholds
    decision: Decision
    outcome: Outcome
    group_scores: np.ndarray
    species_scores: np.ndarray
    running: list[tuple[float, int, float]]
    stills: list[tuple[bytes, list[float]]]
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
        self._config = config
        self._stopwatch = stopwatch
        self._manifest = manifest = model.bundle.manifest
        self._on_frame = on_frame
        self._cameras = {camera.name: camera for camera in config.cameras}
        self._decks = {camera.name: Deck(camera.deck, (1, 1)) for camera in config.cameras if camera.deck}
        self._thresholds = config.decision.thresholds(manifest.classifier.thresholds)
        self._rules = config.tracking.rules(manifest.tracking)
        self._method = method_for(manifest, config)
        self._every_frame = config.inference.every_frame or self._method == "selective_search" or bool(given)
        self._lookout = Lookout(
            choose_detector(model, config),
            self._method != "learned",
            0 if self._every_frame else self._rules.detection_interval_s,
            self._is_of_interest,
            stopwatch,
        )
        self._rails: dict[str, Rail] = {}
        # A vote counts frames, so a sample of them says less about it.
        sampled = not self._every_frame and config.decision.method == "mean"
        self._crops = CropQueue(model.classifier, manifest.classifier.crop, self._is_settled if sampled else None)

    def watch(self, batches: Iterable[Batch]) -> Iterator[Fish]:
        """Yield each fish once, soon after its track ends. Empty batches push the work in hand through."""
        for looks in self.looks(batches):
            with self._stopwatch.timing("track"):
                for look in looks:
                    self._track(look)
            yield from self._decide(self._crops.collect(wait=False))
        for camera in list(self._rails):
            self._end_tracks(camera)
        yield from self._decide(self._crops.collect(wait=True))

    def looks(self, batches: Iterable[Batch]) -> Iterator[list[Look]]:
        """What is found in each frame, before any tracking."""
        if given := self._given:
            return (
                [Look(each, given.detections(each)) for each in batch if isinstance(each, Frame)] for batch in batches
            )
        looks = self._lookout.looks(batches)
        # The rules compare neighbouring frames. Between sparser looks, the tracker does their work.
        has_rules = self._every_frame and self._method != "learned" and self._config.detection.temporal_rules
        return steadied(looks) if has_rules else looks

    def switch(self, model: Model) -> None:
        """After a RunnerFault, carry the open tracks on with the same bundle on new runners, and `watch` again."""
        self._lookout.detector = choose_detector(model, self._config)
        self._crops.switch(model.classifier)

    @property
    def undecided_since_s(self) -> float | None:
        """When the oldest tracked fish that has not yet been yielded was first seen."""
        waiting = [*self._crops.ended, *(each for rail in self._rails.values() for each in rail.candidates)]
        return min((candidate.track.path[0].time_s for candidate in waiting), default=None)

    def _is_of_interest(self, frame: Frame, found: Detections) -> bool:
        """Fish that lie on deck are not."""
        deck = self._decks.get(frame.camera)
        return self._every_frame or any(deck is None or deck.distance(box) > 0 for box in found.boxes)

    def _track(self, look: Look) -> None:
        if isinstance(look.event, Break):
            self._end_tracks(look.event.camera)
            return
        if look.found:
            rail = self._rail_for(look.event)
            self._crops.add(rail.observe(look.event, look.found), ended=True)
            if self._every_frame:
                self._crops.add([each for each in rail.candidates if len(each.views) >= MAX_VIEWS], ended=False)
        self._on_frame(look.event)

    def _rail_for(self, frame: Frame) -> Rail:
        if frame.camera not in self._rails:
            camera = self._cameras[frame.camera]
            must_rise = self._method != "learned" and camera.deck is not None
            tracker = self._given or Tracker(self._rules, self._lookout.detector.threshold, must_rise)
            self._rails[frame.camera] = Rail(camera, frame.size, tracker, self._manifest)
        return self._rails[frame.camera]

    def _end_tracks(self, camera: str) -> None:
        if camera in self._rails:
            self._crops.add(self._rails.pop(camera).finish(), ended=True)

    def _is_settled(self, candidate: Candidate) -> bool:
        _, groups, species = map(np.array, zip(*candidate.scored, strict=True))
        return is_settled(groups, species, len(candidate.views), self._manifest.taxonomy.no_fish, self._thresholds)

    def _decide(self, candidates: Iterable[Candidate]) -> Iterator[Fish]:
        taxonomy = self._manifest.taxonomy
        for candidate in candidates:
            evidence = weigh(candidate.scores, taxonomy, self._config.decision.method)
            if self._given or evidence.no_fish <= MAX_NO_FISH_SCORE:
                yield Fish(
                    candidate.camera,
                    candidate.track.path,
                    candidate.track.sightings,
                    evidence,
                    self._thresholds,
                    decide(evidence, taxonomy, self._thresholds),
                    candidate.outcome,
                    candidate.scores.groups.mean,
                    candidate.scores.species.mean,
                    candidate.running_best() if candidate.scored else [],
                    [(as_jpeg(still.picture), still.box) for still in candidate.stills],
                    candidate.track.given_id,
                )
