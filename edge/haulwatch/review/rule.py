"""The one rule for corrections, however they arrive.

One that the log has already does nothing. One that would undo what its author has not seen is a conflict, and is
logged only if it is given again to overrule that. The rest are logged.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from haulwatch.trip.bounds import Bounds
from haulwatch.trip.fish import Fish
from haulwatch.trip.records import REMOVALS, Revision
from haulwatch.trip.standing import Standing

# Two reviewers who add a fish this close together may have seen the same one.
SAME_MISS_S = 3.0
# Two who each remove one of two fish this close together may each have kept the other.
SAME_FISH_S = 30.0


@dataclass(frozen=True)
class Ruling:
    """A conflict has the logged revisions that it is `at_odds` with."""

    result: Literal["logged", "known", "conflict"]
    revision: Revision
    at_odds: list[Revision] = field(default_factory=list)


def told(revision: Revision) -> str:
    """What it says, in a few words."""
    said, action = revision.details, revision.action
    gist = {
        "withdraw": f"withdraw revision {said.get('revision')}",
        "haul": "new bounds" + f", with {said.get('hooks')} hooks" * bool(said.get("hooks")),
        "thresholds": "new thresholds",
        "names": "a list of names",
        "duplicate": f"the same fish as {said['same_as']}" if "same_as" in said else action,
    }.get(action, action if action in ("not a fish", "missed", "tally") else None)
    parts = (
        gist,
        revision.naming.label if revision.naming else None,
        revision.outcome,
        f"{said['length_cm']} cm" if "length_cm" in said else None,
        revision.note and repr(revision.note),
    )
    return ", ".join(filter(None, parts))


def conflict_in(ruling: Ruling) -> str:
    theirs = "; ".join(
        f'{each.reviewer} said "{told(each)}"' + f" of fish {each.fish}" * bool(each.fish) + f" in revision {each.id}"
        for each in ruling.at_odds
    )
    return f'This says "{told(ruling.revision)}", but meanwhile {theirs}'


class Judge:
    """For corrections that come together, inside one transaction. They are no surprise to one another."""

    def __init__(self, standing: Standing) -> None:
        self._standing, self._together = standing, set[str]()

    def rule(self, revision: Revision, overrules: bool = False) -> Ruling:
        """Raises ValueError, with a message for the user, where it cannot be applied."""
        standing = self._standing
        self._together.add(revision.origin)
        if revision.origin in standing.known:
            return Ruling("known", revision)
        at_odds = [each for each in self._rivals(revision) if self._is_unseen(each, revision)]
        if at_odds and not overrules:
            return Ruling("conflict", revision, at_odds)
        if (kept := revision.details.get("same_as")) and standing.fish_named(kept).is_removed:
            raise ValueError(f"fish {kept} has been removed, so nothing can be merged into it")
        if revision.action == "withdraw":
            self._require_no_merges(standing.revisions.all[revision.details["revision"] - 1])
        if at_odds:
            revision = replace(revision, details=revision.details | {"overrules": [each.id for each in at_odds]})
        return Ruling("logged", standing.add(revision))

    def expect(self, revisions: Iterable[Revision]) -> None:
        """Those that are still to come."""
        self._together.update(each.origin for each in revisions)

    def _require_no_merges(self, withdrawn: Revision) -> None:
        revisions = self._standing.revisions
        for each in revisions.standing("duplicate") if withdrawn.action == "missed" else ():
            if each.details.get("same_as") == (fish := revisions.fish_of(withdrawn)):
                raise ValueError(f"fish {each.fish} was merged into {fish}, so withdraw that first: revision {each.id}")

    def _is_unseen(self, logged: Revision, new: Revision) -> bool:
        """A page begins each identity with a mark of its own, and its reviewer has seen all that it made."""
        page, mark, _ = new.origin.partition("/")
        is_own = logged.origin in self._together or (bool(mark) and logged.origin.startswith(page + mark))
        return logged.id > (new.against or 0) and not is_own

    def _rivals(self, new: Revision) -> Iterator[Revision]:
        """The logged ones that it would undo or double, whoever has seen them."""
        revisions, clock = self._standing.revisions, self._standing.clock
        if new.action == "withdraw":
            target = revisions.all[new.details["revision"] - 1]
            yield from (each for each in revisions.standing_for(revisions.fish_of(target) or "") if each.id > target.id)
        elif new.action == "haul":
            bounds = Bounds.of(new, clock)
            yield from (each for each in revisions.standing("haul") if Bounds.of(each, clock).overlaps(bounds))
        elif new.action == "tally":
            yield from (
                each for each in revisions.standing("tally") if each.details["stretch"] == new.details["stretch"]
            )
        elif new.fish:
            yield from self._on_the_fish(new, self._standing.fish_named(new.fish))
        else:
            yield from self._on_the_same_sight(new)

    def _on_the_fish(self, new: Revision, fish: Fish) -> Iterator[Revision]:
        revisions, is_a_removal = self._standing.revisions, new.action in REMOVALS
        for each in filter(revisions.stands, revisions.about(fish.id)):
            said = revisions.root_of(each)
            if (
                (is_a_removal and not fish.is_removed and each.action != "missed")
                or (said.action in REMOVALS and fish.is_removed and not is_a_removal)
                or (said.naming and new.naming and new.naming.label != fish.label)
                or (said.outcome and new.outcome and new.outcome != fish.outcome)
                or ("length_cm" in said.details and new.details.get("length_cm", fish.length_cm) != fish.length_cm)
                or (said.note and new.note and new.note != fish.note)
            ):
                yield each
        for each in revisions.standing("duplicate") if is_a_removal and not fish.is_removed else ():
            other = self._standing.fish.get(each.fish or "")
            if other and other.id != fish.id and other.is_removed:
                is_beside = "same_as" not in each.details and _lie_within(other.trip_s, fish.trip_s, SAME_FISH_S)
                is_mutual = each.details.get("same_as") == fish.id or new.details.get("same_as") == other.id
                if is_mutual or (is_beside and new.action == "duplicate" and new.against is not None):
                    yield each

    def _on_the_same_sight(self, new: Revision) -> Iterator[Revision]:
        """For a fish that is added, and for what was seen and is dismissed."""
        revisions, seen = self._standing.revisions, set(new.details.get("observations", ()))
        for each in (*revisions.standing("missed"), *(revisions.standing("not a fish") if seen else ())):
            if seen.intersection(each.details.get("observations", ())):
                if "missed" in (each.action, new.action):
                    yield each
            elif each.action == new.action == "missed" and self._may_be_one(each, new):
                yield each

    def _may_be_one(self, logged: Revision, new: Revision) -> bool:
        """A row that its author's sheet had, and has no more, may have been mended into this one."""
        is_from_sheets = new.against is not None and "/" not in logged.origin + new.origin
        if is_from_sheets and (logged.reviewer, logged.against) == (new.reviewer, new.against):
            return True
        first_s, second_s = (self._standing.time_of(each.details) for each in (logged, new))
        if first_s is None or second_s is None:
            return logged.naming == new.naming and len({e.details.get("haul") for e in (logged, new)} - {None}) < 2
        return _lie_within(first_s, second_s, SAME_MISS_S)


def _lie_within(first_s: float | None, second_s: float | None, reach_s: float) -> bool:
    return first_s is not None and second_s is not None and abs(first_s - second_s) <= reach_s
