"""The daemon's own records: when it was not watching, and what happened to it."""

import sqlite3
from collections.abc import Sequence
from dataclasses import asdict, astuple

from haulwatch.formats.config import Camera
from haulwatch.position.clock import Moment
from haulwatch.position.nmea import Fix
from haulwatch.trip.chain import append

SERVICE_DOWN, POWER_LOST = "service down", "power lost"
_MOMENT = "boot_id, time_s, utc, utc_trust"


def add_event(connection: sqlite3.Connection, kind: str, detail: str, moment: Moment) -> None:
    append(connection, "events", kind=kind, detail=detail, **asdict(moment))


def last_summary_moment(connection: sqlite3.Connection) -> Moment | None:
    """Before the first summary, the moment of the first event."""
    row = connection.execute(f"""SELECT {_MOMENT} FROM events
        WHERE id = coalesce((SELECT max(id) FROM events WHERE kind = 'summary'), 1)""").fetchone()
    return Moment(*row) if row else None


def add_position(connection: sqlite3.Connection, fix: Fix, moment: Moment) -> None:
    append(
        connection, "positions", latitude=round(fix.latitude, 6), longitude=round(fix.longitude, 6), **asdict(moment)
    )


def set_gap(
    connection: sqlite3.Connection,
    camera: Camera,
    cause: str | None,
    moment: Moment,
    detail: str = "",
    ending: str = "",
) -> None:
    """From `moment` on the camera is unwatched for `cause`, or watched if that is None.

    `ending` is what there is to add about the gap that this closes.
    """
    query = f"SELECT id, cause, {_MOMENT} FROM gaps WHERE camera = ? AND boot_id IS NOT NULL ORDER BY id DESC LIMIT 1"
    last = connection.execute(query, (camera.name,)).fetchone()
    if last:
        began = Moment(*last[2:])
        ended = connection.execute(f"SELECT {_MOMENT} FROM gap_ends WHERE gap = ?", (last["id"],)).fetchone()
        if not ended and last["cause"] == cause:
            return
        # A camera's gaps never overlap, though a fault may be noticed long after it began.
        latest = Moment(*ended) if ended else began
        if latest.boot_id == moment.boot_id and latest.time_s > moment.time_s:
            moment = latest
        if not ended:
            seconds = moment.seconds_since(began)
            append(
                connection,
                "gap_ends",
                gap=last["id"],
                seconds=seconds and round(seconds, 3),
                detail=ending or None,
                **asdict(moment),
            )
    if cause:
        append(
            connection,
            "gaps",
            camera=camera.name,
            source=camera.address,
            cause=cause,
            detail=detail or None,
            **asdict(moment),
        )


def set_pulse(connection: sqlite3.Connection, settled: Moment) -> None:
    connection.execute("REPLACE INTO pulse VALUES (1, ?, ?, ?, ?)", astuple(settled))


def record_start(connection: sqlite3.Connection, cameras: Sequence[Camera], now: Moment) -> None:
    """Account for the time since the last run, if that ended with no chance to do so itself."""
    pulse = connection.execute(f"SELECT {_MOMENT} FROM pulse").fetchone()
    since = Moment(*pulse) if pulse else now
    cause = SERVICE_DOWN if since.boot_id == now.boot_id else POWER_LOST
    for camera in cameras:
        set_gap(connection, camera, cause, since, "stopped without warning" if pulse else "starting")
    add_event(connection, "start", "after an unclean stop" if pulse else "", now)
    set_pulse(connection, now)


def record_stop(
    connection: sqlite3.Connection, cameras: Sequence[Camera], settled: Moment, now: Moment, why: str
) -> None:
    for camera in cameras:
        set_gap(connection, camera, SERVICE_DOWN, settled, why)
    add_event(connection, "stop", why, now)
    connection.execute("DELETE FROM pulse")
