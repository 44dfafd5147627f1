"""Where a fish should be by now.

A Kalman filter whose velocity fades. A hooked fish swings and stops, so its last speed says little about
where it is a second later: a lost track waits nearby while its uncertainty grows.
"""

import math
from dataclasses import dataclass

import numpy as np

# Lengths are in body sizes, the root of a box's area, so nothing depends on the resolution.
VELOCITY_MEMORY_S = 0.5
TYPICAL_SPEED = 1.5
CENTRE_NOISE = 0.11


@dataclass(frozen=True)
class Motion:
    """`centre` and `velocity` are (x, y) in pixels. The variances are the same for both axes."""

    time_s: float
    centre: np.ndarray
    velocity: np.ndarray
    centre_variance: float = CENTRE_NOISE**2
    covariance: float = 0.0
    velocity_variance: float = TYPICAL_SPEED**2

    @property
    def sighting_variance(self) -> float:
        return self.centre_variance + CENTRE_NOISE**2

    def at(self, time_s: float) -> "Motion":
        elapsed = (time_s - self.time_s) / VELOCITY_MEMORY_S
        kept = math.exp(-elapsed)
        reach_s = VELOCITY_MEMORY_S * (1 - kept)
        drift = (TYPICAL_SPEED * VELOCITY_MEMORY_S) ** 2 * (2 * elapsed - 3 + 4 * kept - kept**2)
        return Motion(
            time_s,
            self.centre + self.velocity * reach_s,
            self.velocity * kept,
            self.centre_variance + 2 * reach_s * self.covariance + reach_s**2 * self.velocity_variance + drift,
            kept * (self.covariance + reach_s * self.velocity_variance) + TYPICAL_SPEED**2 * reach_s * (1 - kept),
            kept**2 * self.velocity_variance + TYPICAL_SPEED**2 * (1 - kept**2),
        )

    def seen_at(self, centre: np.ndarray) -> "Motion":
        centre_gain = self.centre_variance / self.sighting_variance
        velocity_gain = self.covariance / self.sighting_variance
        surprise = centre - self.centre
        return Motion(
            self.time_s,
            self.centre + centre_gain * surprise,
            self.velocity + velocity_gain * surprise,
            self.centre_variance * (1 - centre_gain),
            self.covariance * (1 - centre_gain),
            self.velocity_variance - velocity_gain * self.covariance,
        )
