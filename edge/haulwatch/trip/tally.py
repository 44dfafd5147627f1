"""Observations into the log, and the fish that the counting makes of them.

All that it remembers can be read from the log again, so counting goes on across files, restarts and models.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache

import numpy as np

from haulwatch.counting.counter import REMEMBERED_FISH, Counter, as_logged
from haulwatch.counting.deck import Crossings
from haulwatch.counting.observations import Picture
from haulwatch.counting.passages import JOIN_S, Passage, Seen
from haulwatch.formats.times import unix_s_of
from haulwatch.position.clock import Moment
from haulwatch.trip.fish_writer import Change, FishWriter
from haulwatch.trip.footage import first_names
from haulwatch.trip.lines import lately_on_one_line
from haulwatch.trip.log import Log
from haulwatch.trip.members import fish_of, latest_count, observations_of, reviewed_fish, unlink
from haulwatch.trip.records import LoggedObservation, Setup
from haulwatch.trip.sightings import whole_path

# What is no fish is forgotten sooner than this allows, on a camera that sees very much of it.
MAX_LOOSE = 200
RECALLED_ABOARD = 500
# An observation comes only when it ends, so what it may follow is kept this much longer.
LATE_S = 120.0
# A video's id or a boot's.
Source = int | str


class Tally:
    """After a rollback, or another writer's revision, make a new one.

    `zeros` says where 0 seconds of each source lies on one clock.
    """

    def __init__(self, writer: FishWriter, counter: Counter, zeros: Mapping[Source, float]) -> None:
        self.writer, self.counter = writer, counter
        self._log = log = writer.log
        self._zeros, self._names = zeros, first_names(log)
        self._setups = cache(lambda number: log.find(Setup, id=number)[0])
        self._rails: dict[str, list[Passage]] = defaultdict(list)
        self._reviewed, self._removed = reviewed_fish(log)
        self._one_line = lately_on_one_line(log, self._names)
        self._known: set[int] = set()
        self._to_recall: list[int] = []
        self._stale: set[int] = set()
        self._late: list[Seen] = []
        self._freed: dict[int, int] = {}
        self._crossings: dict[str, Crossings] = defaultdict(Crossings)
        self._size, self._latest_s = (1, 1), -np.inf

    def recall(self, observations: Iterable[int]) -> None:
        """Logged ones, which the next fish may be linked to."""
        self._to_recall += observations

    def reconsider(self, videos: Iterable[int]) -> None:
        """Their fish are weighed again as they are recalled, since other cameras' may now lie beside them."""
        self._stale.update(videos)

    @property
    def decks_on_the_sea(self) -> list[str]:
        """By camera."""
        return [name for name, crossings in self._crossings.items() if crossings.is_on_the_sea]

    @property
    def reviewed_and_parted(self) -> set[int]:
        """The reviewed fish that have turned out to be two."""
        return {fish for seen, fish in self._freed.items() if fish_of(self._log, seen) not in (fish, None)}

    @property
    def sealed(self) -> list[Passage]:
        """Its fish, for the tally of the next trip. Their ids are negated, since that log has none of them."""
        return [
            Passage(
                tuple(replace(seen, id=-abs(seen.id)) for seen in each.seen), frozenset({-abs(min(each.fish))}), False
            )
            for passages in self._rails.values()
            for each in passages
            if each.fish
        ]

    def inherit(self, sealed: list[Passage]) -> None:
        """What is linked to one of those is not counted again, though its trip can no longer be amended."""
        for passage in sealed:
            self._rails[passage.camera].append(passage)

    def add(self, observation: LoggedObservation, stills: list[Picture]) -> int:
        """Returns its id. It is counted when the tally is next settled."""
        number = self._log.add(observation)
        # As it reads back, so that a restart changes nothing.
        [logged] = self._log.find(LoggedObservation, id=number)
        # A version 1 log has no picture sizes, so the first that is seen now stands in for them.
        self._size = logged.size
        passage = Passage((self._seen(logged),))
        self._rails[passage.camera].append(passage)
        self._latest_s = max(self._latest_s, passage.end_s)
        self._late += passage.seen if logged.video else ()
        if passage.to_deck is not None and passage.is_plain:
            self._crossings[logged.camera].add(passage.to_deck)
        self.writer.stills[number] = stills
        return number

    def settle(self, setup: int, until_s: float = np.inf) -> list[Change]:
        """Log the fish that were last seen before `until_s`."""
        if not (self.writer.stills or self._stale):
            return []
        self._read_back()
        while self._late:
            self._reopen(self._late.pop())
        rails, counted = self.counter.count(self._rails, self._reviewed, self._removed, self._one_line)
        changes, logged = list[Change](), dict[Passage, Passage]()
        for each in counted:
            if min(each.fish, default=0) < 0:
                logged |= {passage: replace(passage, fish=each.fish, is_new=False) for passage in each.passages}
            elif max(passage.end_s for passage in each.passages) < until_s:
                changes.append(self.writer.write(each, setup, self._reviewed, self._zeros))
                logged |= {passage: as_logged(passage, changes[-1].fish, each.verdict) for passage in each.passages}
        waiting = {passage for each in counted for passage in each.passages if passage not in logged}
        for name, passages in rails.items():
            self._rails[name] = self._remembered([logged.get(each, each) for each in passages], waiting, until_s)
        kept = {seen.id for passages in self._rails.values() for each in passages for seen in each.seen}
        self._known &= kept
        self.writer.stills = {number: stills for number, stills in self.writer.stills.items() if number in kept}
        return changes

    def _reopen(self, late: Seen) -> None:
        """A link across missing footage was only the best guess. A review stays with the part that keeps the id."""
        passages = self._rails[late.observation.camera]
        for each in [each for each in passages if each.fish and each.end_s > late.start_s - JOIN_S]:
            if each.fish.isdisjoint(self._removed) and (parts := each.parted_by(late)):
                kept, freed = parts if any(fish_of(self._log, seen.id) for seen in parts[0]) else parts[::-1]
                for seen in freed:
                    unlink(self._log, seen.id)
                self._freed |= {seen.id: fish for seen in freed for fish in each.fish & self._reviewed}
                passages.remove(each)
                passages += Passage(kept, each.fish), Passage(freed)

    def _remembered(self, passages: list[Passage], waiting: set[Passage], until_s: float) -> list[Passage]:
        """What is not logged as a fish falls apart again, to be linked afresh when more is known."""
        oldest_s = min(self._latest_s, until_s) - self.counter.max_hidden_s - LATE_S
        fish = [_as_new(each, each in waiting) for each in passages if each.fish]
        old = [each for each in fish if each.end_s < oldest_s and not each.is_new]
        loose = [
            _as_new(each if len(each.seen) == 1 else Passage((seen,)), each in waiting or each.end_s >= until_s)
            for each in passages
            if not each.fish and (each in waiting or each.end_s >= oldest_s)
            for seen in each.seen
        ]
        forgotten = {*old[:-REMEMBERED_FISH], *[each for each in loose if not each.is_new][:-MAX_LOOSE]}
        return [each for each in fish + loose if each not in forgotten]

    def _read_back(self) -> None:
        """A fish comes whole, as far as it lies on this clock."""
        owners = {number: fish_of(self._log, number) for number in self._to_recall if number not in self._known}
        self._to_recall = []
        wholes = [(fish, observations_of(self._log, fish)) for fish in set(owners.values()) if fish]
        for fish, numbers in [*wholes, *((None, [number]) for number, fish in owners.items() if fish is None)]:
            by_camera = defaultdict(list)
            for each in (self._log.find(LoggedObservation, id=number)[0] for number in numbers):
                if (each.video or each.boot_id) in self._zeros:
                    seen = self._seen(each)
                    by_camera[seen.observation.camera].append(seen)
            count = latest_count(self._log, fish) if fish else None
            as_said = (count.count_confidence or 1, bool(count.is_unfamiliar)) if count else (1, False)
            for name, some in by_camera.items():
                ordered = tuple(sorted(some, key=lambda each: each.start_s))
                is_new = bool(fish) and ordered[0].source in self._stale
                self._rails[name].append(Passage(ordered, frozenset([fish] if fish else []), is_new, *as_said))
        for passages in self._rails.values():
            passages.sort(key=lambda each: each.start_s)

    def _seen(self, logged: LoggedObservation) -> Seen:
        self._known.add(logged.id)
        logged = replace(logged, camera=self._names.get(logged.camera, logged.camera))
        source, setup = logged.video or logged.boot_id or "", self._setups(logged.setup)
        size = logged.size if logged.width_px else self._size
        deck, species = self.counter.camera(logged.camera).deck, self.counter.manifest.taxonomy.species_names
        rows = whole_path(self._log, logged, self._zeros[source])
        return Seen.of(logged.id, logged, source, setup.bundle_sha256, setup.read_taxonomy(), rows, size, deck, species)


def _as_new(passage: Passage, is_new: bool) -> Passage:
    """The same object where it can be, since that has worked out its figures already."""
    return passage if passage.is_new == is_new else replace(passage, is_new=is_new)


def last_boots(log: Log, now: Moment) -> tuple[dict[Source, float], list[int]]:
    """For a tally aboard: where 0 seconds of the last boots lies on this one's clock, and their last observations."""
    query = "SELECT id, boot_id, start_s, utc FROM observations WHERE boot_id IS NOT NULL ORDER BY id DESC LIMIT ?"
    rows = log.sql.execute(query, (RECALLED_ABOARD,)).fetchall()
    zeros: dict[Source, float] = {now.boot_id: 0.0}
    for _, boot, start_s, utc in rows:
        # Time that seems to have stood still over a boot was not known.
        if utc and now.utc and (time_s := now.time_s + unix_s_of(utc) - unix_s_of(now.utc)) < 0:
            zeros.setdefault(boot, time_s - start_s)
    return zeros, [number for number, boot, *_ in rows if boot in zeros]
