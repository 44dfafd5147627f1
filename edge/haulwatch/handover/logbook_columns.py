"""What each column of a skipper's logbook holds. What is ambiguous raises ValueError, with a message for them."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from haulwatch.species.naming import Naming

KG_A_POUND = 0.45359237
LOST = r"\b(not (kept|retained|landed)|discard\w*|releas\w*|lost|thrown( back)?|returned|dropped)\b"
KEPT = r"\b(kept|keep|retained|landed)\b"
POUNDS, KILOS = r"\b(lbs?|pounds?)\b", r"\b(kgs?|kilos?|kilograms?)\b"
COUNT = r"\b(count|number|num|no|nr|qty|quantity|pieces?|pcs?|ea|each|fish|catch|of|total|est\w*|in)\b"
_WEIGHT = r"\b(weight|wt|round|dressed)\b"
_GEAR = r"hooks?|skates?"
NO_CATCH = (
    rf"\b(set(ting)? (date|time|start)|(date|time) set|soak|(end|finish|stop)\w*|{_GEAR}|depth|lat|lon|latitude"
    r"|longitude)\b"
)
# What a column is, by the words in its heading. The first that fits is taken.
KINDS = {
    "date": r"\b(date\w*|day|when)\b",
    "time": r"\b(time|start\w*|hauled|hour|utc)\b",
    "haul": r"^(haul|set|string|line|shot)( (no|nr|num|number|id))?$",
    "fate": r"\b(disp\w*|fate|status|outcome)\b|^(k|kept|retained) (or )?(d|r|discarded|released)$",
    "species": r"^(species|spp?|fish|name|kind|common name)( (name|code|caught))?$",
    "unit": r"^units?$",
}
Find = Callable[[str], Naming | None]


@dataclass(frozen=True)
class Figure:
    """A column of numbers. One with no `label` is of the row's species, and `is_kept` may be left to the row too.

    A count has no `kg_a_unit`, and a weight whose heading gives no unit has NaN.
    """

    place: int
    label: str | None
    is_kept: bool | None
    kg_a_unit: float | None


def words_in(cell: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", cell.casefold().replace("#", " no ")))


def unit_in(words: str) -> float | None:
    return KG_A_POUND if re.search(POUNDS, words) else 1 if re.search(KILOS, words) else None


def fate_in(words: str) -> bool | None:
    """Whether it was kept."""
    return False if re.search(LOST, words) else True if re.search(KEPT, words) else None


class Header:
    """`places` are by kind."""

    def __init__(self, cells: Sequence[str], find: Find) -> None:
        self.cells, self._words = cells, list(map(words_in, cells))
        self._rivals, self.figures = defaultdict[str, list[int]](list), list[Figure]()
        for place, words in enumerate(self._words):
            figure = self._figure(place, find)
            kind = next((each for each in KINDS if re.search(KINDS[each], words)), None)
            if figure and (figure.label or not kind or (kind == "species" and self._rivals[kind])):
                self.figures.append(figure)
            elif kind and not re.search(NO_CATCH, words):
                self._rivals[kind].append(place)
        self.places = {kind: max(own, key=self._merit) for kind, own in self._rivals.items()}
        if "date" not in self.places and "time" in self.places:
            self.places["date"] = self.places.pop("time")
        self.figures = [each for each in self.figures if bool(each.label) != ("species" in self.places)]

    @property
    def is_whole(self) -> bool:
        return "date" in self.places and bool(self.figures)

    @property
    def is_utc(self) -> bool:
        return any(re.search(r"\b(utc|gmt)\b", self._words[self.places[e]]) for e in {"date", "time"} & {*self.places})

    @property
    def unused(self) -> list[int]:
        used = {*self.places.values(), *(each.place for each in self.figures)}
        return [place for place, cell in enumerate(self.cells) if cell and place not in used]

    def _merit(self, place: int) -> tuple[bool, bool]:
        return "haul" in self._words[place], "date" in self._words[place]

    def _figure(self, place: int, find: Find) -> Figure | None:
        words = self._words[place]
        if whole := find(self.cells[place]):
            return Figure(place, whole.label, None, None)
        rest = " ".join(re.sub("|".join((LOST, KEPT, POUNDS, KILOS, _WEIGHT, COUNT)), "", words).split())
        # Before all else, "No." numbers the rows.
        if not words or (rest and not find(rest)) or (not place and words in ("no", "nr")):
            return None
        unit = unit_in(words) or (math.nan if re.search(_WEIGHT, words) else None)
        return Figure(place, naming.label if rest and (naming := find(rest)) else None, fate_in(words), unit)

    def settle(self) -> None:
        """Passes over a total that stands beside its parts, and refuses columns that could be taken two ways."""
        for kind in ("date", "time", "fate"):
            own = self._rivals.get(kind, [])
            if len(best := [each for each in own if self._merit(each) == max(map(self._merit, own))]) > 1:
                raise ValueError(f"{self._both(best)} could each be the {kind}. Remove one, or head it Haul {kind}")
        alike = defaultdict(list)
        for each in list(self.figures):
            if re.fullmatch(_GEAR, self._words[each.place]):
                raise ValueError(f"is {self.cells[each.place]!r} gear or fish? Add set or kept to its heading")
            what = each.label, each.kg_a_unit is None
            fates = {other.is_kept for other in self.figures if (other.label, other.kg_a_unit is None) == what}
            is_a_total = each.is_kept is None and "total" in self._words[each.place].split()
            if is_a_total and True in fates:
                self.figures.remove(each)
            elif is_a_total and False in fates:
                raise ValueError(f"does {self.cells[each.place]!r} have the fish that were not kept? Head it Kept")
            else:
                alike[what, each.is_kept is not False].append(each.place)
        if doubled := next((own for own in alike.values() if len(own) > 1), None):
            raise ValueError(f"{self._both(doubled)} would be the same figure. Remove one")

    def _both(self, places: Sequence[int]) -> str:
        return "the columns " + " and ".join(repr(self.cells[each]) for each in places)
