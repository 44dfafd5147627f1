"""A reviewed trip's footage counted again, as replay would, into a log that is thrown away."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from haulwatch.inference.model import Model
from haulwatch.pipeline import counter_for
from haulwatch.replay.archive import Archive
from haulwatch.replay.playing import play, set_down
from haulwatch.replay.stretch_writer import log_played
from haulwatch.replay.stretches import stretches_of
from haulwatch.replay.survey import Survey
from haulwatch.review.footage import JOIN_S
from haulwatch.review.truth import ReviewedFilm, catch_as_logged, gathered
from haulwatch.system.process import Stopwatch
from haulwatch.system.progress import progress
from haulwatch.trip.clock import TripClock
from haulwatch.trip.fish import Fish
from haulwatch.trip.reading import scratch_log
from haulwatch.trip.records import Setup, Video
from haulwatch.trip.sightings import Paths

# Footage whose times do not compare is laid this far apart.
ERA_S = 86400.0


@dataclass(frozen=True)
class Counts:
    """One model's catch by id, and for each film the paths of those fish that are in it."""

    fish: dict[str, Fish]
    paths: dict[ReviewedFilm, dict[str, list[np.ndarray]]]


def recount(surveys: dict[ReviewedFilm, Survey], model: Model) -> Counts:
    """The trip's clock stands in for UTC, so that cameras on one line are joined as they were."""
    played, archive = list[ReviewedFilm](), Archive()
    with scratch_log() as log, progress("Counting again", sum(each.frames for each in surveys.values())) as advance:
        for run in _unbroken(list(surveys)):
            config = run[0].config.model_copy(
                update={"cameras": tuple({e.camera.name: e.camera for e in [*surveys, *run]}.values())}
            )
            setup, counter = Setup.of(model.bundle, config, model.description, model.reason), counter_for(model, config)
            files = [replace(surveys[e], camera=e.film.camera, unix_s=e.film.start_s + ERA_S * e.film.era) for e in run]
            for stretch in stretches_of(files, lambda file: False):
                events = play(stretch, model, config, Stopwatch(), lambda frame: None)
                with closing(events), set_down(events, Path(tempfile.gettempdir())) as whole:
                    log_played(log, archive, stretch, setup, counter, whole)
                advance(sum(each.frames for each in stretch.files))
            played += run
        clock, (fish, counted) = TripClock(log), catch_as_logged(log)
        paths, found = Paths(log, clock), {}
        for film, video in zip(played, log.find(Video), strict=True):
            start_s = clock.at(video.id, 0).seconds
            found[film] = gathered(paths.during(video.camera, start_s, start_s + video.seconds), counted)
        return Counts(fish, found)


def _unbroken(films: Sequence[ReviewedFilm]) -> Iterator[list[ReviewedFilm]]:
    run: list[ReviewedFilm] = []
    for each in sorted(films, key=lambda each: (each.film.camera, each.film.start_s)):
        last = run[-1] if run else each
        follows = last.film.camera == each.film.camera and abs(each.film.start_s - last.film.end_s) <= JOIN_S
        if run and not (follows and (last.config, last.film.era) == (each.config, each.film.era)):
            yield run
            run = []
        run.append(each)
    yield from [run] if run else []
