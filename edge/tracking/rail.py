"""The fish in one camera's view, and what is known of each so far."""

from dataclasses import dataclass

import numpy as np

from edge.boxes import iou_table
from edge.capture.frames import Frame
from edge.config import Camera
from edge.decision.accumulator import Accumulator
from edge.detection.detections import Detections
from edge.taxonomy import Taxonomy
from edge.tracking.deck import Deck
from edge.tracking.given import GivenTracks
from edge.tracking.outcome import Outcome, outcome_of
from edge.tracking.track import Sighting, Track
from edge.tracking.tracker import Tracker

# Neighbouring frames are near copies, so classifying more often than this adds little.
CLASSIFY_INTERVAL_S = 0.19
STILL_MARGIN = 0.35


@dataclass
class Candidate:
    """A track with its evidence. Scores arrive later than boxes, since crops wait for a batch."""

    camera: str
    track: Track
    scores: Accumulator
    still: np.ndarray
    still_merit: float = -1.0
    classified_s: float = -np.inf
    outcome: Outcome = "unknown"


class Rail:
    """Lives as long as its camera's footage runs unbroken at one picture size."""

    def __init__(
        self,
        camera: Camera,
        size: tuple[int, int],
        tracker: Tracker | GivenTracks,
        taxonomy: Taxonomy,
        every_frame: bool,
    ) -> None:
        self.size = size
        self._camera = camera
        self._tracker = tracker
        self._deck = Deck(camera.deck, size) if camera.deck else None
        self._interval_s = 0 if every_frame else CLASSIFY_INTERVAL_S
        self._classes = len(taxonomy.groups), len(taxonomy.species_names)
        self._candidates: dict[Track, Candidate] = {}

    def observe(self, frame: Frame, found: Detections) -> tuple[list[Candidate], list[Candidate]]:
        """Returns those due to be classified in this frame, and those whose tracks have ended."""
        ended = self._close(self._tracker.expire(frame.time_s), cut_short=False)
        boxes = found.in_pixels(frame.size)
        sightings = [
            Sighting(
                frame.source, frame.index, frame.time_s, box, score, self._deck.distance(box) if self._deck else None
            )
            for box, score in zip(boxes, found.scores.tolist(), strict=True)
        ]
        due = []
        for track in self._tracker.update(frame.time_s, sightings, found.looks):
            if track not in self._candidates:
                no_still = np.empty((0, 0, 3), np.uint8)
                self._candidates[track] = Candidate(self._camera.name, track, Accumulator(*self._classes), no_still)
            candidate = self._candidates[track]
            # Fixed slots make every fish due in the same frames, so the others are never converted to RGB.
            slot_s = frame.time_s - frame.time_s % self._interval_s if self._interval_s else frame.time_s
            if slot_s > candidate.classified_s:
                candidate.classified_s = frame.time_s
                _consider_still(candidate, frame, boxes)
                due.append(candidate)
        return due, ended

    def finish(self) -> list[Candidate]:
        """The footage has ended, and every open track with it."""
        return self._close(self._tracker.expire(np.inf), cut_short=True)

    def _close(self, tracks: list[Track], cut_short: bool) -> list[Candidate]:
        closed = [self._candidates.pop(track) for track in tracks]
        for candidate in closed:
            candidate.outcome = outcome_of(candidate.track, cut_short)
        return [candidate for candidate in closed if self._tracker.counts(candidate.track)]


def _consider_still(candidate: Candidate, frame: Frame, boxes: np.ndarray) -> None:
    """Keep the view in which the fish is large, plain to the detector, whole and alone."""
    sighting = candidate.track.last
    corners = sighting.box.reshape(2, 2)
    whole = (corners > 1).all() and (corners < np.subtract(frame.size, 1)).all()
    crowding = iou_table(sighting.box[None], boxes).sum() - 1
    merit = sighting.score**2 * sighting.size * (1 if whole else 0.3) / (1 + 4 * crowding)
    if merit > candidate.still_merit:
        reach = (0.5 + STILL_MARGIN) * (corners[1] - corners[0]).max() + 1
        centre = corners.mean(0).clip(0, frame.size)
        left, top, right, bottom = np.add.outer([-reach, reach], centre).clip(0).astype(int).flat
        candidate.still, candidate.still_merit = frame.picture[top:bottom, left:right].copy(), merit
