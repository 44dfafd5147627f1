"""The vessel's track: adding an NMEA log to it, and where it was at a given time."""

import sqlite3

import numpy as np

from haulwatch.formats.times import unix_s_of, utc_text
from haulwatch.position.nmea import Fix
from haulwatch.trip.chain import append
from haulwatch.trip.database import transaction

KEPT_EVERY_S = 10.0
# Between two fixes this near, the vessel is taken to have gone straight. Elsewhere one must be as near as the second.
MAX_BETWEEN_S, MAX_BEYOND_S = 300.0, 10.0


def add_fixes(connection: sqlite3.Connection, dated: dict[float, Fix]) -> None:
    """Fixes by seconds since 1970, thinned. Those that the log has already are passed over."""
    times_s = sorted(dated)
    known, kept_s = {utc for (utc,) in connection.execute("SELECT utc FROM positions")}, -np.inf
    with transaction(connection):
        for time_s, next_s in zip(times_s, [*times_s[1:], np.inf], strict=False):
            if next_s - kept_s > KEPT_EVERY_S:
                kept_s, fix, utc = time_s, dated[time_s], utc_text(time_s)
                if utc not in known:
                    place = {"latitude": round(fix.latitude, 6), "longitude": round(fix.longitude, 6)}
                    append(connection, "positions", **place, utc=utc, utc_trust="gps")


def vessel_track(connection: sqlite3.Connection) -> np.ndarray:
    """Rows of seconds since 1970, latitude and longitude. Longitude runs on past 180, as in the Aleutians it must."""
    query = "SELECT utc, latitude, longitude FROM positions WHERE utc IS NOT NULL ORDER BY utc"
    track = np.reshape([(unix_s_of(utc), *place) for utc, *place in connection.execute(query)], (-1, 3))
    track[:, 2] = np.unwrap(track[:, 2], period=360)
    return track


def position_at(track: np.ndarray, time_s: float) -> tuple[float, float] | tuple[None, None]:
    after = int(track[:, 0].searchsorted(time_s))
    near = track[max(after - 1, 0) : after + 1]
    if len(near) < 2 or near[1, 0] - near[0, 0] > MAX_BETWEEN_S:
        near = near[np.abs(near[:, 0] - time_s) <= MAX_BEYOND_S]
    if not len(near):
        return None, None
    latitude, longitude = (float(np.interp(time_s, near[:, 0], near[:, column])) for column in (1, 2))
    return round(latitude, 6), round((longitude + 180) % 360 - 180, 6)
