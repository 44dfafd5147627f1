"""The one pipeline, from frames to findings. The daemon, replay and the Python API all run it.

    frames -> detector -> tracker -> crops, batched -> classifier -> observation

`haulwatch.counting.counter` then makes fish of the observations.

The nets run on threads of their own, while this thread tracks earlier frames. The result does not depend on how
the frames are batched or the threads are timed.
"""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from haulwatch.counting.counter import Counter
from haulwatch.counting.deck import Deck
from haulwatch.counting.observations import Finding
from haulwatch.counting.proposing import Proposer
from haulwatch.detection.choice import choose_detector
from haulwatch.detection.detector import Scanned
from haulwatch.detection.scanner import Scanner
from haulwatch.formats.config import Config
from haulwatch.inference.model import Model
from haulwatch.observing.candidate import MAX_VIEWS, Candidate
from haulwatch.observing.crop_queue import CropQueue
from haulwatch.observing.rail import Rail
from haulwatch.species.decision import SURELY_NO_FISH, is_settled
from haulwatch.system.process import Stopwatch
from haulwatch.tracking.given import GivenTracks
from haulwatch.tracking.tracker import Tracker
from haulwatch.video.boxes import centres
from haulwatch.video.frames import Batch, Break, Frame


def counter_for(model: Model, config: Config) -> Counter:
    kind = Proposer if model.bundle.manifest.taxonomy.is_of_proposals else Counter
    return kind(model.bundle.manifest, config, model.bundle.sha256, choose_detector(model, config).traits.knows_fish)


class Pipeline:
    """`on_frame` hears of each frame once it has been tracked. `given` takes the place of finding and tracking."""

    def __init__(
        self,
        model: Model,
        config: Config,
        stopwatch: Stopwatch | None = None,
        on_frame: Callable[[Frame], None] = lambda frame: None,
        given: GivenTracks | None = None,
    ) -> None:
        self._given = given
        self._config = config
        self._stopwatch = stopwatch or Stopwatch()
        self._manifest = manifest = model.bundle.manifest
        self._on_frame = on_frame
        self._cameras = {camera.name: camera for camera in config.cameras}
        self._decks = {camera.name: Deck(camera.deck, (1, 1)) for camera in config.cameras if camera.deck}
        self._thresholds = config.decision.thresholds(manifest.classifier.thresholds)
        self._rules = config.tracking.rules(manifest.tracking)
        self._rails: dict[str, Rail] = {}
        detector = given or choose_detector(model, config)
        self.traits = detector.traits
        self.scanner = Scanner(detector, self._rules, self._is_off_the_deck, self._stopwatch)
        # A vote counts frames, so a sample of them says less about it.
        sampled = not self.traits.every_frame and config.decision.method == "mean"
        self._crops = CropQueue(model.classifier, manifest.classifier.crop, self._is_settled if sampled else None)

    def watch(self, batches: Iterable[Batch]) -> Iterator[Finding]:
        """Yield each track once, soon after it ends. Empty batches push the work in hand through."""
        for batch in self.scanner.scan(batches):
            with self._stopwatch.timing("track"):
                for scanned in batch:
                    self._track(scanned)
            yield from map(self._finding, self._crops.collect(wait=False))
        for camera in list(self._rails):
            self._crops.add(self._rails.pop(camera).finish(), ended=True)
        yield from map(self._finding, self._crops.collect(wait=True))

    def _track(self, scanned: Scanned) -> None:
        if isinstance(scanned.event, Break):
            if rail := self._rails.pop(scanned.event.camera, None):
                self._crops.add(rail.finish(), ended=True)
            return
        if scanned.found and scanned.view is not None:
            rail = self._rail_for(scanned.event)
            self._crops.add(rail.observe(scanned.event, scanned.found, scanned.view[..., 3:]), ended=True)
            if self.traits.every_frame:
                self._crops.add([each for each in rail.candidates if len(each.views) >= MAX_VIEWS], ended=False)
        self._on_frame(scanned.event)

    def _finding(self, candidate: Candidate) -> Finding:
        observation = candidate.as_observation(self.traits.threshold, self._config.decision.method)
        privacy = self._cameras[candidate.camera].privacy
        no_fish = self._manifest.taxonomy.no_fish
        is_junk = no_fish is not None and candidate.scores.groups.mean[no_fish] > SURELY_NO_FISH and not self._given
        stills = [still.as_picture(privacy) for still in candidate.stills[: 1 if is_junk else None]]
        return Finding(observation, stills, min(observation.end_s, candidate.others_since_s))

    def switch(self, model: Model) -> None:
        """After a RunnerFault, carry the open tracks on with the same bundle on new runners, and `watch` again."""
        self.scanner.detector = choose_detector(model, self._config)
        self._crops.switch(model.classifier)

    @property
    def undecided_since_s(self) -> float | None:
        """When the oldest track that has not yet been yielded began."""
        waiting = [*self._crops.ended, *(each for rail in self._rails.values() for each in rail.candidates)]
        return min((candidate.track.path[0].time_s for candidate in waiting), default=None)

    def _rail_for(self, frame: Frame) -> Rail:
        if frame.camera not in self._rails:
            tracker = self._given or Tracker(self._rules, self.traits.threshold)
            self._rails[frame.camera] = Rail(self._cameras[frame.camera], frame.size, tracker, self._manifest)
        return self._rails[frame.camera]

    def _is_off_the_deck(self, frame: Frame, boxes: np.ndarray) -> bool:
        deck = self._decks.get(frame.camera)
        return len(boxes) > 0 and (deck is None or bool(deck.distances(centres(boxes)).max() > 0))

    def _is_settled(self, candidate: Candidate) -> bool:
        _, groups, species = map(np.array, zip(*candidate.scored, strict=True))
        return is_settled(groups, species, len(candidate.views), self._manifest.taxonomy.no_fish, self._thresholds)
