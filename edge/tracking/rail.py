"""The fish in one camera's view, and what is known of each so far."""

from dataclasses import dataclass, field

import numpy as np

from edge.capture.frames import Frame
from edge.config import Camera
from edge.decision.accumulator import Accumulator
from edge.detection.detections import Detections
from edge.taxonomy import Taxonomy
from edge.tracking.deck import Deck
from edge.tracking.given import GivenTracks
from edge.tracking.passage import Outcome
from edge.tracking.stills import Still, with_still
from edge.tracking.track import Sighting, Track
from edge.tracking.tracker import Tracker

# Neighbouring frames are near copies, so classifying more often than this adds little.
CLASSIFY_INTERVAL_S = 0.4


@dataclass(eq=False)
class Candidate:
    """A track with its evidence. Scores arrive later than boxes, since crops wait for a batch."""

    camera: str
    track: Track
    scores: Accumulator
    stills: list[Still] = field(default_factory=list)
    classified_s: float | None = None
    outcome: Outcome = "unknown"


class Rail:
    """Lives as long as its camera's footage runs unbroken. Tracks stay in pixels of `size`, whatever comes later."""

    def __init__(
        self,
        camera: Camera,
        size: tuple[int, int],
        tracker: Tracker | GivenTracks,
        taxonomy: Taxonomy,
        every_frame: bool,
    ) -> None:
        self._size = size
        self._camera = camera
        self._tracker = tracker
        self._deck = Deck(camera.deck, size) if camera.deck else None
        self._every_frame = every_frame
        self._classes = len(taxonomy.groups), len(taxonomy.species_names)
        self._candidates: dict[Track, Candidate] = {}

    @property
    def candidates(self) -> list[Candidate]:
        return list(self._candidates.values())

    def observe(self, frame: Frame, found: Detections) -> tuple[list[tuple[Candidate, np.ndarray]], list[Candidate]]:
        """Returns those due to be classified, with their boxes in this frame, and those whose tracks have ended."""
        ended = self._close(self._tracker.expire(frame.time_s), cut_short=False)
        sightings = [
            Sighting(
                frame.source, frame.index, frame.time_s, box, score, self._deck.distance(box) if self._deck else None
            )
            for box, score in zip(found.in_pixels(self._size), found.scores.tolist(), strict=True)
        ]
        due = []
        for track in self._tracker.update(frame.time_s, sightings, found.looks):
            if track not in self._candidates:
                self._candidates[track] = Candidate(self._camera.name, track, Accumulator(*self._classes))
            candidate = self._candidates[track]
            if self._every_frame or self._is_due(candidate):
                boxes = found.in_pixels(frame.size)
                box = boxes[sightings.index(track.last)]
                candidate.classified_s = frame.time_s
                candidate.stills = with_still(
                    candidate.stills, frame, box, track.last.score, boxes, self._camera.privacy
                )
                due.append((candidate, box))
        return due, ended

    def _is_due(self, candidate: Candidate) -> bool:
        """A first sighting is often a flicker, and a faint one is mostly of the crew's arm."""
        last = candidate.track.last
        if candidate.classified_s is None:
            return candidate.track.sightings > 1
        # Fixed slots make every fish due in the same frames, so the others are never converted to RGB.
        new_slot = last.time_s // CLASSIFY_INTERVAL_S > candidate.classified_s // CLASSIFY_INTERVAL_S
        return new_slot and last.score >= self._tracker.threshold

    def finish(self) -> list[Candidate]:
        """The footage has ended, and every open track with it."""
        return self._close(self._tracker.expire(np.inf), cut_short=True)

    def _close(self, tracks: list[Track], cut_short: bool) -> list[Candidate]:
        closed = [self._candidates.pop(track) for track in tracks]
        for candidate in closed:
            candidate.outcome = candidate.track.passage.outcome(cut_short)
        return [candidate for candidate in closed if self._tracker.counts(candidate.track)]
