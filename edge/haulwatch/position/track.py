"""The vessel's track: putting a receiver's log on the footage's calendar, and where the vessel was at a given time."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from haulwatch.errors import HaulwatchError
from haulwatch.formats.times import utc_text
from haulwatch.position.nmea import ROLL_OVER, Fix

# Between two fixes this near, the vessel is taken to have gone straight.
MAX_BETWEEN_S = 300.0
MAX_AGE_S = 10.0
DAY_S = 86400
# Fixes further than this from any footage are another trip's.
NEAR_THE_TRIP_S = 7 * DAY_S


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


def by_time(fixes: Sequence[Fix], first_s: float, last_s: float) -> dict[float, Fix]:
    """The fixes near footage that runs between those times, by seconds since 1970."""
    earliest_s = first_s - NEAR_THE_TRIP_S
    # A receiver whose week count has rolled over is out by a whole number of periods.
    dated = {earliest_s + (f.utc.timestamp() - earliest_s) % ROLL_OVER.total_seconds(): f for f in fixes if f.utc}
    near = {
        time_s: fix
        for time_s, fix in (dated or _undated(fixes, first_s, last_s)).items()
        if time_s <= last_s + NEAR_THE_TRIP_S
    }
    if not near or min(near) > last_s + 60 or max(near) < first_s - 60:
        raise HaulwatchError(
            f"--nmea: no fix lies between {utc_text(first_s)} and {utc_text(last_s)}, the footage's time. "
            "If its names are in local time, give --timezone; if its clock was wrong, give --start."
        )
    return near


def _undated(fixes: Sequence[Fix], first_s: float, last_s: float) -> dict[float, Fix]:
    """Some receivers give only the time of day. That will do where just one date puts them beside the footage."""
    timed = [(at.hour * 3600 + at.minute * 60 + at.second, fix) for fix in fixes if (at := fix.time_of_day)]
    if not timed:
        raise HaulwatchError("--nmea: its fixes have no times")
    times_s = np.unwrap([time_s for time_s, _ in timed], period=DAY_S)
    days = range(math.ceil((first_s - times_s.max()) / DAY_S), math.floor((last_s - times_s.min()) / DAY_S) + 1)
    if len(days) > 1:
        raise HaulwatchError("--nmea: its fixes have no date, and fit more than one day; replay one day at a time")
    return {float(day * DAY_S + time_s): fix for day in days for time_s, (_, fix) in zip(times_s, timed, strict=True)}
