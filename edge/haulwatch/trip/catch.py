"""The catch as it stands: what was counted, under the latest thresholds, with every correction applied."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields, replace
from functools import cache, cached_property, reduce
from typing import Any

from haulwatch.counting.hauls import Hauls, TripTime
from haulwatch.formats.taxonomy import Taxonomy
from haulwatch.formats.terms import Doubt, Measuring, Outcome
from haulwatch.formats.times import datetime_of, utc_text
from haulwatch.formats.tuning import Thresholds
from haulwatch.position.track import Track, place_at
from haulwatch.species.accumulator import Pick
from haulwatch.species.decision import Evidence, decide
from haulwatch.species.naming import UNKNOWN, Naming, logged_naming
from haulwatch.trip.bounds import standing_bounds
from haulwatch.trip.clock import MADE_ABOARD, TripClock
from haulwatch.trip.columns import columns_of
from haulwatch.trip.facts import Facts
from haulwatch.trip.fish import Fish
from haulwatch.trip.footage import replaced_videos, vessel_track
from haulwatch.trip.log import Log
from haulwatch.trip.members import survivor, survivors
from haulwatch.trip.records import Amendment, Count, LoggedObservation, Position, Revision, Setup, Video
from haulwatch.trip.revisions import Revisions

# A count or an outcome that is less sure than this goes to review.
SURE = 0.8
_OF_A_FISH = {each.name for each in fields(Fish)}
_COUNTED = [column.name for column in columns_of(Count) if column.name not in ("id", "pooled_groups", "pooled_species")]
_OBSERVED = [column.name for column in columns_of(LoggedObservation) if column.name in _OF_A_FISH - {"id"}]
_AS_LOGGED = [name for name in _COUNTED + _OBSERVED if name in _OF_A_FISH]
_COLUMNS = ", ".join([*(f'said."{name}"' for name in _COUNTED), *_OBSERVED])


@dataclass(frozen=True)
class Catch:
    """`with_removed` includes those that a reviewer removed. `taxonomies` are by setup, oldest first.

    `revision` is how many of the `revisions` there were, since those go on growing. `bounds` are as in `by_haul`.
    Of a part of the log, `outdated` has the ids of the earlier fish that it amended, corrected or merged into others.
    """

    with_removed: list[Fish]
    taxonomies: dict[int, Taxonomy]
    revisions: Revisions
    revision: int
    bounds: dict[int, dict[str, Any]]
    outdated: frozenset[str] = frozenset()

    @cached_property
    def fish(self) -> list[Fish]:
        return [each for each in self.with_removed if not each.is_removed]

    @property
    def is_of_proposals(self) -> bool:
        """It was replayed with no bundle. A fish may then be proposed many times or never, so these are no counts."""
        return any(each.is_of_proposals for each in self.taxonomies.values())


def read_catch(log: Log, revision: int | None = None, frames: Mapping[int, float] | None = None) -> Catch:
    """As it stood after that many revisions, or now.

    Each fish in `frames` is as it stood when it had been seen in that many, even if it has been merged since.
    """
    return CatchReader(log, revision, frames).read_all()


class CatchReader:
    """Call `read_all` once. After that `read_new` follows a growing log, at a cost that does not grow with it."""

    def __init__(self, log: Log, revision: int | None = None, frames: Mapping[int, float] | None = None) -> None:
        self._log, self._link, self._frames = log, log.head.link, frames or {}
        setups = log.find(Setup)
        self._taxonomies = {setup.id: setup.read_taxonomy() for setup in setups}
        self._pauses_s = {setup.id: setup.read_settings()["haul_pause_s"] for setup in setups}
        self._revisions = Revisions(log.find(Revision)[:revision])
        self._thresholds, self._facts = self._revisions.thresholds, Facts(setups, self._revisions)
        self._replaced = replaced_videos(log)
        self._track: Track | None = None
        self._naming = cache(self._naming_of)
        # Fish that join the nearest haul without being part of what makes it, and the numbers that they were given.
        self._guests: dict[tuple[TripTime, float], int | None] = {}
        self.clock = TripClock(log)
        self._bounds = standing_bounds(self._revisions, self.clock)
        self._hauls = Hauls((each.start, each.end) for each in self._bounds)

    def read_all(self) -> Catch:
        """Hauls are made by the model's catch, so that only new bounds renumber them."""
        self._add_hauls(self._log)
        return self._corrected(self._counted(self._log), self._revisions.missed)

    def read_new(self) -> Catch | None:
        """The fish counted, amended or corrected since. None where more has changed: start with a new reader."""
        new = self._log.between(self._link, self._log.head.link)
        self._link = new.head.link
        self._revisions.extend(said := new.find(Revision))
        moves_a_fish = new.last_id(Position) and self._track is not None
        is_of_all = any(self._revisions.root_of(each).action in ("haul", "thresholds", "names") for each in said)
        if is_of_all or new.last_id(Setup) or replaced_videos(new) or moves_a_fish:
            return None
        if new.last_id(Video) or any(map(new.last_id, MADE_ABOARD)):
            earlier, self.clock = self.clock, TripClock(self._log)
            if not self.clock.keeps_the_times_of(earlier):
                return None
        if self._add_hauls(new) or any(self._hauls.number_at(*guest) != n for guest, n in self._guests.items()):
            return None
        corrected = {fish for each in said if (fish := self._revisions.fish_of(each))}
        numbers = {int(fish) for fish in corrected if fish.isdigit()}
        counted = [*self._counted(new), *(self._counted(self._log, numbers) if numbers else ())]
        outdated = corrected.union(map(str, [*(each.fish for each in new.find(Amendment)), *survivors(new)]))
        missed = sorted(corrected & self._revisions.missed.keys(), key=lambda name: int(name[1:]))
        return replace(self._corrected(counted, missed), outdated=frozenset(outdated))

    def _corrected(self, counted: Iterable[Fish], missed: Iterable[str]) -> Catch:
        revisions = self._revisions
        added = (self._missed(name) for name in missed if revisions.stands(revisions.missed[name]))
        fish = [
            self._facts.applied(self._with_a_haul(reduce(Fish.revised, revisions.standing_for(name), each)))
            for name, each in {each.id: each for each in (*counted, *added)}.items()
        ]
        bounds = {self._hauls.number_at(each.start, 0) or 0: each.as_fields(self.clock) for each in self._bounds}
        return Catch(fish, self._taxonomies, revisions, len(revisions.all), bounds)

    def _rows(self, part: Log, columns: str, only: Collection[int] = ()) -> Iterator[Mapping[str, Any]]:
        """The counts, and then the amendments."""
        for kind, number in ((Count, "id"), (Amendment, "fish")):
            wanted = f"AND {number} IN ({', '.join(map(str, only))})" if only else ""
            yield from part.sql.execute(f"""SELECT said.{number} AS number, {columns}
                FROM (SELECT * FROM {kind.table} WHERE {part.within(kind)} {wanted}) AS said
                JOIN observations ON observations.id = observation ORDER BY said.id""")

    def _add_hauls(self, part: Log) -> bool:
        """Returns whether any earlier haul was renumbered."""
        rows = self._rows(part, "video, boot_id, start_s, setup, catch")
        caught = (row for row in rows if row["catch"] and row["video"] not in self._replaced)
        renumbered = [self._hauls.add(self._time_of(row), self._pauses_s[row["setup"]]) for row in caught]
        return any(renumbered)

    def _time_of(self, row: Mapping[str, Any]) -> TripTime:
        return self.clock.at(row["video"] or row["boot_id"], row["start_s"])

    def _counted(self, part: Log, only: Collection[int] = ()) -> Iterator[Fish]:
        latest = dict[int, Mapping[str, Any]]()
        merged = {n for n in only if survivor(part, n) != n} if only else survivors(part).keys() - self._frames
        for row in self._rows(part, _COLUMNS, only):
            if (number := row["number"]) not in latest or row["sightings"] <= self._frames.get(number, math.inf):
                latest[number] = row
        for number, row in sorted(latest.items()):
            if number in merged or row["video"] in self._replaced:
                continue
            time, setup = self._time_of(row), row["decided_by"] or row["setup"]
            values = {name: row[name] for name in _AS_LOGGED} | self._decided(row, setup)
            values |= {"id": str(number), "model_label": row["label"], "outcome": Outcome(row["outcome"])}
            values["length_method"] = row["length_method"] and Measuring(row["length_method"])
            if row["decided_by"]:
                values |= {"setup": setup, "end_s": row["last_s"], "frames": row["sightings"], "doubt": _doubt(row)}
            if row["video"] and not row["utc"] and (unix_s := self.clock.unix_s_at(time)) is not None:
                values |= {"utc": utc_text(unix_s), "utc_trust": "another file"}
            values["haul"] = self._hauls.number_at(time, self._pauses_s[row["setup"]]) if row["catch"] else None
            yield Fish(**self._located(values), trip_s=time.seconds)

    def _decided(self, row: Mapping[str, Any], setup: int) -> dict[str, Any]:
        if not self._thresholds:
            return vars(self._naming(setup, row["level"], row["label"]))
        taxonomy = self._taxonomies[setup]
        group = Pick(taxonomy.group_names.index(row["best_group"]), row["group_confidence"])
        species = Pick(taxonomy.species_names.index(row["best_species"]), row["species_confidence"])
        own = {"species": row["species_threshold"], "group": row["group_threshold"]}
        decision = decide(Evidence(group, species), taxonomy, Thresholds(**own | self._thresholds))
        return vars(self._naming(setup, decision.level, decision.label)) | {"confidence": decision.confidence}

    def _naming_of(self, setup: int, level: str, label: str) -> Naming:
        return logged_naming(level, label, self._taxonomies[setup])

    def _missed(self, name: str) -> Fish:
        details = self._revisions.missed[name].details
        values = {key: value for key, value in details.items() if key in _OF_A_FISH}
        if "in_haul_at" in details:
            values["haul"] = self._haul_of_a_guest(self.clock.at(*details["in_haul_at"]), math.inf)
        fish = Fish(id=name, **vars(UNKNOWN), **self._located(values))
        return replace(fish, trip_s=time.seconds) if (time := self._time_of_fish(fish)) else fish

    def _located(self, values: dict[str, Any]) -> dict[str, Any]:
        """Aboard, the receiver was asked at the time."""
        if values.get("utc"):
            utc = values["utc"] = datetime_of(values["utc"])
            if not values.get("boot_id"):
                self._track = vessel_track(self._log) if self._track is None else self._track
                values["latitude"], values["longitude"] = place_at(self._track, utc.timestamp()) or (None, None)
        return values

    def _time_of_fish(self, fish: Fish) -> TripTime | None:
        source = fish.video or fish.boot_id
        if fish.utc and not (source and fish.start_s is not None):
            return self.clock.at_unix(fish.utc.timestamp())
        return self.clock.at(source, fish.start_s or 0) if source else None

    def _with_a_haul(self, fish: Fish) -> Fish:
        """For what the model did not count as catch."""
        if fish.haul is not None or fish.is_removed or not (time := self._time_of_fish(fish)):
            return fish
        pause_s = self._pauses_s[fish.setup or max(self._pauses_s)] if self._pauses_s else 0
        return replace(fish, haul=self._haul_of_a_guest(time, pause_s))

    def _haul_of_a_guest(self, time: TripTime, pause_s: float) -> int | None:
        self._guests[time, pause_s] = self._hauls.number_at(time, pause_s)
        return self._guests[time, pause_s]


def _doubt(row: Mapping[str, Any]) -> Doubt | None:
    if row["is_unfamiliar"]:
        return Doubt.UNFAMILIAR
    if (row["count_confidence"] or 1) < SURE:
        return Doubt.COUNT
    return Doubt.OUTCOME if (row["outcome_confidence"] or 1) < SURE else None
