"""What a reviewer has vouched for in a trip's footage. Training and `compare` take nothing else for truth."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path
from typing import TypeVar

import numpy as np

from haulwatch.errors import HaulwatchError
from haulwatch.formats.config import Camera, Config
from haulwatch.formats.terms import Outcome
from haulwatch.replay.recordings import Recording
from haulwatch.review.footage import JOIN_S, Film, Footage, VideoFinder
from haulwatch.species.decision import SURELY_NO_FISH
from haulwatch.species.naming import UNKNOWN
from haulwatch.system.progress import say
from haulwatch.trip.catch import Catch, read_catch
from haulwatch.trip.clock import TripClock
from haulwatch.trip.fish import Fish
from haulwatch.trip.log import Log
from haulwatch.trip.members import holders, owners
from haulwatch.trip.names import Names
from haulwatch.trip.privacy import Privacy
from haulwatch.trip.reading import read_log
from haulwatch.trip.records import LoggedObservation, Setup
from haulwatch.trip.sightings import Paths
from haulwatch.trip.spans import Spans
from haulwatch.video.boxes import centres

Owner = TypeVar("Owner")


class Said(Enum):
    """A duplicate, or a sight that was passed over, is `NO_FURTHER_FISH`. It may well be a second view of one.

    A sight that the model too was sure of is `NO_FISH`.
    """

    FISH = auto()
    NO_FISH = auto()
    NO_FURTHER_FISH = auto()
    NOTHING = auto()


@dataclass(frozen=True, eq=False)
class Thing:
    """A counted or an added `fish` as it now stands, or else a sight that was not counted.

    `outcome` is one that a reviewer gave, since confirming a name says nothing of that. Where it `is_doubled`, another
    fish shares its boxes. `click` is where an added fish was, as x and y in fractions of the picture.
    """

    said: Said
    fish: Fish | None = None
    outcome: Outcome | None = None
    is_doubled: bool = False
    click: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class ReviewedFilm:
    """Times are the film's own. `config` is the one that it was counted under, and `camera` has every private area.

    `seen` has the paths of each thing, and `unseen` the time of each added fish that has none.
    `counted` has the paths of each fish as the model logged it, by id.
    """

    film: Film
    recording: Recording
    config: Config
    camera: Camera
    seen: dict[Thing, list[np.ndarray]]
    unseen: dict[Thing, float]
    counted: dict[str, list[np.ndarray]]


@dataclass(frozen=True)
class ReviewedTrip:
    """`logged` is its catch before any review. `trained_on` is what its bundles were, if they all say.

    Part of the footage is gone of each thing that is `cut`. If it `is_of_proposals`, several things may be one fish.
    """

    folder: Path
    id: str
    names: Names
    logged: dict[str, Fish]
    trained_on: frozenset[str] | None
    films: list[ReviewedFilm]
    cut: set[Thing]
    is_of_proposals: bool


def gathered(paths: Mapping[int, np.ndarray], owner: Mapping[int, Owner]) -> dict[Owner, list[np.ndarray]]:
    """Both are by observation."""
    found = defaultdict(list)
    for number in filter(owner.__contains__, paths):
        found[owner[number]].append(paths[number])
    return dict(found)


def catch_as_logged(log: Log) -> tuple[dict[str, Fish], dict[int, str]]:
    """The model's own catch by id, and the id for each of its observations."""
    fish = {each.id: each for each in read_catch(log, revision=0).fish if each.catch}
    return fish, {seen: str(number) for seen, number in owners(log).items() if str(number) in fish}


def read_reviewed(
    trip: Path, finder: VideoFinder, skip: Callable[[HaulwatchError], None], around_s: float = 0
) -> ReviewedTrip:
    """With the films that lie within `around_s` of something that was reviewed. `skip` hears of each that is gone."""
    with read_log(trip) as log:
        catch, clock, privacy = read_catch(log), TripClock(log), Privacy(log)
        footage, paths, (logged, counted) = Footage(trip, log, clock, finder), Paths(log, clock), catch_as_logged(log)
        things, unseen = _things_in(log, catch, paths)
        moments = [(e.start_s, e.end_s) for n, e in paths.sightings.items() if things[n].said != Said.NOTHING]
        if not (moments := moments + [(time_s, time_s) for time_s in unseen.values()]):
            raise HaulwatchError(f"{trip}: nothing in it has been reviewed yet; run `haulwatch review {trip}`")
        reviewed = Spans((start_s - around_s, end_s + around_s + 0.01) for start_s, end_s in moments)
        setups, films = {each.id: each for each in log.find(Setup)}, []
        for film in (each for each in footage.films if reviewed.touches(each.start_s, each.end_s)):
            try:
                recording = footage.recording_of(film)
            except HaulwatchError as error:
                skip(error)
                continue
            own = paths.during(film.camera, film.start_s, film.end_s)
            here = {
                thing: time_s - film.start_s
                for thing, time_s in unseen.items()
                if thing.fish and thing.fish.camera in (None, film.camera) and film.start_s <= time_s < film.end_s
            }
            setup = (
                film.video.setup if film.video else max((paths.sightings[n].setup for n in own), default=len(setups))
            )
            config, areas = setups[setup].read_config(), tuple(privacy.areas(film.camera))
            camera = (config.camera_of(film.camera) or config.cameras[0]).model_copy(update={"privacy": areas})
            films.append(
                ReviewedFilm(film, recording, config, camera, gathered(own, things), here, gathered(own, counted))
            )
        shown = {thing for film in films for thing in (*film.seen, *film.unseen)}
        if lost := sum(each.said == Said.FISH for each in {*things.values(), *unseen} - shown):
            say(f"{trip}: {lost} reviewed fish have no footage, and are left out")
        cut = _partly_filmed(films, paths, things) & shown
        marks = [each.trained_on for each in setups.values()]
        trained_on = None if None in marks else frozenset(" ".join(filter(None, marks)).split())
        name = log.trip_id or str(trip.resolve())
        return ReviewedTrip(trip, name, Names.of(catch), logged, trained_on, films, cut, catch.is_of_proposals)


def _partly_filmed(films: list[ReviewedFilm], paths: Paths, things: Mapping[int, Thing]) -> set[Thing]:
    filmed = {
        camera: Spans(((e.film.start_s, e.film.end_s) for e in films if e.film.camera == camera), JOIN_S)
        for camera in {each.camera for each in paths.sightings.values()}
    }
    return {
        things[number]
        for number, each in paths.sightings.items()
        if not filmed[each.camera].holds(np.array([each.start_s, each.end_s]), 0.1).all()
    }


def _things_in(log: Log, catch: Catch, paths: Paths) -> tuple[dict[int, Thing], dict[Thing, float]]:
    """What each observation is of, and the time of each added fish that has none."""
    revisions, held = catch.revisions, holders(owners(log), catch.revisions)
    added = {each.id: revisions.missed[each.id].details for each in catch.fish if each.id in revisions.missed}
    doubled = {each.get("split_from") for each in added.values() if not each.get("observations")}
    by_id, merged = {}, {each.details.get("same_as") for each in revisions.standing("duplicate")}
    for fish in catch.with_removed:
        outcomes = [each.outcome for each in revisions.standing_for(fish.id) if each.outcome]
        box = added.get(fish.id, {}).get("box")
        if fish.id in merged and _said_of(fish) == Said.NOTHING:
            # That it is one fish has been said, but not what it is.
            fish = replace(fish, **vars(UNKNOWN), is_named_by_reviewer=True)
        by_id[fish.id] = Thing(
            _said_of(fish),
            fish,
            outcome=outcomes[-1] if outcomes and outcomes[-1] != Outcome.UNKNOWN else None,
            is_doubled=fish.id in doubled,
            click=box and centres(np.array(box)),
        )
    things = {number: Thing(Said.NOTHING) for number in paths.sightings}
    for each in revisions.standing("not a fish"):
        if seen := [
            one for number in each.details.get("observations", ()) for one in log.find(LoggedObservation, id=number)
        ]:
            said = Said.NO_FISH if all(_looks_like_no_fish(one, catch) for one in seen) else Said.NO_FURTHER_FISH
            things |= dict.fromkeys((one.id for one in seen), Thing(said))
    things |= {number: by_id[fish] for number, fish in held.items() if fish in by_id}
    unseen = {by_id[name]: by_id[name].fish for name, details in added.items() if not details.get("observations")}
    return things, {thing: fish.trip_s for thing, fish in unseen.items() if fish and fish.trip_s is not None}


def _looks_like_no_fish(seen: LoggedObservation, catch: Catch) -> bool:
    group = catch.taxonomies[seen.setup].no_fish
    return group is not None and seen.group_scores is not None and seen.group_scores[group] > SURELY_NO_FISH


def _said_of(fish: Fish) -> Said:
    if fish.is_removed:
        return Said.NO_FISH if fish.review == "not a fish" else Said.NO_FURTHER_FISH
    if not fish.is_named_by_reviewer:
        return Said.NOTHING
    return Said.FISH if fish.catch else Said.NO_FISH
