"""A fish as it stands, and its totals. These fields are the columns of every report, table and data frame."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from typing import Any

from haulwatch.formats.terms import Doubt, Flag, Measuring, Outcome, Weighing
from haulwatch.species.naming import Level, Naming
from haulwatch.trip.records import REMARKS, REMOVALS, Revision

# Marks a field that the spreadsheets and trip.json leave out.
UNLISTED = {"listed": False}


def listed_fields(kind: Any) -> list[str]:
    return [each.name for each in fields(kind) if each.metadata != UNLISTED]


@dataclass(frozen=True, kw_only=True, slots=True)
class Fish:
    """docs/formats.md says what each field means. What was not measured is None."""

    id: str
    camera: str | None = None
    source: str | None = None
    start_s: float | None = None
    end_s: float | None = None
    utc: datetime | None = None
    latitude: float | None = None
    longitude: float | None = None
    level: Level
    label: str
    group: str | None
    species: str | None
    confidence: float | None = None
    outcome: Outcome = Outcome.UNKNOWN
    frames: int | None = None
    still: str | None = None
    best_species: str | None = None
    catch: bool
    haul: int | None = None
    clip: str | None = None
    utc_trust: str | None = None
    boot_id: str | None = None
    given_track: int | None = None
    model_label: str | None = None
    review: str | None = None
    reviewer: str | None = None
    note: str | None = None
    count_confidence: float | None = None
    outcome_confidence: float | None = None
    doubt: Doubt | None = None
    length_cm: float | None = None
    length_error_cm: float | None = None
    length_method: Measuring | None = None
    weight_kg: float | None = None
    weight_method: Weighing | None = None
    flag: Flag | None = None
    codes: dict[str, str] = field(metadata=UNLISTED)
    trip_s: float | None = field(default=None, metadata=UNLISTED)
    observation: int | None = field(default=None, metadata=UNLISTED)
    video: int | None = field(default=None, metadata=UNLISTED)
    setup: int | None = field(default=None, metadata=UNLISTED)
    origin: str | None = field(default=None, metadata=UNLISTED)
    is_named_by_reviewer: bool = field(default=False, metadata=UNLISTED)

    @property
    def naming(self) -> Naming:
        return Naming(self.level, self.label, self.group, self.species, self.catch, self.codes)

    @property
    def is_removed(self) -> bool:
        return self.review in REMOVALS

    def revised(self, revision: Revision) -> "Fish":
        changes: dict[str, Any] = {}
        if revision.naming:
            # The model's confidence says nothing of another's answer.
            confidence = self.confidence if revision.naming == self.naming else None
            changes = vars(revision.naming) | {"confidence": confidence, "is_named_by_reviewer": True}
        if "length_cm" in revision.details:
            changes |= {name: revision.details.get(name) for name in ("length_cm", "length_error_cm")}
            changes["length_method"] = Measuring.REVIEWER
        return replace(
            self,
            outcome=revision.outcome or self.outcome,
            review=(self.review if revision.action in REMARKS else None) or revision.action,
            reviewer=revision.reviewer,
            note=revision.note or self.note,
            origin=revision.origin,
            **changes,
        )


@dataclass(frozen=True, kw_only=True)
class Haul:
    """Its times and positions are those of its first and last fish. `haul` is None for fish that are in none.

    Where a reviewer has set its bounds, the times are those, and it may have `hooks`. `watched` is the share of its
    cameras' time, from `start_trip_s` to `end_trip_s`, that was watched.
    """

    haul: int | None
    start_utc: datetime | None
    start_latitude: float | None
    start_longitude: float | None
    end_utc: datetime | None
    end_latitude: float | None
    end_longitude: float | None
    count: int = field(metadata=UNLISTED)
    watched: float | None = field(default=None, metadata=UNLISTED)
    hooks: int | None = field(default=None, metadata=UNLISTED)
    start_trip_s: float | None = field(default=None, metadata=UNLISTED)
    end_trip_s: float | None = field(default=None, metadata=UNLISTED)

    @classmethod
    def of(cls, number: int | None, fish: list[Fish]) -> "Haul":
        dated = sorted((each for each in fish if each.utc), key=lambda each: each.utc or 0)
        located = [each for each in dated or fish if each.latitude is not None]
        span: dict[str, Any] = {
            f"{end}_{name}": getattr(some[place], name) if some else None
            for end, place in (("start", 0), ("end", -1))
            for name, some in (("utc", dated), ("latitude", located), ("longitude", located))
        }
        if timed := [(e.trip_s, max((e.end_s or 0) - (e.start_s or 0), 0)) for e in fish if e.trip_s is not None]:
            span |= {"start_trip_s": min(timed)[0], "end_trip_s": max(map(sum, timed))}
        return cls(haul=number, count=len(fish), **span)


@dataclass(frozen=True)
class Weights:
    """Of the fish that have one. A sum is None where none of its fish has, so that it is not read as no catch."""

    kept_kg: float | None = None
    not_kept_kg: float | None = None
    outcome_unknown_kg: float | None = None
    unweighed: int = 0

    @classmethod
    def of(cls, fish: Sequence[Fish]) -> "Weights":
        weighed = [(each.outcome, each.weight_kg) for each in fish if each.weight_kg is not None]
        return cls.summed(weighed, len(fish) - len(weighed))

    @classmethod
    def summed(cls, weighed: Sequence[tuple[Outcome, float]], unweighed: int) -> "Weights":
        def kg(*outcomes: Outcome) -> float | None:
            weights = [weight for outcome, weight in weighed if outcome in outcomes]
            return round(sum(weights), 2) if weights else None

        return cls(kg(Outcome.ABOARD), kg(Outcome.DROPPED, Outcome.DISCARDED), kg(Outcome.UNKNOWN), unweighed)


@dataclass(frozen=True)
class Total:
    naming: Naming
    outcomes: Counter[Outcome]
    weights: Weights = Weights()

    @property
    def count(self) -> int:
        return self.outcomes.total()


def totals(fish: Iterable[Fish]) -> list[Total]:
    """Species first, then groups, then unknown, each by count. What is not catch comes last."""
    alike: dict[tuple[str, str, bool], list[Fish]] = defaultdict(list)
    for each in fish:
        alike[each.level, each.label, each.catch].append(each)
    counted = [
        Total(some[-1].naming, Counter(each.outcome for each in some), Weights.of(some)) for some in alike.values()
    ]
    order = ("species", "group", "unknown")
    return sorted(counted, key=lambda t: (not t.naming.catch, order.index(t.naming.level), -t.count, t.naming.label))


def by_haul(fish: Iterable[Fish], bounds: Mapping[int, Mapping[str, Any]]) -> list[tuple[Haul, list[Fish]]]:
    """With the birds and all else that is no catch, though a haul's own figures are of its catch.

    `bounds` has the fields of each haul that a reviewer has set, which may have no fish.
    """
    members: dict[int | None, list[Fish]] = defaultdict(list, {number: [] for number in bounds})
    for each in fish:
        members[each.haul].append(each)
    return [
        (replace(Haul.of(n, [each for each in members[n] if each.catch]), **bounds.get(n or 0, {})), members[n])
        for n in sorted(members, key=lambda n: (n is None, n))
    ]


def unfamiliar_cameras(fish: Iterable[Fish]) -> dict[str, int]:
    """For each camera, how many fish it saw in a picture unlike the model's training."""
    return dict(Counter(each.camera or "" for each in fish if each.doubt == Doubt.UNFAMILIAR))


def moved_cameras(fish: Iterable[Fish]) -> dict[str, int]:
    """For each camera, how many fish have no length since its view was not the calibrated one."""
    return dict(Counter(each.camera or "" for each in fish if each.length_method == Measuring.MOVED))
