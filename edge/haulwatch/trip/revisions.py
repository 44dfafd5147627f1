"""The revisions that stand, and what each is about."""

from collections import defaultdict
from collections.abc import Iterable

from haulwatch.errors import HaulwatchError
from haulwatch.trip.records import REMARKS, REMOVALS, Action, Revision


class Revisions:
    """`all` is in order, so a revision's id is its place from 1.

    Withdrawing a withdrawal puts back what that withdrew. A missed fish keeps its id, even while it is withdrawn.
    """

    def __init__(self, revisions: Iterable[Revision] = ()) -> None:
        self.all: list[Revision] = []
        self.missed: dict[str, Revision] = {}
        self._subjects: list[str | None] = []
        self._by_fish: dict[str | None, list[Revision]] = defaultdict(list)
        self._by_action: dict[str, list[Revision]] = defaultdict(list)
        self._withdrawals: dict[int, list[Revision]] = defaultdict(list)
        self.extend(revisions)

    def extend(self, revisions: Iterable[Revision]) -> None:
        for each in revisions:
            fish = each.fish
            if each.action == "missed":
                self.missed[fish := f"M{len(self.missed) + 1}"] = each
            elif each.action == "withdraw":
                if each.details.get("revision") not in range(1, len(self.all) + 1):
                    raise HaulwatchError(f"revision {each.id} withdraws one that the log lacks; run `verify`", 1)
                self._withdrawals[each.details["revision"]].append(each)
                fish = self._subjects[each.details["revision"] - 1]
            self.all.append(each)
            self._subjects.append(fish)
            self._by_fish[fish].append(each)
            self._by_action[each.action].append(each)

    def stands(self, revision: Revision) -> bool:
        return not any(map(self.stands, self._withdrawals.get(revision.id, ())))

    def fish_of(self, revision: Revision) -> str | None:
        """For a missed fish too, and for a withdrawal."""
        return self._subjects[revision.id - 1]

    def root_of(self, revision: Revision) -> Revision:
        """What a withdrawal takes back, or puts back. Any other is its own root."""
        return self.root_of(self.all[revision.details["revision"] - 1]) if revision.action == "withdraw" else revision

    def about(self, fish: str) -> list[Revision]:
        """Whether they stand or not."""
        return self._by_fish.get(fish, [])

    def standing(self, action: Action) -> list[Revision]:
        return list(filter(self.stands, self._by_action.get(action, ())))

    def standing_for(self, fish: str) -> list[Revision]:
        return [each for each in self.about(fish) if each.action != "withdraw" and self.stands(each)]

    def verdict_on(self, fish: str) -> Revision | None:
        """The last standing revision that names or removes it."""
        return next((each for each in self.standing_for(fish)[::-1] if each.action not in REMARKS), None)

    def has_removed(self, fish: str) -> bool:
        return (verdict := self.verdict_on(fish)) is not None and verdict.action in REMOVALS

    @property
    def fish(self) -> list[str]:
        """All that have been spoken of."""
        return [each for each in self._by_fish if each]

    @property
    def thresholds(self) -> dict[str, float]:
        return next((each.details for each in self.standing("thresholds")[::-1]), {})
