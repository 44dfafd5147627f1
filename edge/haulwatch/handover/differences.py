"""One haul's catch by the camera against the logbook's."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from haulwatch.formats.terms import Outcome
from haulwatch.handover.logbook import Key
from haulwatch.trip.fish import Fish

ALL_FISH = "All fish"
Verdict = Literal["agrees", "differs", "unclear"]


@dataclass(frozen=True)
class Line:
    """`open` is how much more the camera's figure may be, from fish that have no species, no outcome or no weight.

    It is `unclear` where those could make up the difference. `open` is None where nothing bounds it.
    """

    label: str
    kept: bool
    unit: str
    logbook: float
    camera: float
    open: float | None
    verdict: Verdict


@dataclass(frozen=True)
class Scales:
    """`used` is all that the logbook gives in any of the trip's hauls. `sighted` are the labels that are no catch."""

    used: Collection[Key]
    sighted: Collection[str]
    tolerance: float

    def lines(self, logged: Mapping[Key, float], fish: Sequence[Fish]) -> list[Line]:
        """Fish that were not kept, and birds and the like, are compared only if the logbook has some."""
        fates = sorted({True, *(is_kept for label, is_kept, _ in self.used if label not in self.sighted)}, reverse=True)
        caught = [each for each in fish if each.catch]
        lines = [line for is_kept in fates for line in self._of_one_fate(is_kept, logged, caught)]
        for label in sorted({label for label, _, _ in self.used if label in self.sighted}):
            theirs = sum(amount for (name, _, unit), amount in logged.items() if (name, unit) == (label, "count"))
            ours = sum(each.label == label for each in fish)
            if theirs or ours:
                lines.append(Line(label, False, "count", theirs, ours, 0, "agrees" if theirs == ours else "differs"))
        return lines

    def _units(self, keys: Collection[Key], is_kept: bool) -> set[tuple[str, str]]:
        return {(label, unit) for label, fate, unit in keys if fate == is_kept and label not in self.sighted}

    def _of_one_fate(self, is_kept: bool, logged: Mapping[Key, float], fish: Sequence[Fish]) -> list[Line]:
        """What this haul's rows leave out is compared as the logbook has it in the others."""
        used = self._units(logged, is_kept)
        here = {label for label, _ in used}
        used |= dict(sorted((e for e in self._units(self.used, is_kept) if e[0] not in here), reverse=True)).items()
        known = {label for label, _ in used}
        may_be = [e for e in fish if e.outcome == Outcome.UNKNOWN or (e.outcome == Outcome.ABOARD) == is_kept]
        # A skipper may log a whole group as one.
        labels = {
            e.id: next((name for names in (here, known) for name in (e.label, e.group) if name in names), e.label)
            for e in may_be
        }
        nameless = [each for each in may_be if each.level != "species" and labels[each.id] not in known]
        seen = {labels[each.id] or "" for each in may_be if each.level == "species"}
        groups = {labels[each.id]: each.group for each in may_be}
        lines = []
        for label, unit in sorted(used | {(label, "count") for label in seen - known}):
            own = [each for each in may_be if labels[each.id] == label]
            maybe = [each for each in nameless if each.group in (None, groups.get(label, each.group))]
            if own or logged.get((label, is_kept, unit)):
                lines.append(self._line(label, is_kept, unit, logged.get((label, is_kept, unit), 0), own, maybe))
        shared = next((each for each in ("count", "kg") if all((label, each) in used for label in known)), None)
        if nameless and shared:
            whole = sum(logged.get((label, is_kept, shared), 0) for label in known)
            lines.append(self._line(ALL_FISH, is_kept, shared, whole, may_be, []))
        elif nameless:
            lines.append(Line("No species", is_kept, "count", 0, len(nameless), None, "unclear"))
        return lines

    def _line(
        self, label: str, is_kept: bool, unit: str, logbook: float, own: Sequence[Fish], maybe: Sequence[Fish]
    ) -> Line:
        """Those that are `maybe` of this label have no species."""
        amounts = {each.id: 1 if unit == "count" else each.weight_kg for each in (*own, *maybe)}
        camera = sum(amounts[each.id] or 0 for each in own if each.outcome != Outcome.UNKNOWN)
        more = None if None in amounts.values() else sum(filter(None, amounts.values())) - camera
        least, most = (1 - self.tolerance) * camera, (1 + self.tolerance) * camera
        verdict: Verdict = "differs"
        if least - 1e-9 <= logbook <= most + 1e-9 and (more is not None or camera):
            verdict = "agrees"
        elif logbook > most and (more is None or logbook <= most + (1 + self.tolerance) * more):
            verdict = "unclear"
        elif not camera and not logbook:
            verdict = "unclear" if all(each.outcome == Outcome.UNKNOWN for each in own) else "differs"
        return Line(label, is_kept, unit, round(logbook, 1), round(camera, 1), more and round(more, 1), verdict)
