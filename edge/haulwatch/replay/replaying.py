"""Recorded footage through the pipeline and into a trip."""

import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from haulwatch.counting.counter import Counter
from haulwatch.errors import HaulwatchError
from haulwatch.formats.config import Config
from haulwatch.inference.model import Model
from haulwatch.pipeline import counter_for
from haulwatch.position.nmea import Fix
from haulwatch.position.track import Place, by_time
from haulwatch.replay.archive import Archive
from haulwatch.replay.finding import Found
from haulwatch.replay.ordering import beside_the_logged
from haulwatch.replay.plan import Timing, make_plan
from haulwatch.replay.playing import play, set_down
from haulwatch.replay.skimming import kept_comparable
from haulwatch.replay.stretch_writer import log_played
from haulwatch.replay.stretches import Stretch, stretches_of
from haulwatch.replay.survey import Survey
from haulwatch.replay.workers import Played, played_elsewhere
from haulwatch.reports.all_reports import write_reports
from haulwatch.system.process import Stopwatch
from haulwatch.system.progress import progress, say
from haulwatch.trip.facts import warn_of_misspellings
from haulwatch.trip.fish import Fish
from haulwatch.trip.folder import delete_unlogged_pictures
from haulwatch.trip.footage import add_fixes, add_unreadable, current_videos
from haulwatch.trip.log import Log
from haulwatch.trip.reading import log_errors
from haulwatch.trip.records import Event, Setup
from haulwatch.trip.writing import TripWriter, claim
from haulwatch.video.clips import ClipCutter
from haulwatch.video.fingerprint import Fingerprint
from haulwatch.video.frames import Frame

FRAMES_A_STEP = 50


@dataclass(frozen=True)
class Choices:
    timing: Timing = field(default_factory=Timing)
    fixes: Sequence[Fix] = ()
    clips: bool = True
    jobs: int = 1
    scheduler: str | None = None


@dataclass
class Replayed:
    """`faults` counts the recordings that could not be counted in full. `fish` are the whole trip's."""

    frames: int = 0
    faults: int = 0
    seconds: float = 0.0
    fish: list[Fish] = field(default_factory=list)
    stopwatch: Stopwatch = field(default_factory=Stopwatch)

    @property
    def fps(self) -> float:
        return self.frames / self.seconds


def replay(
    found: Found,
    model: Model,
    config: Config,
    trip: Path,
    choices: Choices = Choices(),
    on_frame: Callable[[Frame], None] = lambda frame: None,
) -> Replayed:
    """Each stretch is logged whole or not at all, so an interrupted replay can simply be run again."""
    result, started = Replayed(), time.perf_counter()
    plan = make_plan(found, config, choices.timing)
    for note in plan.notes:
        say(note)
    runs, archive = plan.runs, Archive()
    fixes = _dated(choices.fixes, [each for run in runs for each in run if each.unix_s is not None])
    with claim(trip), log_errors(trip), closing(TripWriter(trip)) as writer:
        writer.require_unsealed()
        with writer.transaction() as log:
            _require_same_trip(log, config, model, trip)
            runs = beside_the_logged(runs, videos := current_videos(log), choices.timing.pattern)
            logged = {each.path for run in runs for each in run if _is_logged(log, each, model, config)}
            add_unreadable(log, plan.unreadable)
            add_fixes(log, fixes)
            # Release 0.1.0 left pictures behind when it was interrupted, under whatever masks it had.
            if any(camera.privacy for camera in config.cameras) and not log.last_id(Event):
                delete_unlogged_pictures(trip)
        stretches = [each for run in runs for each in stretches_of(run, lambda file: file.path in logged)]
        stretches = kept_comparable(stretches, runs, videos)
        counter = counter_for(model, config)
        with_clips = {camera.name for camera in config.cameras if camera.keeps_clips and choices.clips}
        try:
            with closing(_played(stretches, model, config, choices, result.stopwatch, on_frame)) as played:
                for each, stretch in zip(played, stretches, strict=True):
                    has_clips = stretch.files[0].configured_camera in with_clips
                    _log_stretch(writer, archive, stretch, each, counter, has_clips, result)
        finally:
            with result.stopwatch.timing("log"):
                result.fish = write_reports(trip).fish
    result.faults += len(plan.unreadable)
    result.seconds = time.perf_counter() - started
    return result


def _log_stretch(
    writer: TripWriter,
    archive: Archive,
    stretch: Stretch,
    played: Played,
    counter: Counter,
    with_clips: bool,
    result: Replayed,
) -> None:
    setup, events = played
    with (
        set_down(events, writer.trip) as (tracks, ending),
        result.stopwatch.timing("log"),
        writer.transaction() as log,
        ClipCutter() as cutter,
    ):
        clips = cutter if with_clips else None
        result.faults += log_played(log, archive, stretch, setup, counter, (tracks, ending), writer.trip, clips)
        result.frames += ending.frames


def _require_same_trip(log: Log, config: Config, model: Model, trip: Path) -> None:
    remedy = "Give --out a new folder"
    if log.is_of_another_vessel(config.vessel):
        given = f"is for {config.vessel!r}" if config.vessel else "names no vessel"
        raise HaulwatchError(f"{trip}: is a trip of {log.vessel!r}, and the config {given}. {remedy}")
    if log.last_id(Setup) and log.holds_proposals != model.bundle.manifest.taxonomy.is_of_proposals:
        held = "proposals, which are not counts" if log.holds_proposals else "counts, and no --bundle was given"
        raise HaulwatchError(f"{trip}: holds {held}. {remedy}")
    if log.last(Event, kind="start"):
        raise HaulwatchError(f"{trip}: was counted aboard, so footage of it would be counted twice. {remedy}")


def _dated(fixes: Sequence[Fix], files: list[Survey]) -> dict[float, Place]:
    if fixes and not files:
        raise HaulwatchError("--nmea: no file has a start time to match it by; give --start")
    if not fixes:
        return {}
    dated = by_time(fixes, min(each.unix_s or 0 for each in files), max(each.end_unix_s for each in files))
    return {unix_s: Place(fix.latitude, fix.longitude) for unix_s, fix in dated.items()}


def _is_logged(log: Log, file: Survey, model: Model, config: Config) -> bool:
    for earlier in current_videos(log, head=file.fingerprint.head):
        [setup], logged = log.find(Setup, id=earlier.setup), Fingerprint(earlier.fingerprint)
        if file.fingerprint.is_a_copy_of(logged):
            _require_same_masks(file, setup, config)
        # Played again, it gives the logged one its time.
        if file.fingerprint.is_within(logged) and (earlier.unix_s is not None or file.unix_s is None):
            other = setup.bundle_sha256 != model.bundle.sha256
            hint = " To count it with this bundle, give --out a new folder." if other else ""
            say(f"{file.path}: already in this trip, as {earlier.source}; not counted again.{hint}")
            return True
    return False


def _require_same_masks(file: Survey, earlier: Setup, config: Config) -> None:
    """Stored pictures are evidence, and cannot be masked afterwards."""
    masked = [polygon for camera in earlier.read_settings()["cameras"] for polygon in camera["privacy"]]
    camera = next(each for each in config.cameras if each.name == file.configured_camera)
    if any(list(map(list, polygon)) not in masked for polygon in camera.privacy):
        raise HaulwatchError(
            f"{file.path}: is in this trip already, with pictures that show what `privacy` now masks. "
            "Give --out a new folder, and delete this one"
        )


def _played(
    stretches: list[Stretch],
    model: Model,
    config: Config,
    choices: Choices,
    stopwatch: Stopwatch,
    on_frame: Callable[[Frame], None],
) -> Generator[Played, None, None]:
    frames, jobs = [sum(file.frames for file in each.files) for each in stretches], min(choices.jobs, len(stretches))
    warn_of_misspellings(config.taxonomy, model.bundle.manifest.taxonomy)
    with progress("Replaying", sum(frames)) as advance:
        shown = 0

        def count(frame: Frame) -> None:
            nonlocal shown
            # A step of the bar costs as much as tracking a frame.
            if frame.index - shown >= FRAMES_A_STEP:
                advance(frame.index - shown)
                shown = frame.index
            on_frame(frame)

        if stretches and (jobs > 1 or choices.scheduler):
            bundle = model.bundle
            results = played_elsewhere(stretches, bundle.folder, bundle.sha256, config, jobs, choices.scheduler)
            for played, done in zip(results, frames, strict=True):
                advance(done)
                yield played
        else:
            setup = Setup.of(model.bundle, config, model.description, model.reason)
            for stretch, done in zip(stretches, frames, strict=True):
                shown = 0
                yield setup, play(stretch, model, config, stopwatch, count)
                advance(done - shown)
