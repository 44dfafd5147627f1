"""The trip as a reviewer finds it, kept in step with the log."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from haulwatch.formats.times import unix_s_of
from haulwatch.trip.catch import Catch, CatchReader
from haulwatch.trip.fish import Fish
from haulwatch.trip.log import Log
from haulwatch.trip.records import Revision


class Standing:
    """`fish` has the removed ones too. After a rollback, make a new one.

    `changed` has each fish that has changed or gone since it was all last read, with the link by which it had.
    `known` has each revision by its identity.
    """

    def __init__(self, log: Log) -> None:
        self.log = log
        self._read_all()

    def _read_all(self) -> None:
        self._reader = CatchReader(self.log)
        self._whole = self._reader.read_all()
        self.link = self.read_at = self.log.head.link
        self.clock, self.revisions = self._reader.clock, self._whole.revisions
        self.fish = {each.id: each for each in self._whole.with_removed}
        self.changed: dict[str, int] = {}
        self.known = {each.origin: each for each in self.revisions.all if each.origin}

    def follow(self) -> None:
        if self.link == (link := self.log.head.link):
            return
        before = len(self.revisions.all)
        if (new := self._reader.read_new()) is None:
            self._read_all()
            return
        fresh = {each.id: each for each in new.with_removed}
        for name in new.outdated - fresh.keys():
            self.fish.pop(name, None)
        self.fish |= fresh
        self.link, self.clock = link, self._reader.clock
        self.changed |= dict.fromkeys([*new.outdated, *fresh], link)
        self.known |= {each.origin: each for each in self.revisions.all[before:] if each.origin}

    def add(self, revision: Revision) -> Revision:
        """Inside the caller's transaction. Returns it with its id."""
        number = self.log.add(revision)
        self.follow()
        return replace(revision, id=number)

    @property
    def catch(self) -> Catch:
        return replace(self._whole, with_removed=list(self.fish.values()), revision=len(self.revisions.all))

    def fish_named(self, name: str) -> Fish:
        if name not in self.fish:
            raise ValueError(f"this trip has no fish {name!r}")
        return self.fish[name]

    def time_of(self, whereabouts: Mapping[str, Any]) -> float | None:
        """Of a missed fish, on the trip's clock."""
        if (source := whereabouts.get("video") or whereabouts.get("boot_id")) and "start_s" in whereabouts:
            return self.clock.at(source, whereabouts["start_s"]).seconds
        time = self.clock.at_unix(unix_s_of(whereabouts["utc"])) if "utc" in whereabouts else None
        return time and time.seconds
