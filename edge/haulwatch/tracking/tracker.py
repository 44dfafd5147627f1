"""Joining detections into tracks.

It joins only what is plainly one thing, and gives up soon on what it loses. Whether two tracks are one fish is for the
counting to say, which has the whole of both to go on.
"""

import numpy as np

from haulwatch.formats.tuning import TrackingRules
from haulwatch.tracking.track import Sighting, Track
from haulwatch.video.boxes import areas, best_pairs, centres

MAX_TRACKS = 100
TENTATIVE_CLAIM = 0.2
# A track ends once it has been missed for PATIENCE_S. No two of its sightings are over LONGEST_STEP_S apart.
PATIENCE_S, LONGEST_STEP_S = 0.2, 1.6
# Faint detections alone carry a track no longer than this, or it would settle on a stain.
MAX_FAINT_S = 1.0
# A tentative track is kept if its score reaches this share of the detection threshold.
GLIMPSE_SHARE = 0.85
# In body sizes a second.
FAST = 2.5
# A share of the way that it was due to go.
STOPPED = 0.15

# Costs are on the scale of a negative log likelihood. A pair may join where its cost is under the limit.
MAX_COST = 5.5
DISTANCE_COST, UNCERTAINTY_COST, SIZE_COST, APPEARANCE_COST, FAINTNESS_COST = 2.2, 1.5, 2.5, 7.5, 2.0


class Tracker:
    """A detection that reaches its `threshold` may start a track. A fainter one may only carry one on."""

    def __init__(self, rules: TrackingRules, threshold: float) -> None:
        self._tracks: list[Track] = []
        self._rules = rules
        self.threshold = rules.start_share * threshold
        self._glimpse_score = GLIMPSE_SHARE * threshold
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
                if sightings[column].score >= self.threshold:
                    self._tracks[row].plain_s = time_s
                seen.append(self._tracks[row])
                unclaimed.remove(column)
        for column in sorted(unclaimed):
            if sightings[column].score >= self.threshold and len(self._tracks) < MAX_TRACKS:
                self._tracks.append(Track(sightings[column], appearances[column]))
                seen.append(self._tracks[-1])
        return seen

    def is_tentative(self, track: Track) -> bool:
        """Such a track is not yet plainly one thing, and yields to the others."""
        return track.sightings < self._rules.min_sightings

    def is_a_flicker(self, track: Track, is_cut: bool) -> bool:
        """Of one that has ended. At a rail, a sure sighting or two may be all that is seen of a fall.

        One that `is_cut` by the footage's start or end is brief for that reason.
        """
        is_sure = self._rules.is_at_a_rail and track.mean_score >= self._glimpse_score
        return self.is_tentative(track) and (is_cut or not is_sure)

    def _has_ended(self, track: Track, time_s: float) -> bool:
        unseen_s = time_s - track.last.time_s
        # At a low frame rate the next frame may come after a short patience has run out.
        missed = track.last.time_s < self._updated_s
        has_faded = track.last.time_s - track.plain_s > MAX_FAINT_S
        return (
            has_faded or unseen_s > min(self._rules.max_hidden_s, LONGEST_STEP_S) or (missed and unseen_s > PATIENCE_S)
        )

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
        # What was falling fast does not stop dead. Whether that is it again, or the next fish, is for the counting.
        velocities = np.array([track.motion.velocity for track in tracks])
        speeds = np.hypot(*velocities.T)[:, None]
        steps = centres(boxes)[None] - np.array([[centres(track.last.box)] for track in tracks])
        due = speeds**2 * np.array([[time_s - track.last.time_s] for track in tracks])
        has_stopped = (steps @ velocities[..., None])[..., 0] < STOPPED * due
        costs += np.where(has_stopped & (speeds > FAST * sizes), MAX_COST, 0)
        costs += SIZE_COST * np.abs(np.log(np.sqrt(areas(boxes)) / sizes))
        costs += FAINTNESS_COST * np.maximum(1 - scores / self.threshold, 0)
        likeness = np.array([track.appearance for track in tracks]) @ appearances.T if appearances.shape[1] else 0.75
        costs += APPEARANCE_COST * (1 - likeness)
        shares = np.array([[TENTATIVE_CLAIM if self.is_tentative(track) else 1] for track in tracks])
        return shares * np.maximum(MAX_COST - costs, 0)
