"""A track with its evidence."""

from dataclasses import dataclass, field

import numpy as np

from haulwatch.counting.observations import Observation
from haulwatch.formats.tuning import Method
from haulwatch.inference.runner import Outputs
from haulwatch.measuring.readings import Reading, checked_views_cm
from haulwatch.observing.stills import Still
from haulwatch.species.accumulator import Accumulator
from haulwatch.tracking.track import Track
from haulwatch.video.frames import Window

MAX_VIEWS = 48
# A moment, and the window around the fish at that moment.
View = tuple[float, Window]
# Each is compared with every other, and a fish may hang in view for an hour.
MAX_READINGS = 512


@dataclass(eq=False)
class Candidate:
    """`views` wait to be classified. `scored` has the moments of the first few that were, with their scores.

    `size` is that of the picture in which its boxes lie. `others_since_s` is when the oldest track that was open at its
    end began. `Observation` explains the rest.
    """

    camera: str
    size: tuple[int, int]
    track: Track
    scores: Accumulator
    is_grey: bool
    cut_in: bool
    views: list[View] = field(default_factory=list)
    scored: list[tuple[float, np.ndarray, np.ndarray]] = field(default_factory=list)
    stills: list[Still] = field(default_factory=list)
    cut_short: bool = False
    others_since_s: float = np.inf
    _readings: list[Reading] = field(default_factory=list)
    _has_camera_moved: bool | None = None
    _markings: np.ndarray | None = None
    _closeness: float | None = None
    _offered: int = 0
    _stride: int = 1

    def wants_a_view(self) -> bool:
        """Ask once for each plain sighting. The views of a long track are thinned evenly."""
        if len(self.views) > MAX_VIEWS:
            self.views, self._stride = self.views[::2], 2 * self._stride
        self._offered += 1
        return (self._offered - 1) % self._stride == 0

    def take_views(self, count: int) -> list[View]:
        """Remove that many, evenly spread."""
        chosen = {int((n + 0.5) * len(self.views) / count) for n in range(count if self.views else 0)}
        taken = [self.views[n] for n in sorted(chosen)]
        self.views = [view for n, view in enumerate(self.views) if n not in chosen]
        return taken

    def add_reading(self, reading: Reading | None, has_camera_moved: bool) -> None:
        """A move shows only after a few seconds, so the views from just before it go too."""
        self._has_camera_moved = bool(self._has_camera_moved or has_camera_moved)
        if self._has_camera_moved:
            self._readings.clear()
        elif reading:
            self._readings.append(reading)
            if len(self._readings) > MAX_READINGS:
                del self._readings[1::2]

    def add_scores(self, views: list[View], outputs: Outputs) -> None:
        group_scores, species_scores, *likeness = outputs
        self.scores.add(group_scores, species_scores)
        if likeness:
            markings, closeness = likeness
            self._markings = markings.sum(0) + (0 if self._markings is None else self._markings)
            self._closeness = float(closeness.sum()) + (self._closeness or 0)
        if len(self.scored) <= 2 * MAX_VIEWS:
            self.scored += zip([time_s for time_s, _ in views], group_scores, species_scores, strict=True)

    def as_observation(self, threshold: float, method: Method) -> Observation:
        track, first = self.track, self.track.path[0]
        return Observation(
            camera=self.camera,
            source=first.source,
            start_s=first.time_s,
            end_s=track.last.time_s,
            frames=track.sightings,
            boxes=track.rows,
            width_px=self.size[0],
            height_px=self.size[1],
            strength=round(track.mean_score / threshold, 3) if threshold else None,
            is_cut_in=self.cut_in,
            is_cut_short=self.cut_short,
            is_grey=self.is_grey,
            appearance=track.appearance,
            markings=None if self._markings is None else self._markings / np.linalg.norm(self._markings),
            closeness=self._closeness and round(self._closeness / self.scores.groups.frames, 3),
            group_scores=self.scores.groups.mean if self.scored else None,
            species_scores=self.scores.species.mean if self.scored else None,
            votes=self.scores.votes if self.scored and method == "vote" else None,
            running=self._running_best(),
            given_track=track.given_id,
            views_cm=None if self._has_camera_moved is None else checked_views_cm(self._readings).round(1),
            has_camera_moved=self._has_camera_moved,
        )

    def _running_best(self) -> np.ndarray:
        scored = sorted(self.scored, key=lambda each: each[0])
        sums = np.cumsum([species for _, _, species in scored], axis=0)
        return np.reshape([(scored[n][0], row.argmax(), row.max() / (n + 1)) for n, row in enumerate(sums)], (-1, 3))
