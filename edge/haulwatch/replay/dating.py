"""When each file began. Names, containers and lengths are weighed against each other, a camera's series at a time."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timezone, tzinfo
from itertools import pairwise

from haulwatch.formats.times import utc_text
from haulwatch.replay.names import chapter_of
from haulwatch.replay.survey import Survey
from haulwatch.trip.footage import MAX_JOIN_S

ZONE_STEP_S, LARGEST_ZONE_S = 900, 14 * 3600
Note = Callable[[str], None]


def outline(series: str) -> str:
    """Without serial numbers. A camera's number is short."""
    return re.sub(r"\d{4,}|[1-9]\d\d(?!.*/)", "", series)


def dated(surveys: Sequence[Survey], zone: tzinfo | None, note: Note) -> list[Survey]:
    """In the same order. `zone` is that of the times in names, and `note` hears of each conflict."""
    series = defaultdict(list)
    for place, each in enumerate(surveys):
        series[each.configured_camera, outline(each.name.series)].append(place)
    found: dict[int, Survey] = {}
    for places in series.values():
        files = _by_containers([surveys[place] for place in places], note)
        found.update(zip(places, _with_true_lengths(_by_names(files, zone, note), note), strict=True))
    return [found[place] for place in range(len(surveys))]


def _by_containers(files: list[Survey], note: Note) -> list[Survey]:
    """A GoPro's chapters all state when the first began. So do pieces cut from one recording, in no known order."""
    counts, starts_s = Counter(each.written_s for each in files), dict[int, float]()
    chapters = sorted((found, n) for n, each in enumerate(files) if (found := chapter_of(each.path)))
    for ((recording, chapter), earlier), (following, later) in pairwise(chapters):
        first_s = files[earlier].written_s
        if following == (recording, chapter + 1) and first_s is not None and files[later].written_s == first_s:
            starts_s[later] = starts_s.setdefault(earlier, first_s) + files[earlier].seconds
    for place, each in enumerate(files):
        if each.written_s is not None and counts[each.written_s] == 1:
            starts_s[place] = each.written_s
    if shared := [e for n, e in enumerate(files) if e.written_s and n not in starts_s and not e.name.written]:
        note(f"{_some(shared)}: the time in the container is another file's too, so it is not used")
    return [replace(e, unix_s=starts_s[n], utc_trust="container") if n in starts_s else e for n, e in enumerate(files)]


def _by_names(files: list[Survey], zone: tzinfo | None, note: Note) -> list[Survey]:
    """A container's time is often that of a later copy, so a plain name comes first. But it may be in local time."""
    named_s = _named_times(files, zone or timezone.utc, note)
    apart_s = {n: stated_s - time_s for n, time_s in named_s.items() if (stated_s := files[n].unix_s) is not None}
    shifts_s = {n: round(each / ZONE_STEP_S) * ZONE_STEP_S for n, each in apart_s.items() if _is_a_zone(each)}
    at_odds = [files[n] for n in apart_s if n not in shifts_s]
    if doubtful := [files[n] for n in named_s if files[n].name.is_doubtful]:
        if at_odds or _are_crowded([(named_s[n], files[n].seconds) for n in named_s]):
            note(f"{_some(doubtful)}: the digits in the name do not fit as a time, and are taken for a serial number")
            return files
        first = next(n for n in named_s if files[n].name.is_doubtful)
        note(f"{_some(doubtful)}: the digits in the name are taken for a time, {utc_text(named_s[first])} in the first")
    if at_odds := at_odds or [files[n] for n in shifts_s if zone and shifts_s[n]]:
        note(f"{_some(at_odds)}: the name and the container give different times. The name's is taken")
    usual_s = Counter(shifts_s.values()).most_common(1)[0][0] if 2 * len(shifts_s) > len(apart_s) else 0

    def timed(place: int, file: Survey) -> Survey:
        if place not in named_s or (zone is None and place in shifts_s):
            return file
        is_local = zone is None and file.name.written is not None and file.name.written.zone is None
        return replace(file, unix_s=named_s[place] + usual_s * is_local, utc_trust="file name")

    return [timed(*each) for each in enumerate(files)]


def _is_a_zone(apart_s: float) -> bool:
    return abs(apart_s) <= LARGEST_ZONE_S and (apart_s + MAX_JOIN_S) % ZONE_STEP_S <= 2 * MAX_JOIN_S


def _are_crowded(spans: list[tuple[float, float]]) -> bool:
    """Whether most would begin well before the last had ended."""
    early = [
        later_s - start_s < 0.8 * seconds - MAX_JOIN_S / 2
        for (start_s, seconds), (later_s, _) in pairwise(sorted(spans))
    ]
    return 2 * sum(early) > len(early)


def _named_times(files: list[Survey], zone: tzinfo, note: Note) -> dict[int, float]:
    """By place. When the clocks go back, an hour's names could each be two times. The one that adjoins is right."""
    both_s = {n: {w.unix_s(zone, 0), w.unix_s(zone, 1)} for n, e in enumerate(files) if (w := e.name.written)}
    settled = {n: min(times_s) for n, times_s in both_s.items() if len(times_s) == 1}
    if not (unsettled := {n: sorted(times_s) for n, times_s in both_s.items() if n not in settled}):
        return settled
    first_s, last_s = min(map(min, unsettled.values())), max(map(max, unsettled.values()))
    near = {n: time_s for n, time_s in settled.items() if first_s - 2 * 86400 < time_s < last_s + 86400}
    while unsettled:
        starts_s, ends_s = sorted(near.values()), sorted(time_s + files[n].seconds for n, time_s in near.items())
        fitting = (
            (n, time_s)
            for n, times_s in unsettled.items()
            for time_s in times_s
            if not _is_among(time_s, starts_s)
            and (
                _is_among(time_s, ends_s)
                or _is_among(time_s + files[n].seconds, starts_s)
                or _is_among(time_s, [files[n].unix_s or 0])
            )
        )
        place, time_s = next(fitting, None) or _across_the_change(files, unsettled, starts_s, note)
        settled[place] = near[place] = time_s
        del unsettled[place]
    return dict(sorted(settled.items()))


def _across_the_change(
    files: list[Survey], unsettled: dict[int, list[float]], taken_s: list[float], note: Note
) -> tuple[int, float]:
    """A file whose end, in the first hour, is another's start in the second. Else the first time that is free."""
    seconds_s = sorted(times_s[1] for times_s in unsettled.values())
    for place, (first_s, _) in unsettled.items():
        if _is_among(first_s + files[place].seconds, seconds_s) and not _is_among(first_s, taken_s):
            return place, first_s
    place, times_s = min(unsettled.items(), key=lambda each: each[1])
    time_s = times_s[_is_among(times_s[0], taken_s)]
    note(f"{files[place].path}: the clocks changed then, so its name could be two times. {utc_text(time_s)} is taken")
    return place, time_s


def _is_among(time_s: float, ordered_s: list[float]) -> bool:
    place = bisect_left(ordered_s, time_s - MAX_JOIN_S)
    return place < len(ordered_s) and ordered_s[place] <= time_s + MAX_JOIN_S


def _with_true_lengths(files: list[Survey], note: Note) -> list[Survey]:
    """A jump in a file's timestamps is a pause, unless the next file shows that there was no time for one."""
    starts_s = sorted(each.unix_s for each in files if each.unix_s is not None)

    def mended(file: Survey) -> Survey:
        if (
            file.unix_s is None
            or file.jumped_s <= 2 * MAX_JOIN_S
            or not _is_among(file.end_unix_s - file.jumped_s, starts_s)
        ):
            return file
        note(
            f"{file.path}: its timestamps jump by {file.jumped_s:.0f} s, but the next file shows that no time was lost"
        )
        return replace(file, seconds=file.seconds - file.jumped_s, recording=replace(file.recording, closes_jumps=True))

    return list(map(mended, files))


def _some(files: list[Survey]) -> str:
    return f"{files[0].path}" + f" and {len(files) - 1} more" * (len(files) > 1)
