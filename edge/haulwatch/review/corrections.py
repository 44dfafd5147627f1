"""Reading a reviewer's corrections: the review page's file, or catch.csv edited in a spreadsheet."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timezone
from functools import cache
from pathlib import Path
from typing import Any

from haulwatch.errors import HaulwatchError, did_you_mean
from haulwatch.formats.sheets import number_in, read_records, whole_number_in
from haulwatch.formats.taxonomy import Taxonomy
from haulwatch.formats.terms import Outcome
from haulwatch.formats.times import typed_time, utc_text
from haulwatch.species.decision import Naming, naming_of
from haulwatch.trip.catch import Catch, read_catch
from haulwatch.trip.fish import Fish
from haulwatch.trip.footage import current_videos
from haulwatch.trip.log import Log
from haulwatch.trip.members import survivors
from haulwatch.trip.records import REMOVALS, Action, Amendment, Revision, Video

MAX_FAULTS_SHOWN = 10
_ACTIONS: dict[str, Action] = {
    **dict.fromkeys(("confirm", "confirmed", "ok", "yes"), "confirm"),
    **dict.fromkeys(("relabel", "relabelled", "relabeled"), "relabel"),
    **dict.fromkeys(("not a fish", "not fish", "no fish"), "not a fish"),
    **dict.fromkeys(("missed", "add", "added"), "missed"),
    "duplicate": "duplicate",
    "outcome": "outcome",
}
_NAME_COLUMNS = ("species", "label", "group")


def _action_in(cell: str) -> Action | None:
    return _ACTIONS.get(re.sub(r"[\s_-]+", " ", cell).casefold())


def _outcome_in(cell: str) -> Outcome | None:
    try:
        return Outcome(cell.casefold()) if cell else None
    except ValueError:
        *others, last = Outcome
        raise ValueError(f"the outcome should be {', '.join(others)} or {last}, not {cell!r}") from None


def read_corrections(path: Path, log: Log, reviewer: str, wider: Taxonomy | None = None) -> list[Revision]:
    """What the file adds to the log. Any faulty row refuses the whole file. `wider` has names that the model lacks."""
    now, rows, merged = read_catch(log), list(read_records(path, ["id"])), survivors(log)
    frames = _frames_in([row for _, row in rows], merged)
    records_at = cache(lambda revision: {each.id: each for each in read_catch(log, revision, frames).with_removed})
    reader = _RowReader(current_videos(log), now, {each.id: each for each in now.with_removed}, reviewer, wider)
    revisions, faults, lines = [], [], dict[str, int]()
    for line, row in rows:
        try:
            if not {"action", "review", "outcome", *_NAME_COLUMNS} & set(row):
                raise HaulwatchError(f"{path}: has no column named label, species, group, outcome or action")
            if row["id"].casefold().rstrip(":") in ("total", "totals", "sum", "grand total"):
                continue
            name = str(whole_number_in(row["id"], "id")) if row["id"][:1].isdigit() else row["id"].upper()
            if name and lines.setdefault(name, line) != line and "action" not in row:
                raise ValueError(f"fish {name} is on line {lines[name]} too; for a missed fish, leave the id blank")
            # An edit is what differs from the catch as it stood when this copy was made, not as it stands now.
            written_at = whole_number_in(row["revision"], "revision") if row.get("revision") else now.revision
            is_current = written_at >= now.revision and not (merged or log.last_id(Amendment))
            as_written = reader.records if is_current else records_at(min(written_at, now.revision))
            if revision := reader.read(name, row, as_written):
                revisions += _since_merges(revision, as_written, reader.records, merged)
        except ValueError as error:
            faults.append(f"{path}, line {line}: {error}")
    if faults:
        raise HaulwatchError(
            "\n".join([f"nothing was applied, as {len(faults)} row(s) need mending:", *faults[:MAX_FAULTS_SHOWN]])
        )
    return list(_not_yet_logged(revisions, log.find(Revision), reader.records))


def _frames_in(rows: list[dict[str, str]], merged: dict[int, int]) -> dict[int, float]:
    """A fish's frames grow with each amendment, so they tell which state of it a row was copied from."""
    frames: dict[int, float] = dict.fromkeys(merged, math.inf)
    for row in rows:
        with suppress(ValueError):
            frames[whole_number_in(row["id"], "id")] = whole_number_in(row.get("frames", ""), "frames")
    return frames


def _since_merges(
    revision: Revision, as_written: dict[str, Fish], now: dict[str, Fish], merged: dict[int, int]
) -> list[Revision]:
    """Where the counting has merged two fish since the copy was made, marking either as a duplicate is done already."""
    name = revision.fish or ""
    if name.isdigit() and int(name) in merged:
        return [] if revision.action == "duplicate" else [replace(revision, fish=str(merged[int(name)]))]
    if revision.action == "duplicate" and name.isdigit() and int(name) in merged.values():
        return [revision] if as_written[name].frames == now[name].frames else []
    return [revision]


def _not_yet_logged(revisions: list[Revision], logged: list[Revision], records: dict[str, Fish]) -> Iterator[Revision]:
    def key(each: Revision) -> str:
        return repr(replace(each, id=0, utc="", reviewer="", note="", origin=each.origin if each.fish else ""))

    told = Counter(map(key, logged))
    for each in revisions:
        if told[key(each)] and (each.origin or not each.fish):
            told[key(each)] -= 1
        elif record := records.get(each.fish or ""):
            revised = record.revised(each)
            if replace(revised, origin=record.origin, reviewer=record.reviewer) != record:
                records[record.id] = revised
                yield each
        else:
            yield each


@dataclass(frozen=True)
class _RowReader:
    """Its methods raise ValueError with a message for the user."""

    videos: list[Video]
    catch: Catch
    records: dict[str, Fish]
    reviewer: str
    wider: Taxonomy | None

    def read(self, name: str, row: dict[str, str], as_written: dict[str, Fish]) -> Revision | None:
        outcome = _outcome_in(row.get("outcome", ""))
        said = row.get("action") or row.get("review", "")
        if said and not _action_in(said):
            raise ValueError(f"{said!r} should be confirm, relabel, duplicate, not a fish or missed")
        if not name:
            return self._missed(row, outcome or Outcome.UNKNOWN)
        if name not in self.records and name not in as_written:
            raise ValueError(f"this trip has no fish {row['id']!r}; for a missed fish, leave the id blank")
        was = as_written.get(name) or self.records[name]
        if was.model_label and row.get("start_s") and abs(_seconds_in(row["start_s"]) - (was.start_s or 0)) > 1:
            raise ValueError(f"fish {name} begins at {was.start_s} s in this trip; is the file from another trip?")
        action = _action_in(said) if "action" in row or _action_in(said) != was.review else None
        naming, typed = None, self._changed_names(row, was)
        if removal := next((each for each in (action, *map(_action_in, typed)) if each in REMOVALS), None):
            action = removal
        elif typed or action in ("confirm", "relabel"):
            naming = self._agreed(typed, was) if typed else was.naming
            if action == "relabel" and not any(row.get(column) for column in _NAME_COLUMNS):
                raise ValueError("a relabel needs the new name, under label")
            # A relabel that is told a second time must not turn into a confirmation.
            action = "confirm" if naming == was.naming and not action == was.review == "relabel" else "relabel"
        new_outcome, note = outcome if outcome and outcome != was.outcome else None, row.get("note", "")
        if action in (None, "outcome", "missed") and not new_outcome and note in ("", was.note):
            return None
        action = "outcome" if action in (None, "missed") else action
        signed = row.get("reviewer", "") if "action" in row or row.get("reviewer") != was.reviewer else ""
        origin = row.get("reviewed_utc") or row.get("revision", "")
        reviewer = signed or self.reviewer
        return Revision(
            action=action, reviewer=reviewer, fish=name, naming=naming, outcome=new_outcome, note=note, origin=origin
        )

    def _changed_names(self, row: dict[str, str], was: Fish) -> list[str]:
        """A species that has been rubbed out means its group."""
        cells = {column: row[column] for column in _NAME_COLUMNS if column in row}
        changed = [
            cell for column, cell in cells.items() if cell and not self._means(cell, getattr(was.naming, column), was)
        ]
        if (
            not changed
            and cells.get("species") == ""
            and was.naming.species
            and not row.get("action")
            and cells.get("group")
        ):
            return [cells["group"]]
        return changed

    def _means(self, cell: str, name: str | None, was: Fish) -> bool:
        return cell == name or ((naming := self._naming(cell, was)) is not None and naming.label == name)

    def _naming(self, name: str, was: Fish | None) -> Naming | None:
        own = self.catch.taxonomies.get((was.setup if was else None) or 0)
        taxonomies = (own, self.wider, *reversed(self.catch.taxonomies.values()))
        return next((naming for each in taxonomies if each and (naming := naming_of(name, each))), None)

    def _agreed(self, names: list[str], was: Fish | None) -> Naming:
        """The finest of them, if the others are it or its group."""
        namings = []
        for name in names:
            if not (naming := self._naming(name, was)):
                known = [n for each in self.catch.taxonomies.values() for n in each.species_names + each.group_names]
                raise ValueError(
                    f"{name!r} is not in the taxonomy{did_you_mean(name, known)}; --taxonomy can give more names"
                )
            namings.append(naming)
        finest = max(namings, key=lambda each: each.level == "species")
        if any(each.label not in (finest.label, finest.group) for each in namings):
            raise ValueError(f"{' and '.join(map(repr, names))} disagree; change one of label, species and group")
        return finest

    def _missed(self, row: dict[str, str], outcome: Outcome) -> Revision | None:
        names = [row[column] for column in _NAME_COLUMNS if row.get(column)]
        if not names:
            if any(row.get(column) for column in ("action", "review", "outcome", "source", "start_s", "utc")):
                raise ValueError("a row with no id is a missed fish, and needs a label")
            return None
        details: dict[str, Any] = {name: row[name] for name in ("camera", "source") if row.get(name)}
        if row.get("start_s"):
            details["start_s"] = _seconds_in(row["start_s"])
        if row.get("haul"):
            details["haul"] = whole_number_in(row["haul"], "haul")
        source = row.get("source", "").casefold()
        videos = [
            video
            for video in self.videos
            if source in ("", video.source.casefold(), video.stem.casefold())
            and details.get("camera", video.camera) == video.camera
        ]
        video = videos[0] if len(videos) == 1 else None
        if video:
            details |= {"video": video.id, "camera": video.camera, "source": video.source}
        if video and video.unix_s is not None and "start_s" in details:
            details |= {"utc": utc_text(video.unix_s + details["start_s"]), "utc_trust": video.utc_trust}
        elif row.get("utc"):
            details |= {"utc": utc_text(typed_time(row["utc"], timezone.utc)), "utc_trust": "reviewer"}
        reviewer, naming, note = row.get("reviewer") or self.reviewer, self._agreed(names, None), row.get("note", "")
        return Revision(action="missed", reviewer=reviewer, naming=naming, outcome=outcome, note=note, details=details)


def _seconds_in(cell: str) -> float:
    """Seconds, or minutes and seconds as a video player shows them."""
    return sum(number_in(part, "start_s") * 60**n for n, part in enumerate(reversed(cell.split(":"))))
