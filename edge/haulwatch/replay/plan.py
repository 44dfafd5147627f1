"""From what was found to what will be played, and in what order. Nothing is decoded or written."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from pathlib import Path

from haulwatch.errors import HaulwatchError
from haulwatch.formats.config import Config
from haulwatch.replay.dating import dated
from haulwatch.replay.finding import Found
from haulwatch.replay.names import camera_of
from haulwatch.replay.ordering import Run, in_runs
from haulwatch.replay.survey import Survey, survey
from haulwatch.system.progress import progress
from haulwatch.trip.footage import SECOND_STREAM
from haulwatch.video.files import UnreadableVideo

MAX_NAMED = 10


@dataclass(frozen=True)
class Timing:
    """`zone` and `pattern` are those of the times in names. See `in_runs` for `unix_s` and `consecutive`."""

    zone: tzinfo | None = None
    pattern: re.Pattern[str] | None = None
    unix_s: float | None = None
    consecutive: bool = False


@dataclass
class Plan:
    """`unreadable` has the path, camera and cause of all that may hold fish and cannot be counted.

    `notes` are for the user: what is left out, and what does not agree.
    """

    runs: list[Run] = field(default_factory=list)
    unreadable: list[tuple[Path, str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def make_plan(found: Found, config: Config, timing: Timing, briefly: bool = False) -> Plan:
    """See `survey` for `briefly`."""
    plan = Plan()
    for cause, paths in found.passed_over.items():
        plan.notes += [f"Passed over {path}: {cause}" for path in paths[:MAX_NAMED]]
        if folders := sorted({str(path.parent) for path in paths[MAX_NAMED:]}):
            plan.notes.append(f"Passed over {len(paths) - MAX_NAMED} more like that, in {', '.join(folders)}")
    for path, cause in found.unreadable:
        plan.unreadable.append((path, _camera_if_known(path, config), cause))
    surveys = _without_copies(_surveyed(found, config, timing, briefly, plan), briefly, plan)
    plan.notes += [f"Skipped {path}: {cause}" for path, _, cause in plan.unreadable]
    plan.runs = in_runs(dated(surveys, timing.zone, plan.notes.append), timing.unix_s, timing.consecutive)
    _note_unknown_times(plan, config, timing)
    return plan


def _camera_if_known(path: Path, config: Config) -> str:
    try:
        return camera_of(path, config).name
    except HaulwatchError:
        return ""


def _surveyed(found: Found, config: Config, timing: Timing, briefly: bool, plan: Plan) -> list[Survey]:
    cameras, surveys = [camera_of(each.path, config, each.given).name for each in found.recordings], list[Survey]()
    lost: dict[str, bool] = {}
    with progress("Surveying", len(cameras), transient=True) as advance:
        for recording, camera in zip(found.recordings, cameras, strict=True):
            try:
                file = survey(recording, camera, timing.pattern, briefly)
            except UnreadableVideo as error:
                plan.unreadable.append((recording.path, camera, str(error).removeprefix(f"{recording.path}: ")))
                lost[camera] = True
            else:
                surveys.append(replace(file, follows_a_loss=lost.get(camera, False)))
                lost[camera] = file.is_unfinished
                if file.other_streams:
                    plan.unreadable.append((file.path, camera, SECOND_STREAM))
            advance(1)
    return surveys


def _without_copies(surveys: list[Survey], briefly: bool, plan: Plan) -> list[Survey]:
    """Those that are byte for byte within another need not be played to be sure of it."""
    kept: dict[bytes, list[Survey]] = defaultdict(list)
    for each in sorted(surveys, key=lambda e: (-e.frames, -e.seconds, e.name.written is None, e.written_s is None)):
        alike = kept[each.fingerprint.head]
        same = (other for other in alike if each.fingerprint.is_within(other.fingerprint))
        if original := next(
            (e for e in same if not briefly or e.path.stat().st_size == each.path.stat().st_size), None
        ):
            said = (
                f"has the size and the start of {original.path}; a copy is"
                if briefly
                else f"a copy of {original.path};"
            )
            plan.notes.append(f"{each.path}: {said} not counted again")
        else:
            alike.append(each)
    chosen = {id(each) for alike in kept.values() for each in alike}
    return [each for each in surveys if id(each) in chosen]


def _note_unknown_times(plan: Plan, config: Config, timing: Timing) -> None:
    files = [each for run in plan.runs for each in run]
    named = (each.name.written for each in files if each.utc_trust == "file name")
    if timing.zone is None and any(each and each.zone is None for each in named):
        plan.notes.append("Times in file names are taken as UTC. If they are not, give --timezone, and a new --out.")
    if timing.pattern and (unread := [each for each in files if each.name.written is None]):
        plan.notes.append(f"--time-pattern does not fit {len(unread)} of {len(files)} files, such as {unread[0].path}")
    elif unread := [
        e for e in files if e.unix_s is None and re.search(r"(?<!\d)20\d\d(?!\d)|20[2-6]\d[01]\d", e.name.series)
    ]:
        plan.notes.append(f"{unread[0].path}: no time can be read from it. If it has one, give --time-pattern")
    lines = {camera.name: camera.line.casefold() for camera in config.cameras if camera.line}
    for name in dict.fromkeys(each.configured_camera for each in files if each.unix_s is None):
        if list(lines.values()).count(lines.get(name, "")) > 1:
            plan.notes.append(
                f"{name}: its files have no times, so its line's fish may be counted twice. Give --start."
            )
