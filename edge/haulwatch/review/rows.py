"""From a row of text to a revision. The page, its saved file and an edited catch.csv all speak in such rows.

What cannot be applied raises ValueError, with a message for the user.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from haulwatch.errors import did_you_mean
from haulwatch.formats.sheets import number_in, seconds_in, shows_number, whole_number_in
from haulwatch.formats.terms import Measuring, Outcome
from haulwatch.review.measuring import clicked_length, typed_length
from haulwatch.review.whereabouts import Locator
from haulwatch.species.naming import Naming
from haulwatch.trip.audit import Audit, Stretch
from haulwatch.trip.fish import Fish
from haulwatch.trip.members import fish_of, holders, owners
from haulwatch.trip.names import Names
from haulwatch.trip.records import REMARKS, REMOVALS, Action, LoggedObservation, Revision
from haulwatch.trip.standing import Standing

Row = Mapping[str, str]
NAME_COLUMNS = ("species", "label", "group")
# Those that only the page writes.
PAGE_COLUMNS = (
    "action", "correction", "reviewed_utc", "trip", "same_as", "withdraws", "observations", "split_from", "trip_s",
    "end_trip_s", "hooks", "box", "stretch", "marks_s", "spine",
)  # fmt: skip
MAX_NOTE, MAX_HOOKS, MAX_MARKS = 2000, 1_000_000, 500
_ACTIONS: dict[str, Action] = {
    **dict.fromkeys(("confirm", "confirmed", "ok", "yes"), "confirm"),
    **dict.fromkeys(("relabel", "relabelled", "relabeled"), "relabel"),
    **dict.fromkeys(("not a fish", "not fish", "no fish"), "not a fish"),
    **dict.fromkeys(("missed", "add", "added"), "missed"),
    **{name: name for name in ("duplicate", "outcome", "note", "length", "withdraw", "haul", "tally")},
}


def action_in(cell: str) -> Action | None:
    return _ACTIONS.get(re.sub(r"[\s_-]+", " ", cell).casefold())


def id_in(cell: str) -> str:
    return str(whole_number_in(cell, "id")) if cell[:1].isdigit() else cell.upper()


def _outcome_in(cell: str) -> Outcome | None:
    try:
        return Outcome(cell.casefold()) if cell else None
    except ValueError:
        *others, last = Outcome
        raise ValueError(f"the outcome should be {', '.join(others)} or {last}, not {cell!r}") from None


class RowReader:
    """`reviewer` signs what nobody else has."""

    def __init__(self, standing: Standing, names: Names, reviewer: str) -> None:
        self._standing, self._names, self._reviewer, self._locator = standing, names, reviewer, Locator(standing)

    def read(self, row: Row, was: Fish | None) -> Revision | None:
        """`was` is the row's fish as its author saw it. None where it changes nothing."""
        if row.get("trip", "") not in ("", self._standing.log.trip_id):
            raise ValueError("this was made for another trip")
        said = row.get("action") or row.get("review", "")
        if said and not action_in(said):
            raise ValueError(f"{said!r} should be confirm, relabel, duplicate, not a fish or missed")
        if len(note := row.get("note", "")) > MAX_NOTE:
            raise ValueError(f"the note is past the limit of {MAX_NOTE} characters")
        is_signed = not was or "action" in row or row.get("reviewer") != was.reviewer
        blank = Revision(action="note", reviewer=row.get("reviewer", "") * is_signed or self._reviewer, note=note)
        action, outcome = action_in(said), _outcome_in(row.get("outcome", ""))
        if action in ("withdraw", "haul", "tally"):
            read = {"withdraw": self._withdrawal, "haul": self._bounds, "tally": self._tally}[action]
            return replace(blank, action=action, details=read(row))
        return self._of_a_fish(row, was, blank, action, outcome) if was else self._of_none(row, blank, action, outcome)

    def _of_a_fish(
        self, row: Row, was: Fish, blank: Revision, action: Action | None, outcome: Outcome | None
    ) -> Revision | None:
        if (
            was.model_label
            and row.get("start_s")
            and abs(seconds_in(row["start_s"], "start_s") - (was.start_s or 0)) > 1
        ):
            raise ValueError(
                f"fish {was.id} begins at {was.start_s} s, which cannot be edited; is the file from another trip?"
            )
        is_an_answer = "action" in row
        action = action if is_an_answer or action != was.review else None
        naming, typed, details = None, self._changed_names(row, was), {}
        if removal := next((each for each in (action, *map(action_in, typed)) if each in REMOVALS), None):
            action = removal
        elif typed or action in ("confirm", "relabel"):
            naming = self._agreed(typed, was) if typed else was.naming
            if action == "relabel" and not any(row.get(column) for column in NAME_COLUMNS):
                raise ValueError("a relabel needs the new name, under label")
            if not self._names.find(naming.label, was.setup):
                raise ValueError("a proposal has no name to confirm; give it one, under label")
            action = "confirm" if naming == was.naming else "relabel"
        if row.get("same_as") and action == "duplicate":
            details = {"same_as": self._standing.fish_named(id_in(row["same_as"])).id}
            if details["same_as"] == was.id:
                raise ValueError(f"fish {was.id} cannot be merged into itself")
        outcome = outcome if is_an_answer or outcome != was.outcome else None
        note = blank.note if is_an_answer or blank.note != was.note else ""
        details |= self._new_length(row, was)
        if action in (None, "missed", *REMARKS):
            if not (outcome or note or details):
                return None
            action = "outcome" if outcome else "note" if note else "length"
        return replace(blank, action=action, fish=was.id, naming=naming, outcome=outcome, note=note, details=details)

    def _new_length(self, row: Row, was: Fish) -> dict[str, Any]:
        """A spreadsheet may have rounded the cell."""
        if row.get("spine"):
            log = self._standing.log
            held = holders(owners(log), self._standing.revisions)
            return clicked_length(log, row.get("still", ""), row["spine"], {n for n in held if held[n] == was.id})
        cell = row.get("length_cm")
        camera_cm = was.length_cm if was.length_method == Measuring.CAMERA else None
        return typed_length(cell, camera_cm) if cell and not shows_number(cell, was.length_cm) else {}

    def _changed_names(self, row: Row, was: Fish) -> list[str]:
        """A species that has been rubbed out means its group."""
        cells = {column: row[column] for column in NAME_COLUMNS if column in row}
        changed = [
            cell for column, cell in cells.items() if cell and not self._means(cell, getattr(was.naming, column), was)
        ]
        is_rubbed_out = cells.get("species") == "" and was.naming.species and not row.get("action")
        return [cells["group"]] if not changed and is_rubbed_out and cells.get("group") else changed

    def _means(self, cell: str, name: str | None, was: Fish) -> bool:
        return cell == name or ((naming := self._names.find(cell, was.setup)) is not None and naming.label == name)

    def _agreed(self, names: list[str], was: Fish | None) -> Naming:
        """The finest of them, if the others are it or its group."""
        namings = []
        for name in names:
            if not (naming := self._names.find(name, was.setup if was else None)):
                hint = did_you_mean(name, [each.label for each in self._names.all])
                raise ValueError(f"{name!r} is not in the taxonomy{hint}; --taxonomy can give more names")
            namings.append(naming)
        finest = max(namings, key=lambda each: each.level == "species")
        if any(each.label not in (finest.label, finest.group) for each in namings):
            raise ValueError(f"{' and '.join(map(repr, names))} disagree; change one of label, species and group")
        return finest

    def _of_none(self, row: Row, blank: Revision, action: Action | None, outcome: Outcome | None) -> Revision | None:
        """A fish that was missed or is split off, or else something that was seen and is no fish."""
        split_from = self._standing.fish_named(id_in(row["split_from"])) if row.get("split_from") else None
        seen = self._observations(row.get("observations", ""), is_loose=split_from is None)
        if action == "not a fish" and seen:
            return replace(blank, action=action, details={"observations": [each.id for each in seen]})
        if action not in (None, "missed"):
            raise ValueError(f"{action!r} needs the fish's id")
        if not (names := [row[column] for column in NAME_COLUMNS if row.get(column)]):
            if any(cell for column, cell in row.items() if column != "revision"):
                raise ValueError("a row with no id is a missed fish, and needs a label")
            return None
        if seen:
            details = self._locator.as_seen(seen)
        elif split_from and (source := split_from.video or split_from.boot_id) and split_from.start_s is not None:
            details = self._locator.at(source, split_from.start_s, split_from.camera) | {"end_s": split_from.end_s}
        elif row.get("trip_s"):
            details = self._locator.on_the_timeline(row.get("camera", ""), number_in(row["trip_s"], "time"))
        else:
            details = self._locator.as_typed(row)
        details |= {"split_from": split_from.id} if split_from else {}
        details |= {"box": _box_in(row["box"])} if row.get("box") else {}
        details |= typed_length(row["length_cm"]) if row.get("length_cm") else {}
        naming = self._agreed(names, None)
        return replace(blank, action="missed", naming=naming, outcome=outcome or Outcome.UNKNOWN, details=details)

    def _observations(self, cell: str, is_loose: bool) -> list[LoggedObservation]:
        log, found = self._standing.log, []
        for number in (whole_number_in(part, "observation") for part in cell.split()):
            if not (seen := log.last(LoggedObservation, id=number)):
                raise ValueError(f"this trip has no observation {number}")
            if is_loose and (fish := fish_of(log, number)):
                raise ValueError(f"what was seen there has since been counted, as fish {fish}")
            found.append(seen)
        return found

    def _withdrawal(self, row: Row) -> dict[str, Any]:
        revisions, name = self._standing.revisions, row.get("withdraws", "")
        is_a_number = name.isdecimal() and 0 < float(name) <= len(revisions.all)
        if not (target := revisions.all[int(name) - 1] if is_a_number else self._standing.known.get(name)):
            raise ValueError(f"this trip has no revision {name}")
        said = revisions.root_of(target)
        if said.action == "audit":
            raise ValueError("an audit's draw cannot be withdrawn")
        if said.action == "tally":
            self._require_open(said.details["stretch"])
        return {"revision": target.id}

    def _bounds(self, row: Row) -> dict[str, Any]:
        start_s, end_s = (number_in(row.get(name, ""), "haul's time") for name in ("trip_s", "end_trip_s"))
        if not (self._standing.clock.beginnings and 0 <= start_s < end_s <= self._locator.last_s + 1):
            raise ValueError("a haul must end after it starts, and lie within the trip")
        hooks = whole_number_in(row["hooks"], "number of hooks") if row.get("hooks") else None
        if hooks is not None and not 0 < hooks <= MAX_HOOKS:
            raise ValueError(f"the number of hooks should be from 1 to {MAX_HOOKS:,}")
        anchor = self._standing.clock.anchor
        return {"start": anchor(start_s), "end": anchor(end_s), "hooks": hooks}

    def _tally(self, row: Row) -> dict[str, Any]:
        place = whole_number_in(row.get("stretch", ""), "stretch")
        stretch = self._require_open(place)
        marks_s = sorted(round(number_in(each, "mark"), 2) for each in row.get("marks_s", "").split())
        if len(marks_s) > MAX_MARKS or not all(stretch.first_s - 1 <= each <= stretch.last_s + 1 for each in marks_s):
            raise ValueError(f"a tally has at most {MAX_MARKS} marks, which must lie within its stretch")
        return {"stretch": place, "marks_s": marks_s}

    def _require_open(self, place: int) -> Stretch:
        audit = Audit(self._standing.revisions)
        if not 0 <= place < len(audit.stretches):
            raise ValueError(f"no audit has drawn a stretch {place + 1}")
        if place < audit.shown:
            raise ValueError("that audit's result has been shown, so its tallies are final")
        return audit.stretches[place]


def _box_in(cell: str) -> list[float]:
    box = [round(number_in(part, "box"), 3) for part in cell.split()]
    if len(box) != 4 or not (0 <= box[0] < box[2] <= 1 and 0 <= box[1] < box[3] <= 1):
        raise ValueError("the box should be its left, top, right and bottom, in fractions of the picture")
    return box
