"""Where the vessel was at a given time, aboard and in replay alike."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

# Between two fixes this near, the vessel is taken to have gone straight.
MAX_BETWEEN_S = 300.0
MAX_AGE_S = 10.0


class Place(NamedTuple):
    """Degrees north and east."""

    latitude: float
    longitude: float


Track = Sequence[tuple[float, Place]]


def place_at(track: Track, time_s: float, max_age_s: float = MAX_AGE_S) -> Place | None:
    """`track` is in order of time. Away from two near fixes, one must lie within `max_age_s`."""
    after = bisect_left(track, time_s, key=lambda fix: fix[0])
    near = track[max(after - 1, 0) : after + 1]
    if len(near) < 2 or near[1][0] - near[0][0] > MAX_BETWEEN_S:
        near = [fix for fix in near if abs(fix[0] - time_s) <= max_age_s]
    if not near:
        return None
    (first_s, first), (last_s, last) = near[0], near[-1]
    share = (time_s - first_s) / (last_s - first_s) if last_s > first_s else 0
    longitude = first.longitude + share * _wrapped(last.longitude - first.longitude)
    return Place(round(first.latitude + share * (last.latitude - first.latitude), 6), round(_wrapped(longitude), 6))


def _wrapped(degrees: float) -> float:
    """In the Aleutians a vessel crosses 180."""
    return (degrees + 180) % 360 - 180
