"""The open trip behind the page. Every answer goes through here, and is on the disk before it is acknowledged."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from haulwatch.errors import HaulwatchError
from haulwatch.reports.fish_rows import FishRows, as_json
from haulwatch.reports.page_data import audit_state, history_row, outline, with_lists
from haulwatch.review.corrections import Intake
from haulwatch.review.drawing import Trail
from haulwatch.review.footage import Footage, VideoFinder
from haulwatch.review.rows import Row
from haulwatch.review.rule import conflict_in
from haulwatch.review.sampling import draw, lost_stretches
from haulwatch.review.uncounted import uncounted
from haulwatch.trip.gaps import read_gaps
from haulwatch.trip.names import Names
from haulwatch.trip.reading import require_log
from haulwatch.trip.records import Amendment, Count, Deletion, Merge, Reel, Video
from haulwatch.trip.sightings import on_the_trips_clock
from haulwatch.trip.spans import Spans
from haulwatch.trip.standing import Standing
from haulwatch.trip.watching import Watching
from haulwatch.trip.writing import TripWriter

# Footage this near to anything that was seen is not empty.
BUSY_S = 1.0


class View:
    """The trip as the page was given it at `link`, with the JSON of each fish and revision kept up to date."""

    def __init__(self, trip: Path, standing: Standing, finder: VideoFinder) -> None:
        log, clock, catch = standing.log, standing.clock, standing.catch
        self.link = self._followed = standing.link
        self._standing, self.rows = standing, FishRows(log, clock, catch)
        self.footage, self.stills, self.clips = (
            Footage(trip, log, clock, finder),
            *map(self.rows.paths, ("still", "clip")),
        )
        self.outline = outline(log, Watching(log, clock, read_gaps(log, clock), catch), trip)
        for lane in self.outline["cameras"]:
            seen = (each for each in self.rows.sightings.values() if each.camera == lane["camera"])
            busy = Spans((round(each.start_s - BUSY_S, 1), round(each.end_s + BUSY_S, 1)) for each in seen)
            lane |= {"footage": list(self.footage.spans(lane["camera"])), "busy": list(busy)}
            # After a power cut, the footage runs on past the last record.
            self.outline["end_s"] = max([self.outline["end_s"], *(end_s for _, end_s in lane["footage"])])
        self.fish = {name: as_json(self.rows.row(each)) for name, each in standing.fish.items()}
        self.details = self.rows.details(catch.with_removed).encode()
        self.history: list[str] = []
        self.follow()

    def follow(self) -> None:
        standing, revisions = self._standing, self._standing.revisions
        for name in self.changed_since(self._followed):
            if name in standing.fish:
                self.fish[name] = as_json(self.rows.row(standing.fish[name]))
            else:
                self.fish.pop(name, None)
        self.history += (as_json(history_row(each, revisions)) for each in revisions.all[len(self.history) :])
        self._followed = standing.link

    def changed_since(self, link: int) -> list[str]:
        return [name for name, changed_at in self._standing.changed.items() if changed_at > link]

    def is_outdated(self, standing: Standing) -> bool:
        """A daemon or a replay may still be adding to the trip."""
        if standing is not self._standing or standing.read_at > self.link:
            return True
        new = standing.log.between(self._followed, standing.link)
        return any(map(new.last_id, (Count, Amendment, Merge, Video, Reel, Deletion)))

    @cached_property
    def uncounted(self) -> list[dict[str, Any]]:
        return uncounted(self._standing.log, self._standing.clock, self.rows.sightings, self.rows.owner)


class Desk:
    """Belongs to one thread. `on_change` is called whenever it has logged something."""

    def __init__(self, trip: Path, finder: VideoFinder, reviewer: str, on_change: Callable[[], None]) -> None:
        require_log(trip)
        self._trip, self._finder, self._reviewer, self._on_change = trip, finder, reviewer, on_change
        self._writer = TripWriter(trip)
        self._writer.catch_up()
        with self._writer.turn() as log:
            self._standing = Standing(log)
            self.view = View(trip, self._standing, finder)
            self._void_what_is_lost()

    def close(self) -> None:
        self._writer.close()

    @contextmanager
    def _logging(self) -> Iterator[Standing]:
        before = self._standing.link
        try:
            with self._writer.transaction():
                self._standing.follow()
                before = self._standing.link
                yield self._standing
        except BaseException:
            if self._standing.link != before:
                self._standing = Standing(self._writer.log)
            raise
        if self._standing.link != before:
            self._on_change()

    def _catch_up(self) -> None:
        with self._writer.turn():
            self._standing.follow()
            if self.view.is_outdated(self._standing):
                self.view = View(self._trip, self._standing, self._finder)
                self._void_what_is_lost()
            self.view.follow()

    def _void_what_is_lost(self) -> None:
        for revision in lost_stretches(self._standing):
            with self._logging() as standing:
                standing.add(revision)

    def state(self, link: int | None, revision: int = 0) -> str:
        """As JSON: what has changed for a page that has seen so much, or else all of it."""
        self._catch_up()
        standing, view = self._standing, self.view
        content = {"link": standing.link, "audit": audit_state(standing.revisions, standing.clock)}
        if link is None or not view.link <= link <= standing.link:
            whole = content | view.outline | {"reviewer": self._reviewer}
            return with_lists(whole, fish=list(view.fish.values()), history=view.history)
        changed = view.changed_since(link)
        content["gone"] = [name for name in changed if name not in view.fish]
        fish = [view.fish[name] for name in changed if name in view.fish]
        return with_lists(content, fish=fish, history=view.history[revision:])

    def answer(self, rows: Sequence[Row]) -> dict[str, dict[str, str]]:
        """Returns why each row that was not logged was not, by its identity. One with `overrules` wins a conflict."""
        held: dict[str, dict[str, str]] = {}
        with self._logging() as standing:
            intake = Intake(standing, Names.of(standing.catch), rows, self._reviewer)
            for row in rows:
                try:
                    ruling = intake.take(row, overrules=bool(row.get("overrules")))
                except ValueError as error:
                    held[row["correction"]] = {"kind": "refusal", "text": f"{error}."}
                else:
                    if ruling and ruling.result == "conflict":
                        held[row["correction"]] = {"kind": "conflict", "text": f"{conflict_in(ruling)}."}
        return held

    def draw(self, count: int, reviewer: str) -> None:
        """The trip decides it, so that trying again on a copy gives the same."""
        self._catch_up()
        with self._logging() as standing:
            draw(standing, self.view.footage, count, reviewer or self._reviewer, standing.log.trip_id)

    def trails(self, camera: str, first_s: float, last_s: float) -> dict[int, Trail]:
        """Of each observation then."""
        shown = (e for e in self.view.rows.sightings.values() if e.start_s < last_s and e.end_s >= first_s)
        return {each.id: self._trail(each.id) for each in shown if each.camera == camera}

    def _trail(self, number: int) -> Trail:
        seen, rows = on_the_trips_clock(self._writer.log, self._standing.clock, number)
        return Trail(rows, seen.size if seen.width_px else None)

    def best_view(self, name: str) -> tuple[str, float, Trail | Sequence[float]]:
        """The camera, the time, and its trail or box: of a missed fish, or else of the observation with that number."""
        sightings, added = self.view.rows.sightings, self._standing.revisions.missed.get(name)
        numbers = added.details.get("observations", ()) if added else [int(name)] if name.isdecimal() else []
        if seen := [sightings[number] for number in numbers if number in sightings]:
            trail = self._trail((longest := max(seen, key=lambda each: each.frames)).id)
            return longest.camera, trail.rows[trail.rows[:, 6].argmax(), 1], trail
        fish = self._standing.fish.get(name)
        if not (added and fish and fish.camera and fish.trip_s is not None):
            raise HaulwatchError("there is no picture of that")
        return fish.camera, fish.trip_s, added.details.get("box", (0, 0, 1, 1))
