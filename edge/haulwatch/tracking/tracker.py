"""Joining detections into tracks.

A general tracker lets things appear and vanish anywhere. At the rail a fish appears only at the sea, and
leaves only by the deck or the sea. So a track that is lost on the way up is waited for, and is given the
benefit of the doubt, while one that has landed or fallen is closed before it can take the next hook's fish.
"""

import numpy as np

from haulwatch.formats.tuning import TrackingRules
from haulwatch.tracking.passage import Stage
from haulwatch.tracking.track import Sighting, Track
from haulwatch.video.boxes import areas, best_pairs, centres

MAX_TRACKS = 100
TENTATIVE_CLAIM = 0.2
TENTATIVE_PATIENCE_S = 0.3
PATIENCE_S: dict[Stage, float] = {"surfacing": 0.8, "landed": 0.15, "fallen": 0.25}

# Costs are on the scale of a negative log likelihood. A pair may join where its cost is under its stage's limit.
MAX_COST: dict[Stage, float] = {"surfacing": 5, "hanging": 9, "landed": 5, "fallen": 5}
DISTANCE_COST, UNCERTAINTY_COST, SIZE_COST, APPEARANCE_COST, FAINTNESS_COST = 2.2, 1.5, 2.5, 7.5, 2.0


class Tracker:
    """A detection that reaches `threshold` may start a track. A fainter one may only carry one on."""

    def __init__(self, rules: TrackingRules, threshold: float) -> None:
        self._tracks: list[Track] = []
        self._rules = rules
        self.threshold = threshold
        self._updated_s = -np.inf

    def expire(self, time_s: float) -> list[Track]:
        """Remove and return the tracks that have been out of sight for too long."""
        ended = [track for track in self._tracks if self._has_ended(track, time_s)]
        self._tracks = [track for track in self._tracks if track not in ended]
        return ended

    def update(self, time_s: float, sightings: list[Sighting], appearances: np.ndarray) -> list[Track]:
        """Take one frame's sightings with their (N, D) appearances, and return the tracks that were seen in it."""
        self._updated_s = time_s
        seen, unclaimed = [], set(range(len(sightings)))
        if self._tracks and sightings:
            for row, column in best_pairs(self._claims(time_s, sightings, appearances)):
                self._tracks[row].extend(sightings[column], appearances[column])
                seen.append(self._tracks[row])
                unclaimed.remove(column)
        for column in sorted(unclaimed):
            if sightings[column].score >= self.threshold and len(self._tracks) < MAX_TRACKS:
                self._tracks.append(Track(sightings[column], appearances[column]))
                seen.append(self._tracks[-1])
        return seen

    def is_tentative(self, track: Track) -> bool:
        """Such a track is not yet plainly one thing. It yields to the others, and is forgotten if it ends so."""
        return track.sightings < self._rules.min_sightings

    def _has_ended(self, track: Track, time_s: float) -> bool:
        longest_s = self._rules.max_hidden_s
        patience_s = (
            TENTATIVE_PATIENCE_S if self.is_tentative(track) else PATIENCE_S.get(track.passage.stage, longest_s)
        )
        unseen_s = time_s - track.last.time_s
        # At a low frame rate the next frame may come after a short patience has run out.
        missed = track.last.time_s < self._updated_s
        return unseen_s > longest_s or (missed and unseen_s > patience_s)

    def _claims(self, time_s: float, sightings: list[Sighting], appearances: np.ndarray) -> np.ndarray:
        """(tracks, sightings): how well each pair fits, and 0 where it may not join."""
        tracks = self._tracks
        boxes, scores = np.array([each.box for each in sightings]), np.array([each.score for each in sightings])
        motions = [track.motion.at(time_s) for track in tracks]
        sizes = np.array([[track.size] for track in tracks])
        variances = np.array([[motion.sighting_variance] for motion in motions])
        offsets = centres(boxes)[None] - np.array([motion.centre for motion in motions])[:, None]
        # The logarithm gives heavy tails, since a gaffed fish jumps.
        costs = DISTANCE_COST * np.log1p((offsets**2).sum(2) / (2.4 * sizes**2 * variances))
        costs += UNCERTAINTY_COST * np.log(10 * variances)
        costs += SIZE_COST * np.abs(np.log(np.sqrt(areas(boxes)) / sizes))
        costs += FAINTNESS_COST * np.maximum(1 - scores / self.threshold, 0)
        likeness = np.array([track.appearance for track in tracks]) @ appearances.T if appearances.shape[1] else 0.75
        costs += APPEARANCE_COST * (1 - likeness)
        limits = np.array([[MAX_COST[track.passage.stage]] for track in tracks])
        shares = np.array([[TENTATIVE_CLAIM if self.is_tentative(track) else 1] for track in tracks])
        barred = [
            [track.passage.rises_again(centres(s.box), s.to_deck, track.size) for s in sightings] for track in tracks
        ]
        return np.where(barred, 0, shares * np.maximum(limits - costs, 0))
