"""Putting a drive's files in order: which camera filmed each, and which follow one another without a break."""

import math
import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from haulwatch.errors import HaulwatchError
from haulwatch.formats.config import is_view_of
from haulwatch.replay.dating import outline
from haulwatch.replay.names import read_name
from haulwatch.replay.survey import Survey
from haulwatch.trip.footage import MAX_ROUNDING_S
from haulwatch.trip.records import Video

# Some recorders begin each file with the last seconds of the one before. Under a second is rounding.
REPEAT_BOUNDS_S = (1.0, 30.0)
_CHANNEL = re.compile(r"(?:ch|channel|cam|camera)(\d{1,3})", re.IGNORECASE)
Run = list[Survey]


def in_runs(surveys: Sequence[Survey], unix_s: float | None, consecutive: bool) -> list[Run]:
    """`unix_s` is when the earliest file begins. With `consecutive`, each camera's files follow on as given."""
    if unix_s is not None:
        surveys = _started_at(surveys, unix_s, consecutive)
    runs: list[Run] = []
    for configured_camera in dict.fromkeys(each.configured_camera for each in surveys):
        files = [each for each in surveys if each.configured_camera == configured_camera]
        if consecutive:
            runs += _chained(files)
            continue
        runs += [[each] for each in files if each.unix_s is None]
        runs += [run for lane in _lanes([each for each in files if each.unix_s is not None]) for run in _runs_of(lane)]
    if any(each.recording.track_file for each in surveys):
        runs = [[each] for run in runs for each in run]
    return sorted(runs, key=lambda run: run[0].unix_s or math.inf)


def _started_at(surveys: Sequence[Survey], unix_s: float, consecutive: bool) -> list[Survey]:
    if known := [each.unix_s for each in surveys if each.unix_s is not None]:
        shift_s = unix_s - min(known)
        return [e if e.unix_s is None else replace(e, unix_s=e.unix_s + shift_s, utc_trust="option") for e in surveys]
    firsts = {each.configured_camera: each.path for each in reversed(surveys)}
    if len(surveys) > len(firsts) and not consecutive:
        raise HaulwatchError(
            "--start dates only the first file. If the others follow it with no break, add --consecutive"
        )
    return [
        replace(e, unix_s=unix_s, utc_trust="option") if e.path == firsts[e.configured_camera] else e for e in surveys
    ]


def _chained(files: list[Survey]) -> list[Run]:
    """Nobody knows how much time a lost file held, so no start is carried past one."""
    runs: list[Run] = []
    for each in files:
        if not runs or each.follows_a_loss:
            runs.append([each])
        elif each.unix_s is None and runs[-1][-1].unix_s is not None:
            runs[-1].append(replace(each, unix_s=runs[-1][-1].end_unix_s, utc_trust="option"))
        else:
            runs[-1].append(each)
    return runs


def _may_follow(earlier: Survey, later: Survey) -> bool:
    return _is_a_repeat(earlier.end_unix_s - (later.unix_s or 0), earlier.seconds, later.seconds)


def _is_a_repeat(overlap_s: float, *lengths_s: float) -> bool:
    """Whether one camera's files of those lengths may overlap by that much."""
    return overlap_s < max(REPEAT_BOUNDS_S[0], min(REPEAT_BOUNDS_S[1], min(lengths_s) / 2))


def _lanes(files: list[Survey]) -> list[list[Survey]]:
    """One for each camera. Series that were filmed at the same time must be from different ones."""
    series = defaultdict(list)
    for each in sorted(files, key=lambda each: each.unix_s or 0):
        series[each.name.series].append(each)
    lanes: list[list[Survey]] = []
    for members in series.values():
        free = [
            lane
            for lane in lanes
            if _may_follow(lane[-1], members[0]) and not _are_two_channels(_words(lane[-1]), _words(members[0]))
        ]
        if free:
            max(free, key=lambda lane: len(_words(lane[-1]) & _words(members[0]))).extend(members)
        else:
            lanes.append(members)
    if len(lanes) < 2:
        return lanes
    common = set.intersection(*(_words(lane[0]) for lane in lanes))
    names = [" ".join(sorted(_words(lane[0]) - common)) for lane in lanes]
    names = [name if name and names.count(name) == 1 else f"{name} {n}".strip() for n, name in enumerate(names, 1)]
    return [[replace(e, camera=f"{e.camera} {name}") for e in lane] for lane, name in zip(lanes, names, strict=True)]


def _are_two_channels(words: set[str], other: set[str]) -> bool:
    """Such as `ch01` and `ch02`, which are two cameras even while only one is filming."""
    ours, theirs = ({int(found[1]) for each in some if (found := _CHANNEL.fullmatch(each))} for some in (words, other))
    return bool(ours and theirs) and ours != theirs


def _words(survey: Survey) -> set[str]:
    return _words_in(survey.name.series, survey.path)


def _words_in(series: str, path: Path) -> set[str]:
    return set(re.findall(r"[^\W_]+", outline(series.removesuffix(path.suffix))))


def beside_the_logged(runs: list[Run], logged: Sequence[Video], pattern: re.Pattern[str] | None) -> list[Run]:
    """Named as if the logged videos had been given too: a series keeps its camera, and another at its time is apart."""
    dated = sorted(
        ((e, _words_in(read_name(Path(e.path), pattern).series, Path(e.path))) for e in logged if e.unix_s is not None),
        key=lambda each: each[0].unix_s or 0,
    )
    longest_s, cameras = (
        max((video.seconds for video in logged), default=0),
        defaultdict[frozenset[str], dict[str, None]](dict),
    )
    for video, words in dated:
        cameras[frozenset(words)][video.camera] = None

    def name_for(file: Survey) -> str:
        words, own = _words(file), file.configured_camera
        if camera := next((name for name in cameras[frozenset(words)] if is_view_of(name, own)), None):
            return camera
        span_s = (file.unix_s or 0) - longest_s, file.end_unix_s
        near = dated[slice(*(bisect(dated, time_s, key=lambda each: each[0].unix_s or 0) for time_s in span_s))]
        rival = next(
            (its for video, its in near if video.camera == file.camera and _is_another_view(file, video)), None
        )
        logged_as_its = (set(its) for its, names in cameras.items() if file.camera in names)
        rival = rival or next((its for its in logged_as_its if _are_two_channels(words, its)), None)
        return file.camera if rival is None else f"{file.camera} {' '.join(sorted(words - rival)) or 2}"

    def named(run: Run) -> Run:
        camera = run[0].camera if run[0].unix_s is None else name_for(run[0])
        return [replace(each, camera=camera) for each in run]

    return list(map(named, runs))


def _is_another_view(file: Survey, video: Video) -> bool:
    overlap_s = min(file.end_unix_s, (video.unix_s or 0) + video.seconds) - max(file.unix_s or 0, video.unix_s or 0)
    return video.head != file.fingerprint.head and not _is_a_repeat(overlap_s, file.seconds, video.seconds)


def _runs_of(lane: list[Survey]) -> list[Run]:
    """Files that seem to overlap are each played whole, and their pictures then say what they share."""
    runs = [lane[:1]]
    for each in lane[1:]:
        overlap_s = runs[-1][-1].end_unix_s - (each.unix_s or 0)
        if -MAX_ROUNDING_S <= overlap_s < REPEAT_BOUNDS_S[0]:
            runs[-1].append(each)
        else:
            runs.append([each])
    return runs
