"""A trip against its skipper's logbook, haul by haul and species by species."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, tzinfo
from pathlib import Path

import numpy as np

from haulwatch.errors import HaulwatchError
from haulwatch.handover.differences import Line, Scales
from haulwatch.handover.logbook import Key, LoggedHaul, read_logbook
from haulwatch.trip.fish import Fish, Haul
from haulwatch.trip.names import Names
from haulwatch.trip.reading import read_counts
from haulwatch.trip.watching import Watching
from haulwatch.video.boxes import best_pairs

# A skipper writes the time from memory, and the first fish may come long after the first buoy.
SLACK_S = 2 * 3600


@dataclass(frozen=True)
class Matched:
    """A haul that only one side has lacks the other's number and time. Times are local, as ISO text."""

    haul: int | None
    start: str | None
    logbook_haul: str | None
    logbook_start: str | None
    watched: float | None
    lines: list[Line]
    others: dict[str, int]


@dataclass(frozen=True)
class Reconciliation:
    """`link` is the state of the log that was compared. `other_days` are those of the logbook's that were left out."""

    trip: str
    vessel: str
    link: int
    logbook: str
    logbook_sha256: str
    timezone: str
    tolerance: float
    differences: int
    unclear: int
    other_days: list[str]
    hauls: list[Matched]


def reconcile(trip: Path, logbook: Path, zone: tzinfo, tolerance: float) -> Reconciliation:
    with read_counts(trip) as log:
        watching, about = Watching.of(log), (log.trip_id, log.vessel, log.head.link)
    catch, hauls = watching.catch, watching.hauls
    names, timed = Names.of(catch), [haul for haul, _ in hauls if haul.haul and haul.start_utc and haul.end_utc]
    if not timed:
        raise HaulwatchError(f"{trip}: has no haul with a time to match by. For undated video, give replay --start")
    days = [each.astimezone(zone).date() for haul in timed for each in (haul.start_utc, haul.end_utc) if each]
    logged = read_logbook(logbook, names.by_name_or_code, [e.label for e in names.all], zone, (min(days), max(days)))
    try:
        haul_of = _paired(timed, logged, zone)
    except ValueError as error:
        raise HaulwatchError(f"{logbook}: {error}") from None
    rest = [each for place, each in enumerate(logged) if place not in haul_of]
    # One logbook may hold many trips.
    near = [each for each in rest if min(days) - timedelta(1) <= each.day <= max(days) + timedelta(1)]
    sides: list[tuple[Haul | None, list[Fish], list[LoggedHaul]]] = [(None, [], [each]) for each in near]
    for haul, fish in hauls:
        sides.append((haul, _renamed(fish, names), [logged[n] for n in sorted(haul_of) if haul_of[n] is haul]))
    used = {key for *_, own in sides for each in own for key in each.amounts}
    scales = Scales(used, {each.label for each in names.all if not each.catch}, tolerance)
    matched = sorted((_matched(*each, scales, zone) for each in sides), key=lambda e: e.start or e.logbook_start or "~")
    verdicts = Counter(line.verdict for each in matched for line in each.lines)
    return Reconciliation(
        *about,
        logbook=logbook.name,
        logbook_sha256=hashlib.sha256(logbook.read_bytes()).hexdigest(),
        timezone=str(zone),
        tolerance=tolerance,
        differences=verdicts["differs"],
        unclear=verdicts["unclear"],
        other_days=sorted(map(str, {each.day for each in rest} - {each.day for each in near})),
        hauls=matched,
    )


def _renamed(fish: Sequence[Fish], names: Names) -> list[Fish]:
    """As the logbook's names are: a wider list may have the model's name as an alias."""
    now = {label: names.find(label) for label in {each.label for each in fish}}
    return [replace(each, label=new.label, group=new.group) if (new := now[each.label]) else each for each in fish]


def _paired(hauls: Sequence[Haul], logged: Sequence[LoggedHaul], zone: tzinfo) -> dict[int, Haul]:
    """By position in the logbook. Raises ValueError with a message for the user."""
    spans_s = np.array([[end.timestamp() for end in (haul.start_utc, haul.end_utc) if end] for haul in hauls])
    times_s = np.array([np.nan if each.unix_s is None else each.unix_s for each in logged])
    pairs = _by_time(spans_s, times_s)
    require_the_right_zone(spans_s, times_s, zone)
    for day in {each.day for each in logged if each.unix_s is None}:
        theirs = [n for n, each in enumerate(logged) if each.day == day and each.unix_s is None]
        theirs.sort(key=lambda n: int(logged[n].name) if logged[n].name.isdecimal() else 0)
        starts = {n: datetime.fromtimestamp(span[0], zone) for n, span in enumerate(spans_s) if n not in pairs.values()}
        ours = [n for n in starts if starts[n].date() == day]
        if ours and len(ours) != len(theirs):
            raise ValueError(
                f"has {len(theirs)} haul(s) with no time on {day}, where the trip has {len(ours)}. Give times"
            )
        pairs |= zip(theirs, ours, strict=False)
    if not pairs:
        raise ValueError(
            f"none of its hauls is at the time of one of the trip's, which begin {_local(hauls[0].start_utc, zone)}"
        )
    return {theirs: hauls[ours] for theirs, ours in pairs.items()}


def require_the_right_zone(spans_s: np.ndarray, times_s: np.ndarray, zone: tzinfo) -> None:
    """With the wrong one, hauls that follow each other all day would still pair up, and wrongly."""
    shifted = {hours: times_s + 3600 * hours for hours in sorted(range(-14, 15), key=abs)}
    fits = {hours: len(set(_by_time(spans_s, each).values())) for hours, each in shifted.items()}
    usual_s = {hours: np.median(_apart_s(spans_s, each).min(0)) for hours, each in shifted.items()}
    best = max(shifted, key=lambda hours: (fits[hours], -usual_s[hours]))
    if fits[best] > max(fits[0], len(spans_s) / 2) and usual_s[best] <= usual_s[0] + SLACK_S / 4:
        raise ValueError(
            f"its times were taken as {zone}, and {fits[0]} of the trip's {len(spans_s)} hauls fit them. "
            f"{fits[best]} would fit some {abs(best)} hours {'later' if best > 0 else 'earlier'}: give --timezone"
        )


def _apart_s(spans_s: np.ndarray, times_s: np.ndarray) -> np.ndarray:
    """(times, spans)."""
    early_s, late_s = spans_s[:, 0] - times_s[:, None], times_s[:, None] - spans_s[:, 1]
    apart_s: np.ndarray = early_s.clip(0) + late_s.clip(0)
    apart_s[np.isnan(times_s)] = np.inf
    return apart_s


def _by_time(spans_s: np.ndarray, times_s: np.ndarray) -> dict[int, int]:
    """One to one, and then any other that lies within a haul: two strings with no long pause are one haul to us."""
    early_s, apart_s = spans_s[:, 0] - times_s[:, None], _apart_s(spans_s, times_s)
    lateness: np.ndarray = np.tanh(abs(early_s) / SLACK_S)
    gains: np.ndarray = 3 - apart_s / SLACK_S - lateness
    gains[apart_s > SLACK_S] = 0
    return {int(row): int(column) for row, column in (*np.argwhere(apart_s == 0), *best_pairs(gains))}


def _local(moment: datetime | None, zone: tzinfo) -> str | None:
    return moment.astimezone(zone).isoformat(timespec="minutes") if moment else None


def _matched(
    haul: Haul | None, fish: Sequence[Fish], logged: Sequence[LoggedHaul], scales: Scales, zone: tzinfo
) -> Matched:
    first = logged[0] if logged else None
    when = first and (_local(datetime.fromtimestamp(first.unix_s, zone), zone) if first.unix_s else str(first.day))
    amounts = Counter[Key]()
    for each in logged:
        amounts.update(each.amounts)
    return Matched(
        haul=haul.haul if haul else None,
        start=_local(haul.start_utc, zone) if haul else None,
        logbook_haul=", ".join(dict.fromkeys(each.name for each in logged if each.name)) or None,
        logbook_start=when or None,
        watched=haul.watched if haul else None,
        lines=scales.lines(amounts, fish),
        others=dict(Counter(each.label for each in fish if not each.catch)),
    )
