"""The Python API: reading a trip, and counting a video."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from haulwatch.errors import HaulwatchError
from haulwatch.formats.terms import Cause, Doubt, Outcome
from haulwatch.trip.clock import TripClock
from haulwatch.trip.current import Follower
from haulwatch.trip.facts import warn_of_misspellings
from haulwatch.trip.fish import Fish, Haul
from haulwatch.trip.gaps import Gap, read_gaps
from haulwatch.trip.reading import read_counts, scratch_log
from haulwatch.trip.records import Setup
from haulwatch.trip.watching import CameraTime, Watching

__all__ = [
    "CameraTime",
    "Cause",
    "Doubt",
    "Fish",
    "Gap",
    "Haul",
    "HaulwatchError",
    "Outcome",
    "Trip",
    "count_video",
    "open_trip",
]
AnyPath = str | PathLike[str]


@dataclass(frozen=True)
class Trip:
    """A trip as it stood when it was opened, with every correction applied. Each list goes into `pandas.DataFrame`."""

    folder: Path
    vessel: str
    fish: list[Fish] = field(repr=False)
    hauls: list[Haul] = field(repr=False)
    gaps: list[Gap] = field(repr=False)
    cameras: list[CameraTime] = field(repr=False)


@contextmanager
def _file_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise HaulwatchError(str(error)) from error


def open_trip(folder: AnyPath) -> Trip:
    """Read a trip from any release, also while the daemon writes to it. Raises HaulwatchError if it cannot be read."""
    with _file_errors(), read_counts(Path(folder)) as log:
        watching = Watching.of(log)
        hauls = [haul for haul, _ in watching.hauls if haul.haul or haul.count]
        return Trip(Path(folder), log.vessel, watching.catch.fish, hauls, watching.gaps, watching.cameras)


def count_video(
    video: AnyPath, bundle: AnyPath, config: AnyPath | None = None, on_gap: Callable[[Gap], None] | None = None
) -> Iterator[Fish]:
    """Yield each fish as it is counted, as `haulwatch replay` would log it. No trip or picture is stored.

    If part of the video was damaged, black or frozen, the count may be short. After the last fish, `on_gap` is
    then called with each gap. With no `on_gap`, HaulwatchError is raised.
    """
    # Reading a trip needs no video or inference library, so they are not loaded until here.
    from haulwatch.formats.bundle import open_bundle
    from haulwatch.formats.config import read_config
    from haulwatch.inference.model import open_model
    from haulwatch.pipeline import counter_for
    from haulwatch.replay.dating import dated
    from haulwatch.replay.names import camera_of
    from haulwatch.replay.playing import Ending, play
    from haulwatch.replay.recordings import Recording
    from haulwatch.replay.stretch_writer import StretchWriter
    from haulwatch.replay.stretches import Stretch
    from haulwatch.replay.survey import survey
    from haulwatch.system.disk import is_there
    from haulwatch.system.process import Stopwatch

    path, settings = Path(video), read_config(None if config is None else Path(config))
    with _file_errors():
        if not is_there(path) or path.is_dir():
            raise HaulwatchError(f"{path}: no such file")
    stretch = Stretch(
        dated([survey(Recording(path), camera_of(path, settings).name)], None, lambda note: None), None, None
    )
    with (
        _file_errors(),
        open_model(open_bundle(Path(bundle)), settings.inference) as model,
        scratch_log() as log,
        closing(play(stretch, model, settings, Stopwatch(), lambda frame: None)) as events,
    ):
        model.bundle.manifest.require_validity()
        warn_of_misspellings(settings.taxonomy, model.bundle.manifest.taxonomy)
        setup = Setup.of(model.bundle, settings, model.description, model.reason)
        writer = StretchWriter(log, stretch, setup, counter_for(model, settings))
        follower, yielded = Follower(log), set[str]()
        for event in events:
            if isinstance(event, Ending):
                writer.end(event)
            else:
                writer.add(event)
            if news := follower.news():
                new = [fish for fish in news.catch.fish if fish.id not in yielded]
                yielded.update(fish.id for fish in new)
                yield from new
        gaps = [gap for gap in read_gaps(log, TripClock(log)) if gap.id]
    for gap in gaps:
        if on_gap is None:
            raise HaulwatchError(f"{path}: {gap.cause} from {gap.start_s} s, so the count may be short", exit_status=1)
        on_gap(gap)
