"""Ending a trip: a sealed copy of its log goes to ended/ with its pictures, and a new log takes its place.

The copy and the new log are both made beside the running one, which is untouched until they are whole. So a kill or
a full disk leaves the trip either running or ended. A daemon needs no telling: at its next turn it finds a new log.
"""

import re
import shutil
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from haulwatch.formats.config import Config
from haulwatch.formats.times import unix_s_of, utc_text
from haulwatch.position.clock import Clock, Moment
from haulwatch.system.disk import locked, sync
from haulwatch.trip.computing import last_computing
from haulwatch.trip.coverage import end_gap, open_gaps, record_outage, running_since
from haulwatch.trip.folder import ENDED, ENDING_PREFIX, LOG_FILE, NEXT_LOG, NEXT_LOG_FOLDER, REPORTS_LOCK, finish_ending
from haulwatch.trip.keys import SigningKey
from haulwatch.trip.log import Head, Log
from haulwatch.trip.reading import require_counts
from haulwatch.trip.records import Count, Event, GapStart, Position, Seal, Setup, Video
from haulwatch.trip.reels import close_abandoned_reels, log_closed_reels
from haulwatch.trip.summary import add_daily_summary, day_began
from haulwatch.trip.writing import LOSSES, TURN_TIMEOUT_S, TripWriter

TRIP_BEGAN, TRIP_ENDED = "trip began", "trip ended"


def sealed_message(head: Head) -> bytes:
    return f"seal {head.link} {head.hash}".encode()


def has_begun(log: Log) -> bool:
    """Whether anything has been watched, or lost, since the last trip ended."""
    return bool(log.last_id(Count) or log.last_id(Video)) or any(log.last(Event, kind=k) for k in ("start", *LOSSES))


def end_trip(writer: TripWriter, config: Config, key: SigningKey, clock: Clock, is_watching: bool) -> Path:
    """Returns the ended trip's folder. `writer` is of no more use. `is_watching` says that a daemon is running."""
    trip, scratch = writer.trip, writer.trip / ENDED / NEXT_LOG_FOLDER
    with locked(trip / REPORTS_LOCK, TURN_TIMEOUT_S), writer.turn() as log:
        require_counts(log, trip)
        if not is_watching:
            close_abandoned_reels(trip)
        log_closed_reels(writer)
        now = _now(log, clock)
        vessel = log.vessel or config.vessel
        name = _name(vessel, now, log.head)
        sealed = trip / ENDED / f"{ENDING_PREFIX}{name}"
        _discard_unfinished(trip / ENDED)
        try:
            sealed.mkdir(parents=True)
            log.copy_to(sealed / LOG_FILE)
            with closing(TripWriter(sealed)) as old, closing(TripWriter(scratch)) as new:
                with old.transaction():
                    carried = _seal(old.log, name, config.model_copy(update={"vessel": vessel}), key, now, is_watching)
                with new.transaction():
                    _begin(new.log, old.log, name, config.vessel, carried, now, is_watching)
                old.log.set_pulse(None)
                old.log.check_soundness()
                # As one file, it can be copied by any means, and read on any drive.
                old.log.sql.execute("PRAGMA journal_mode = DELETE")
            for each in (sealed / LOG_FILE, sealed, sealed.parent, scratch / LOG_FILE):
                sync(each)
            (scratch / LOG_FILE).replace(trip / NEXT_LOG)
            sync(trip)
            finish_ending(trip)
        finally:
            if not (trip / NEXT_LOG).exists():
                _discard_unfinished(trip / ENDED)
    return trip / ENDED / name


def _discard_unfinished(ended: Path) -> None:
    """Until the next log is in place, these hold only copies."""
    for folder in (*ended.glob(f"{ENDING_PREFIX}*"), ended / NEXT_LOG_FOLDER):
        shutil.rmtree(folder, ignore_errors=True)


def _now(log: Log, clock: Clock) -> Moment:
    """Only the daemon hears the GPS, so its last fix is carried on."""
    now, fix = clock.now(), log.last(Position, boot_id=clock.boot_id)
    if now.utc_trust.startswith("gps") or not (fix and fix.utc and fix.moment.utc_trust.startswith("gps")):
        return now
    return replace(now, utc=utc_text(unix_s_of(fix.utc) + now.time_s - fix.moment.time_s), utc_trust="gps-held")


def _name(vessel: str, now: Moment, head: Head) -> str:
    """Fit for any file system."""
    words = re.findall(r"[A-Za-z0-9]+", vessel)
    return "-".join(["-".join(words)[:30] or "trip", now.utc[:10] if now.utc else "undated", head.hash[:8]])


def _seal(log: Log, name: str, config: Config, key: SigningKey, now: Moment, is_watching: bool) -> list[GapStart]:
    """Returns the gaps that were open, which go on in the next trip."""
    if not is_watching:
        record_outage(log, config.cameras, now)
    carried, began = open_gaps(log), day_began(log)
    for gap in carried:
        end_gap(log, gap, now)
    log.add_event(TRIP_ENDED, name, now)
    add_daily_summary(log, config.vessel, began.utc[:10] if began and began.utc else "undated", now, key)
    log.add(Seal(public_key=key.public.raw, signature=key.sign(sealed_message(log.head))))
    return carried


def _begin(
    log: Log, before: Log, name: str, vessel: str, gaps: Sequence[GapStart], now: Moment, is_watching: bool
) -> None:
    log.add_event(TRIP_BEGAN, f"after {name}, whose seal is {before.head.hash}", now)
    for gap in gaps:
        log.add(replace(gap, **vars(now)))
    if (setup := before.last(Setup)) and not before.is_of_another_vessel(vessel):
        log.add(setup)
    if is_watching and running_since(before):
        log.add_event("start", "carried on from the trip before", now)
        for each in last_computing(before):
            log.add(replace(each, **vars(now)))
        log.set_pulse(before.pulse)
