"""A trip's totals, read and checked in SQL. That is many times quicker than reading each fish, which a season needs."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from haulwatch.errors import HaulwatchError
from haulwatch.formats.terms import Doubt, Outcome
from haulwatch.species.naming import Level
from haulwatch.trip.current import FISH, GAPS, Follower, write_current
from haulwatch.trip.folder import Traces
from haulwatch.trip.log import Head, Log
from haulwatch.trip.quick_check import faults_in_the_counts, was_begun_in_this_version
from haulwatch.trip.reading import read_as_stored, require_counts, scratch_log
from haulwatch.trip.schema import VERSION
from haulwatch.trip.spans import Spans
from haulwatch.trip.verify import verify

# A haul's first fish may come this long after its first hook, and a camera that is down sees none.
AROUND_A_HAUL_S = 120
_THE_REST = f"(SELECT * FROM {FISH} WHERE CAST(id AS TEXT) NOT IN (SELECT value FROM json_each(?)))"


class Lot(NamedTuple):
    """The fish of one label and outcome. `kg` is of those that are `weighed`."""

    label: str
    level: Level
    group: str | None
    catch: bool
    outcome: Outcome
    fish: int
    weighed: int
    kg: float
    unreviewed: int
    unfamiliar: int
    flagged: int


@dataclass(frozen=True)
class Digest:
    """`fault` is the first that its check found. `unwatched_s` is of the worst camera, in and around the hauls.

    `footage` has the heads of its videos' fingerprints, in order.
    """

    id: str
    head: Head
    footage: bytes
    vessel: str
    fault: str | None
    start_utc: str | None
    end_utc: str | None
    hauls: int
    hauling_s: float
    unwatched_s: float
    lots: list[Lot]


def read_digest(trip: Path, is_thorough: bool, without: Collection[str] = ()) -> Digest:
    """If it `is_thorough`, all that `verify` checks is checked. Raises HaulwatchError if it cannot be read.

    It leaves out the fish whose ids it is to do `without`.
    """
    traces = Traces.of(trip, with_media=False)
    with read_as_stored(trip) as stored:
        is_current = stored.version == VERSION
        # Records from before a migration are hashed in their old form.
        is_quick = is_current and not is_thorough and was_begun_in_this_version(stored)
        is_quick = is_quick and not traces.beyond(stored)
        fault = next(faults_in_the_counts(stored), None) if is_quick else _first_fault(trip)
        if is_current and not fault:
            return _read(stored, trip, None, without)
        # Its tables are not to be trusted, or are not there yet.
        with scratch_log(stored) as copy:
            if news := Follower(copy).news():
                write_current(copy, news)
            return _read(copy, trip, fault, without)


def has_passed(trip: Path, head: Head) -> bool:
    """Whether its log was once in that state."""
    with read_as_stored(trip) as log:
        return head.link <= log.head.link and log.head_at(head.link) == head


def _first_fault(trip: Path) -> str | None:
    try:
        verify(trip)
    except HaulwatchError as error:
        return str(error).removeprefix(f"{trip}: ").splitlines()[0]
    return None


def _read(log: Log, trip: Path, fault: str | None, without: Collection[str]) -> Digest:
    require_counts(log, trip)
    query = f"""SELECT min(trip_s), max(trip_s + coalesce(end_s - start_s, 0)), min(utc), max(utc) FROM {_THE_REST}
        WHERE catch AND haul AND trip_s IS NOT NULL GROUP BY haul"""
    hauls = log.sql.execute(query, (left_out := json.dumps([*without]),)).fetchall()
    times = [utc for haul in hauls for utc in haul[2:] if utc]
    return Digest(
        id=log.trip_id,
        head=log.head,
        footage=b"".join(head for (head,) in log.sql.execute("SELECT DISTINCT head FROM videos ORDER BY 1")),
        vessel=log.vessel,
        fault=fault,
        start_utc=min(times, default=None),
        end_utc=max(times, default=None),
        hauls=len(hauls),
        hauling_s=Spans(tuple(haul[:2]) for haul in hauls).seconds,
        unwatched_s=max(
            _unwatched_s(log, Spans((e[0] - AROUND_A_HAUL_S, e[1] + AROUND_A_HAUL_S) for e in hauls)), default=0
        ),
        lots=list(_lots(log, left_out)),
    )


def _unwatched_s(log: Log, hauling: Spans) -> Iterator[float]:
    """For each camera with a gap."""
    query = f"""SELECT camera, start_trip_s, coalesce(end_trip_s, start_trip_s + coalesce(seconds, ?)) FROM {GAPS}
        WHERE start_trip_s IS NOT NULL"""
    gaps = log.sql.execute(query, (AROUND_A_HAUL_S,)).fetchall()
    for camera in {each[0] for each in gaps}:
        yield (Spans(tuple(each[1:]) for each in gaps if each[0] == camera) & hauling).seconds


def _lots(log: Log, left_out: str) -> Iterator[Lot]:
    query = f"""SELECT label, level, "group", catch, outcome, count(*), count(weight_kg), total(weight_kg),
        sum(NOT is_named_by_reviewer), sum(doubt IS ? AND NOT is_named_by_reviewer), count(flag)
        FROM {_THE_REST} GROUP BY 1, 2, 3, 4, 5"""
    for label, level, group, is_catch, outcome, *figures in log.sql.execute(query, (str(Doubt.UNFAMILIAR), left_out)):
        yield Lot(label, level, group, bool(is_catch), Outcome(outcome), *figures)
