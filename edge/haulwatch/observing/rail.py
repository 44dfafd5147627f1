"""The fish in one camera's view, and what is known of each so far."""

from dataclasses import replace

import numpy as np

from haulwatch.detection.detector import Detections
from haulwatch.formats.bundle import Manifest
from haulwatch.formats.config import Camera
from haulwatch.measuring.gauge import Gauge
from haulwatch.observing.candidate import Candidate
from haulwatch.observing.stills import with_still
from haulwatch.species.accumulator import Accumulator
from haulwatch.species.crops import window_for_crop
from haulwatch.tracking.given import GivenTracks
from haulwatch.tracking.track import Sighting, Track
from haulwatch.tracking.tracker import Tracker
from haulwatch.video.contrast import Levels
from haulwatch.video.frames import Frame, Window
from haulwatch.video.health import is_grey
from haulwatch.video.timing import GLANCE_INTERVAL_S, Pace

# The detector needs a moment to tell what moves from the background.
CUT_IN_S = 0.6
# A camera seldom changes to or from infrared.
COLOUR_INTERVAL_S = 3.0
LEVELS_SIZE = (160, 90)


class Rail:
    """Lives as long as its camera's footage runs unbroken. Tracks stay in pixels of `size`, whatever comes later."""

    def __init__(
        self, camera: Camera, size: tuple[int, int], tracker: Tracker | GivenTracks, manifest: Manifest
    ) -> None:
        self._size = size
        self._camera = camera
        self._tracker = tracker
        self._gauge = Gauge(camera.calibration, camera.deck) if camera.calibration else None
        self._began_s: float | None = None
        self._colour_pace, self._is_grey = Pace(COLOUR_INTERVAL_S), False
        self._levels_pace, self._levels = Pace(GLANCE_INTERVAL_S), Levels(0, 255)
        self._is_a_rail = manifest.tracking.is_at_a_rail
        self._crop = manifest.classifier.crop
        self._classes = len(manifest.taxonomy.groups), len(manifest.taxonomy.species_names)
        self._candidates: dict[Track, Candidate] = {}

    @property
    def candidates(self) -> list[Candidate]:
        return list(self._candidates.values())

    def observe(self, frame: Frame, found: Detections, background: np.ndarray) -> list[Candidate]:
        """Returns those whose tracks have ended."""
        self._began_s = frame.time_s if self._began_s is None else self._began_s
        ended = self._close(self._tracker.expire(frame.time_s), cut_short=False)
        sightings = [
            Sighting(frame.source, frame.index, frame.time_s, box, score)
            for box, score in zip(found.in_pixels(self._size), found.scores.tolist(), strict=True)
        ]
        boxes = found.in_pixels(frame.size)
        for track in self._tracker.update(frame.time_s, sightings, found.appearances):
            if track not in self._candidates:
                self._candidates[track] = self._candidate(track, frame)
            candidate, score = self._candidates[track], track.last.score
            # A faint sighting is mostly of the crew's arm.
            if score >= self._tracker.threshold and candidate.wants_a_view():
                box = boxes[sightings.index(track.last)]
                candidate.views.append((frame.time_s, self._window(frame, box)))
                spine = self._measure(candidate, frame, background, box, boxes[found.scores >= self._tracker.threshold])
                candidate.stills = with_still(candidate.stills, frame, box, score, boxes, self._camera.privacy, spine)
        return ended

    def finish(self) -> list[Candidate]:
        """The footage has ended, and every open track with it."""
        return self._close(self._tracker.expire(np.inf), cut_short=True)

    def _measure(
        self, candidate: Candidate, frame: Frame, background: np.ndarray, box: np.ndarray, boxes: np.ndarray
    ) -> np.ndarray | None:
        """Returns its spine, which is empty if none was found. None where this view cannot be measured at all."""
        if self._gauge is None:
            return None
        reading = self._gauge.read(frame, background, box, boxes)
        candidate.add_reading(reading, self._gauge.has_moved)
        return None if self._gauge.has_moved else reading.spine if reading else np.empty((0, 2))

    def _window(self, frame: Frame, box: np.ndarray) -> Window:
        if self._is_a_rail and self._levels_pace.is_due(frame.time_s):
            self._levels = Levels.of(frame.thumbnail(*LEVELS_SIZE))
        window = window_for_crop(frame, box, self._crop)
        return replace(window, faint=self._levels) if self._levels.is_faint else window

    def _candidate(self, track: Track, frame: Frame) -> Candidate:
        cut_in = frame.time_s - (self._began_s or 0) < CUT_IN_S
        if self._colour_pace.is_due(frame.time_s):
            self._is_grey = is_grey(frame)
        return Candidate(self._camera.name, self._size, track, Accumulator(*self._classes), self._is_grey, cut_in)

    def _close(self, tracks: list[Track], cut_short: bool) -> list[Candidate]:
        closed = []
        for track in tracks:
            closed.append(candidate := self._candidates.pop(track))
            candidate.cut_short = cut_short
            candidate.others_since_s = min((other.path[0].time_s for other in self._candidates), default=np.inf)
        return [each for each in closed if not self._tracker.is_a_flicker(each.track, each.cut_in or cut_short)]
