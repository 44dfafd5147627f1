"""The catch, counted by label and by haul."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from haulwatch.review.naming import Naming
from haulwatch.review.record import Record


@dataclass(frozen=True)
class Total:
    naming: Naming
    aboard: int
    dropped: int
    unknown: int

    @property
    def count(self) -> int:
        return self.aboard + self.dropped + self.unknown


@dataclass(frozen=True)
class Haul:
    """`number` is None for the fish that could not be placed in one. A position is its first or last fish's."""

    number: int | None
    fish: list[Record]

    @property
    def span(self) -> dict[str, object]:
        dated = sorted((each for each in self.fish if each.utc), key=lambda each: each.utc or "")
        located = [each for each in dated or self.fish if each.latitude is not None]
        return {
            f"{end}_{name}": getattr(records[place], name) if records else None
            for end, place in (("start", 0), ("end", -1))
            for name, records in (("utc", dated), ("latitude", located), ("longitude", located))
        }


def totals(fish: Iterable[Record]) -> list[Total]:
    """Species first, then groups, then unknown, each by count. What is not catch comes last."""
    outcomes: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    namings: dict[tuple[str, str], Naming] = {}
    for record in fish:
        key = record.naming.level, record.naming.label
        outcomes[key][record.outcome] += 1
        namings[key] = record.naming
    counted = [Total(namings[key], each["aboard"], each["dropped"], each["unknown"]) for key, each in outcomes.items()]
    order = ("species", "group", "unknown")
    return sorted(counted, key=lambda t: (not t.naming.catch, order.index(t.naming.level), -t.count, t.naming.label))


def hauls(fish: Iterable[Record]) -> list[Haul]:
    members = defaultdict(list)
    for record in fish:
        if record.is_catch:
            members[record.haul].append(record)
    return [Haul(number, members[number]) for number in sorted(members, key=lambda n: (n is None, n))]
