"""Every observation on the trip's clock, whether or not it was counted."""

import json
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from haulwatch.counting.paths import joined, shifted
from haulwatch.trip.clock import TripClock
from haulwatch.trip.footage import first_names, replaced_videos
from haulwatch.trip.log import Log
from haulwatch.trip.members import holders, owners
from haulwatch.trip.records import LoggedObservation, Video
from haulwatch.trip.revisions import Revisions


class Sighting(NamedTuple):
    id: int
    camera: str
    start_s: float
    end_s: float
    frames: int
    setup: int


def read_sightings(log: Log, clock: TripClock) -> dict[int, Sighting]:
    replaced, names, found = replaced_videos(log), first_names(log), {}
    query = "SELECT id, camera, coalesce(video, boot_id), start_s, end_s, frames, setup FROM observations ORDER BY id"
    for number, camera, source, start_s, end_s, frames, setup in log.sql.execute(query):
        if source not in replaced:
            first_s = clock.at(source, start_s).seconds
            last_s = round(first_s + end_s - start_s, 3)
            found[number] = Sighting(number, names.get(camera, camera), first_s, last_s, frames, setup)
    return found


def sightings_by_fish(log: Log, clock: TripClock, revisions: Revisions) -> dict[str, list[Sighting]]:
    """After the reviewers' merges, splits and missed fish."""
    sightings, found = read_sightings(log, clock), dict[str, list[Sighting]]()
    for number, fish in holders(owners(log), revisions).items():
        if number in sightings:
            found.setdefault(fish, []).append(sightings[number])
    return found


def whole_path(log: Log, observation: LoggedObservation, zero_s: float) -> np.ndarray:
    """Through all the videos that it was followed into, on a clock where its own source begins at `zero_s`."""
    rows = observation.boxes
    if observation.later_boxes:
        rows = joined([rows, *observation.later_boxes], 1 / log.find(Video, id=observation.video)[0].fps)
    return shifted(rows, 0, zero_s)


def on_the_trips_clock(log: Log, clock: TripClock, number: int) -> tuple[LoggedObservation, np.ndarray]:
    [seen] = log.find(LoggedObservation, id=number)
    return seen, whole_path(log, seen, clock.at(seen.video or seen.boot_id or "", 0).seconds)


class Paths:
    """Reads them a piece of footage at a time."""

    def __init__(self, log: Log, clock: TripClock) -> None:
        self._log, self._clock = log, clock
        self.sightings = read_sightings(log, clock)
        self._ids, self._cameras, self._starts_s, self._ends_s = (
            np.array([each[column] for each in self.sightings.values()]) for column in range(4)
        )

    def during(self, camera: str, start_s: float, end_s: float) -> dict[int, np.ndarray]:
        """By observation, the part of each that lies in that time, which then counts from `start_s`."""
        found, is_then = {}, (self._starts_s < end_s) & (self._ends_s >= start_s)
        for number in self._ids[is_then & (self._cameras == camera)].tolist() if self.sightings else ():
            rows = shifted(on_the_trips_clock(self._log, self._clock, number)[1], 0, -start_s)
            if len(rows := rows[(rows[:, 1] >= 0) & (rows[:, 1] < end_s - start_s)]):
                found[number] = rows
        return found


def markings_of(log: Log, wanted: Collection[int]) -> dict[int, tuple[int, list[float]]]:
    """For those that have any, each with the setup that saw it."""
    rows = log.sql.execute("SELECT id, setup, markings FROM observations WHERE length(markings) > 2")
    return {number: (setup, json.loads(markings)) for number, setup, markings in rows if number in wanted}
