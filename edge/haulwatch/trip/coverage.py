"""The daemon's account of when it was not watching."""

from collections.abc import Iterable, Sequence

from haulwatch.formats.config import Camera
from haulwatch.formats.terms import Cause
from haulwatch.position.clock import Moment
from haulwatch.trip.columns import decoded
from haulwatch.trip.log import Log
from haulwatch.trip.records import Event, GapEnd, GapStart, LoggedObservation, Position


def set_gap(log: Log, camera: Camera, cause: Cause | None, moment: Moment, detail: str = "", ending: str = "") -> None:
    """From `moment` on the camera is unwatched for `cause`, or watched if that is None.

    `ending` is what there is to add about the gap that this closes.
    """
    if last := log.last(GapStart, camera=camera.name, video=None, path=None):
        ended = log.last(GapEnd, gap=last.id)
        if not ended and last.cause == cause:
            return
        # A camera's gaps never overlap, though a fault may be noticed long after it began.
        moment = _no_earlier(moment, (ended or last).moment)
        if not ended:
            end_gap(log, last, moment, ending)
    if cause:
        log.add(GapStart(camera=camera.name, source=camera.address, cause=cause, detail=detail or None, **vars(moment)))


def end_gap(log: Log, gap: GapStart, moment: Moment, detail: str = "") -> None:
    seconds = moment.seconds_since(gap.moment)
    log.add(GapEnd(gap=gap.id, seconds=seconds and round(seconds, 3), detail=detail or None, **vars(moment)))


def open_gaps(log: Log) -> list[GapStart]:
    query = "SELECT * FROM gaps WHERE boot_id IS NOT NULL AND id NOT IN (SELECT gap FROM gap_ends) ORDER BY id"
    return [decoded(GapStart, row) for row in log.sql.execute(query)]


def _no_earlier(moment: Moment, than: Moment) -> Moment:
    return than if than.boot_id == moment.boot_id and than.time_s > moment.time_s else moment


def running_since(log: Log) -> Event | None:
    """The last start, if no stop has followed it."""
    start, stop = (log.last(Event, kind=kind) for kind in ("start", "stop"))
    return start if start and (stop is None or stop.id < start.id) else None


def record_outage(log: Log, cameras: Iterable[Camera], now: Moment) -> bool:
    """If the last run ended with no chance to do so itself, open a gap from when it was last known to be watching."""
    since, start = log.pulse, running_since(log)
    if since is None and start:
        # The pulse is outside the chain, so its absence proves nothing.
        since = Moment(start.boot_id, start.time_s, start.utc, start.utc_trust)
        if seen := log.last(LoggedObservation, boot_id=start.boot_id):
            since = _no_earlier(since, Moment(start.boot_id, seen.start_s, seen.utc, seen.utc_trust or "none"))
        if fix := log.last(Position, boot_id=start.boot_id):
            since = _no_earlier(since, fix.moment)
    if since:
        cause = Cause.SERVICE_DOWN if since.boot_id == now.boot_id else Cause.POWER_LOST
        for camera in cameras:
            set_gap(log, camera, cause, since, "stopped without warning")
    return since is not None


def record_start(log: Log, cameras: Sequence[Camera], now: Moment) -> None:
    unclean = record_outage(log, cameras, now)
    for camera in () if unclean else cameras:
        set_gap(log, camera, Cause.SERVICE_DOWN, now, "starting")
    log.add_event("start", "after an unclean stop" if unclean else "", now)
    log.set_pulse(now)


def record_stop(log: Log, cameras: Sequence[Camera], settled: Moment, now: Moment, why: str) -> None:
    for camera in cameras:
        set_gap(log, camera, Cause.SERVICE_DOWN, settled, why)
    log.add_event("stop", why, now)
    log.set_pulse(None)
