"""Taking rows of corrections into the log: from the page, from the file that it saves, or from an edited catch.csv."""

import hashlib
import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from itertools import islice
from pathlib import Path

from haulwatch.errors import HaulwatchError
from haulwatch.formats.sheets import read_records, whole_number_in
from haulwatch.formats.taxonomy import Taxonomy
from haulwatch.review.fixed_cells import refuse_other_edits
from haulwatch.review.rows import NAME_COLUMNS, Row, RowReader, id_in
from haulwatch.review.rule import Judge, Ruling
from haulwatch.trip.catch import read_catch
from haulwatch.trip.fish import Fish
from haulwatch.trip.members import survivors
from haulwatch.trip.names import Names, add_names
from haulwatch.trip.records import Amendment, Revision
from haulwatch.trip.standing import Standing

MAX_ROWS, MAX_FAULTS_SHOWN = 500_000, 10


class Intake:
    """For rows that come together, inside one transaction. They are taken in order, so one may withdraw another."""

    def __init__(self, standing: Standing, names: Names, rows: Sequence[Row], reviewer: str) -> None:
        self._standing, self._rows = standing, rows
        self._reader, self._judge = RowReader(standing, names, reviewer), Judge(standing)
        self._as_copied = cache(self._catch_at)
        self._repeats, self._withdrawn, self._dropped = Counter[str](), set[str](), set[str]()
        for row in reversed(rows):
            if row.get("withdraws") and row.get("correction") not in self._withdrawn:
                self._withdrawn.add(row["withdraws"])
        self._revision_then = len(standing.revisions.all)
        # A sheet's missed fish are read first, so that none is taken for a mended form of one further down.
        self._added: dict[int, Revision] = {}
        for row in (each for each in rows if not (each.get("id") or each.get("action"))):
            with suppress(ValueError):
                self._added |= {id(row): revision} if (revision := self._revision_in(row)) else {}
        self._judge.expect(self._added.values())

    def take(self, row: Row, overrules: bool = False) -> Ruling | None:
        """None where it says nothing. Raises ValueError, with a message for the user, where it cannot be applied.

        Nor does one say anything that cannot be logged and that its author has withdrawn, or that withdrawal.
        """
        if row.get("withdraws") in self._dropped:
            self._dropped.add(row.get("correction") or row["withdraws"])
            return None
        if row.get("correction") not in self._withdrawn:
            return self._take(row, overrules)
        with suppress(ValueError):
            if (ruling := self._take(row, overrules=False)) and ruling.result != "conflict":
                return ruling
        self._dropped.add(row["correction"])
        return None

    def _take(self, row: Row, overrules: bool) -> Ruling | None:
        revision = self._added.get(id(row)) or self._revision_in(row)
        return self._judge.rule(revision, overrules) if revision else None

    def _revision_in(self, row: Row) -> Revision | None:
        name = id_in(row.get("id", ""))
        if known := self._standing.known.get(identity := row.get("correction") or row.get("reviewed_utc", "")):
            return known
        against = self._against(row)
        was = self._as_seen(name, row, against) if name else None
        revision = self._reader.read(row, was)
        if not identity:
            refuse_other_edits(row, was, is_renamed=bool(revision and revision.action == "relabel"))
        if revision is None:
            return None
        revision = replace(revision, origin=identity or self._identity_of(revision, against), against=against)
        return self._since_merges(revision, was) if was else revision

    def _against(self, row: Row) -> int | None:
        """A row that was added to a copy is as old as the copy. None where the file does not say."""
        if cell := row.get("revision") or self._revision_of_the_copy:
            if not 0 <= (against := whole_number_in(cell, "revision")) <= self._revision_then:
                raise ValueError(f"it was made after revision {cell}, and this log has {self._revision_then}")
            return against
        return None

    @cached_property
    def _revision_of_the_copy(self) -> str:
        return next((row["revision"] for row in self._rows if row.get("revision")), "")

    def _as_seen(self, name: str, row: Row, against: int | None) -> Fish:
        """An edit is what differs from the catch when the copy was made. The page says outright what it means."""
        fish, revision = self._standing.fish.get(name), self._revision_then if against is None else against
        if "correction" in row:
            is_as_it_was = fish is not None and row.get("frames", "") in ("", str(fish.frames))
        else:
            is_as_it_was = revision == self._revision_then and not self._has_grown
        fish = fish if is_as_it_was else self._as_copied(revision).get(name, fish)
        if fish is None:
            raise ValueError(f"this trip has no fish {row['id']!r}; for a missed fish, leave the id blank")
        return fish

    @cached_property
    def _merged(self) -> dict[int, int]:
        return survivors(self._standing.log)

    @cached_property
    def _has_grown(self) -> bool:
        return bool(self._merged or self._standing.log.last_id(Amendment))

    def _catch_at(self, revision: int) -> dict[str, Fish]:
        """A fish's frames grow with each amendment, so they tell which state of it a row was copied from."""
        frames: dict[int, float] = dict.fromkeys(self._merged, math.inf)
        for row in self._rows:
            with suppress(ValueError):
                frames[whole_number_in(row.get("id", ""), "id")] = whole_number_in(row.get("frames", ""), "frames")
        return {each.id: each for each in read_catch(self._standing.log, revision, frames).with_removed}

    def _identity_of(self, revision: Revision, against: int | None) -> str:
        """By what it says. A row that is there twice means two fish."""
        said = repr((against, revision.fish, revision.naming, revision.outcome, revision.note, revision.details))
        said += revision.action * (revision.naming is None) + revision.reviewer * (revision.action == "missed")
        self._repeats[said] += 1
        return hashlib.sha256(f"{said} {self._repeats[said]}".encode()).hexdigest()[:20]

    def _since_merges(self, revision: Revision, was: Fish) -> Revision | None:
        """Where the counting has merged two fish since the copy was made, neither is a duplicate any more."""
        if not was.id.isdigit() or revision.fish is None:
            return revision
        if int(was.id) in self._merged:
            return None if revision.action == "duplicate" else replace(revision, fish=str(self._merged[int(was.id)]))
        if revision.action == "duplicate" and int(was.id) in self._merged.values():
            return revision if was.frames == self._standing.fish[was.id].frames else None
        return revision


def take_file(
    path: Path, standing: Standing, reviewer: str, overrules: bool, wider: Taxonomy | None = None
) -> list[tuple[int, Ruling]]:
    """Each ruling with its line. Any faulty row refuses the whole file, and then the caller must roll back."""
    if len(rows := list(islice(read_records(path, ["id"]), MAX_ROWS + 1))) > MAX_ROWS:
        raise HaulwatchError(f"{path}: has more than the limit of {MAX_ROWS:,} rows")
    if rows and not {"action", "review", "outcome", "note", "length_cm", *NAME_COLUMNS} & set(rows[0][1]):
        raise HaulwatchError(f"{path}: has no column named label, species, group, outcome, length_cm, note or action")
    rows = [(line, row) for line, row in rows if not _is_a_total(row)]
    names = Names.of(standing.catch)
    names = replace(names, wider=[*names.wider, wider]) if wider else names
    intake = Intake(standing, names, [row for _, row in rows], reviewer)
    rulings, faults, lines = [], [], dict[str, int]()
    for line, row in rows:
        try:
            name = id_in(row["id"])
            if name and lines.setdefault(name, line) != line and "action" not in row:
                raise ValueError(f"fish {name} is on line {lines[name]} too; for a missed fish, leave the id blank")
            if ruling := intake.take(row, overrules):
                rulings.append((line, ruling))
        except ValueError as error:
            faults.append(f"{path}, line {line}: {error}")
    if faults:
        raise HaulwatchError(
            "\n".join([f"nothing was applied, as {len(faults)} row(s) need mending:", *faults[:MAX_FAULTS_SHOWN]])
        )
    if wider:
        add_names(standing.log, wider, reviewer)
    return rulings


def withdraw_all(numbers: Sequence[int], standing: Standing, reviewer: str) -> list[Revision]:
    """Returns those that were standing. After an error, the caller must roll back."""
    reader, withdrawn = RowReader(standing, Names.of(standing.catch), reviewer), []
    for number in numbers:
        try:
            withdrawal = reader.read({"action": "withdraw", "withdraws": str(number)}, None)
            if withdrawal and standing.revisions.stands(target := standing.revisions.all[number - 1]):
                Judge(standing).rule(replace(withdrawal, against=len(standing.revisions.all)))
                withdrawn.append(target)
        except ValueError as error:
            raise HaulwatchError(f"nothing was withdrawn: {error}") from None
    return withdrawn


def _is_a_total(row: Row) -> bool:
    return row["id"].casefold().rstrip(":") in ("total", "totals", "sum", "grand total")
