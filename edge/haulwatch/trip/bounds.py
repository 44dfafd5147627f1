"""The bounds and hooks that reviewers have given to hauls."""

from dataclasses import dataclass
from typing import Any

from haulwatch.counting.hauls import TripTime
from haulwatch.formats.times import datetime_of, utc_text
from haulwatch.trip.clock import TripClock
from haulwatch.trip.records import Revision
from haulwatch.trip.revisions import Revisions


@dataclass(frozen=True)
class Bounds:
    start: TripTime
    end: TripTime
    hooks: int | None

    @classmethod
    def of(cls, revision: Revision, clock: TripClock) -> "Bounds":
        said = revision.details
        return cls(clock.at(*said["start"]), clock.at(*said["end"]), said["hooks"])

    def overlaps(self, other: "Bounds") -> bool:
        return self.start < other.end and other.start < self.end

    def as_fields(self, clock: TripClock) -> dict[str, Any]:
        """Of a `Haul`."""
        values: dict[str, Any] = {"hooks": self.hooks}
        for name, time in (("start", self.start), ("end", self.end)):
            unix_s = clock.unix_s_at(time)
            values[f"{name}_trip_s"] = time.seconds
            values[f"{name}_utc"] = None if unix_s is None else datetime_of(utc_text(unix_s))
        return values


def standing_bounds(revisions: Revisions, clock: TripClock) -> list[Bounds]:
    """Later bounds take the place of any that they overlap."""
    standing: list[Bounds] = []
    for new in (Bounds.of(each, clock) for each in revisions.standing("haul")):
        standing = [*(each for each in standing if not each.overlaps(new)), new]
    return standing
