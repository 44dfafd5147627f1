"""Joining detections into tracks."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from edge.boxes import areas, centres
from edge.config import TrackingSettings
from edge.tracking.outcome import Deck
from edge.tracking.track import Sighting, Track

MAX_TRACKS = 100
MIN_SIGHTINGS = 3
P = dict(gate=5.0, look=6.0, size=4.0, tail=3.0, hidden=1.0, young=1.5, faint=2.0, young_s=0.3, deck_s=0.5)


class Tracker:
    def __init__(self, settings: TrackingSettings, threshold: float, deck: Deck | None) -> None:
        self.tracks: list[Track] = []
        self.deck = deck
        self._settings = settings
        self._threshold = threshold

    def expire(self, time_s: float) -> list[Track]:
        ended = [track for track in self.tracks if time_s - track.last.time_s > self._patience_s(track)]
        self.tracks = [track for track in self.tracks if track not in ended]
        return ended

    def update(self, sightings: list[Sighting], looks: np.ndarray) -> list[Track]:
        seen, free = [], set(range(len(sightings)))
        if self.tracks and sightings:
            gain = np.maximum(P["gate"] - self._costs(sightings, looks), 0)
            for row, column in zip(*linear_sum_assignment(gain, maximize=True), strict=True):
                if gain[row, column] > 0:
                    self.tracks[row].extend(sightings[column], looks[column])
                    seen.append(self.tracks[row])
                    free.remove(column)
        for column in sorted(free):
            if sightings[column].score >= self._threshold and len(self.tracks) < MAX_TRACKS:
                self.tracks.append(Track(sightings[column], looks[column]))
                seen.append(self.tracks[-1])
        return seen

    def is_fish(self, track: Track) -> bool:
        if track.sightings < MIN_SIGHTINGS or track.seen_s < self._settings.min_seen_s:
            return False
        return self.deck is None or any(self.deck.distance(each) > 0 for each in track.path)

    def _patience_s(self, track: Track) -> float:
        if track.sightings < MIN_SIGHTINGS:
            return P["young_s"]
        return self._settings.max_hidden_s

    def _costs(self, sightings: list[Sighting], looks: np.ndarray) -> np.ndarray:
        time_s = sightings[0].time_s
        boxes = np.array([each.box for each in sightings])
        motions = [track.motion.at(time_s) for track in self.tracks]
        sizes = np.array([[track.size] for track in self.tracks])
        variances = np.array([[motion.sighting_variance] for motion in motions])
        offsets = centres(boxes)[None] - np.array([motion.centre for motion in motions])[:, None]
        distances = (offsets**2).sum(2) / (sizes**2 * variances)
        costs = (P["tail"] + 1) * np.log1p(distances / (2 * P["tail"])) + P["hidden"] * np.log(variances / 0.1)
        costs += P["size"] * np.abs(np.log(np.sqrt(areas(boxes)) / sizes))
        if looks.shape[1]:
            costs += P["look"] * (1 - np.array([track.look for track in self.tracks]) @ looks.T)
        costs += P["young"] * np.array([[track.sightings < MIN_SIGHTINGS] for track in self.tracks])
        return costs + P["faint"] * np.maximum(1 - np.array([each.score for each in sightings]) / self._threshold, 0)
