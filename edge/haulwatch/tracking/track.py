"""Sightings that are plainly of one thing."""

import math
from dataclasses import dataclass

import numpy as np

from haulwatch.tracking.motion import Motion
from haulwatch.video.boxes import areas, centres

# A longer path is thinned by half, so that something that hangs in view for hours takes no more memory.
MAX_PATH = 2048
SIZE_MEMORY_S = 0.3
APPEARANCE_MEMORY_S = 3.0


@dataclass(frozen=True, slots=True, eq=False)
class Sighting:
    """`box` is in pixels, and `frame` counts from the start of `source`."""

    source: str
    frame: int
    time_s: float
    box: np.ndarray
    score: float

    @property
    def size(self) -> float:
        return math.sqrt(areas(self.box))


class Track:
    """`plain_s` is when it last had a sighting that could have started it."""

    def __init__(self, sighting: Sighting, appearance: np.ndarray, given_id: int | None = None) -> None:
        self.given_id = given_id
        self.path = [sighting]
        self.sightings = 1
        self.motion = Motion(sighting.time_s, centres(sighting.box), np.zeros(2))
        self.size = sighting.size
        self.appearance = appearance
        self._score_sum = sighting.score
        self._stride = 1
        self.plain_s = sighting.time_s

    @property
    def last(self) -> Sighting:
        return self.path[-1]

    @property
    def mean_score(self) -> float:
        return self._score_sum / self.sightings

    @property
    def rows(self) -> np.ndarray:
        """Its path: frame, time in seconds, left, top, right, bottom and score."""
        return np.array([[each.frame, each.time_s, *each.box, each.score] for each in self.path])

    def extend(self, sighting: Sighting, appearance: np.ndarray) -> None:
        elapsed_s = sighting.time_s - self.last.time_s
        self.motion = self.motion.at(sighting.time_s).seen_at(centres(sighting.box))
        self.size += (sighting.size - self.size) * self._share(elapsed_s, SIZE_MEMORY_S)
        # A faint detection is a fish half hidden, whose appearance is partly that of what hides it.
        blended = (
            self.appearance
            + (appearance - self.appearance) * self._share(elapsed_s, APPEARANCE_MEMORY_S) * sighting.score
        )
        self.appearance = blended / max(math.sqrt(blended @ blended), 1e-6)
        if (self.sightings - 1) % self._stride:
            self.path.pop()
        self.path.append(sighting)
        self.sightings += 1
        self._score_sum += sighting.score
        if len(self.path) > MAX_PATH:
            self.path, self._stride = self.path[::2], 2 * self._stride

    def _share(self, elapsed_s: float, memory_s: float) -> float:
        return max(min(elapsed_s / memory_s, 0.5), 1 / (self.sightings + 1))
