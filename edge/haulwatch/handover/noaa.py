"""A trip as the review that NOAA's West Coast trips API takes. Nothing that is not known is made up."""

import itertools
import json
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from haulwatch.formats.terms import Cause, Doubt, Outcome, Weighing
from haulwatch.formats.times import text_of, to_the_second
from haulwatch.handover.logbook_columns import KG_A_POUND
from haulwatch.handover.noaa_details import Details, HaulDetails
from haulwatch.trip.fish import Fish, Haul
from haulwatch.trip.folder import NOAA_FILE
from haulwatch.trip.gaps import Gap
from haulwatch.trip.log import Log
from haulwatch.trip.names import Names
from haulwatch.trip.reading import read_as_stored, read_counts
from haulwatch.trip.watching import Watching

# The taxonomy's list of codes. Alaska's observers have other numbers, so those are not taken.
CODES = "noaa"
HALIBUT = 101
SOURCE, MAX_BYTES = "thirdParty", 100_000_000
FATES = {Outcome.DROPPED: "1", Outcome.DISCARDED: "3"}
WEIGHT_TYPES = {Weighing.FROM_LENGTH: "FromLength", Weighing.MEAN: "FromAverageWt"}
NO_ISSUES, VIDEO_GAPS, POOR_VIDEO = 1, 2, 3
_POOR = (Cause.BLURRED, Cause.BLOCKED, Cause.BLACK)
_OURS = {"species_codes", "every_haul", "hauls"}


@dataclass
class Submission:
    """It is fit to send only if nothing is `missing`. `notes` are of what NOAA does not require, and it lacks."""

    content: dict[str, Any] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    form: str = ""


def _state_of(log: Log) -> str:
    return f"From Haulwatch trip {log.trip_id}, at record {log.head.link}."


def _submission_in(path: Path) -> dict[str, Any] | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        if path.stat().st_size < MAX_BYTES and (content := json.loads(path.read_bytes()))["source"] == SOURCE:
            return content
    return None


def is_a_submission(path: Path) -> bool:
    return _submission_in(path) is not None


def is_outdated(trip: Path) -> bool:
    """Whether the trip has such a file, and has changed since."""
    if not (content := _submission_in(trip / NOAA_FILE)):
        return False
    with read_as_stored(trip) as log:
        return _state_of(log) not in str(content.get("comment"))


def submission_of(trip: Path, details: Details) -> Submission:
    with read_counts(trip) as log:
        watching, vessel, state = Watching.of(log), log.vessel, _state_of(log)
    catch, gaps, hauls = watching.catch, watching.gaps, watching.hauls
    made, codes = Submission(), _codes(catch.fish, names := Names.of(catch), details)
    made.missing += [f"species_codes: {name} is no label" for name in details.species_codes if not names.find(name)]
    given = details.model_dump(exclude=_OURS) | {"vesselName": details.vesselName or vessel or None}
    made.missing += [name for name, value in given.items() if value in (None, "")]
    made.missing += [f"species_codes: {label}" for label, code in codes.items() if code is None and label != "unknown"]
    made.missing += _unsettled([each for each in catch.fish if each.catch])
    numbers = [haul.haul for haul, _ in hauls if haul.haul]
    made.missing += [f"hauls: this trip has no haul {number}" for number in details.hauls if number not in numbers]
    ids = itertools.count(1)
    listed = [_haul(haul, fish, details, codes, gaps, ids, made) for haul, fish in hauls if haul.haul]
    made.content = given | {
        "source": SOURCE,
        "year": (details.departureDateTime or "")[:4],
        "submissionDatetime": to_the_second(time.time()),
        "comment": state,
        "hauls": listed,
    }
    if strays := [each for haul, fish in hauls if not haul.haul for each in fish if not each.catch]:
        made.content["comment"] += f" Outside any haul: {_sighted(strays)}"
    if waiting := sum(each.catch and not each.is_named_by_reviewer for each in catch.fish):
        made.notes.append(f"{waiting} fish have the model's name, which no reviewer has confirmed")
    made.form = _form(vessel, codes, [haul for haul, _ in hauls if haul.haul])
    return made


def _codes(fish: Sequence[Fish], names: Names, details: Details) -> dict[str, int | None]:
    """By label, for the catch."""
    typed = {each.label: code for name, code in details.species_codes.items() if (each := names.find(name))}
    codes = {}
    for label, own in {each.label: each.codes for each in fish if each.catch}.items():
        listed = (own | (naming.codes if (naming := names.find(label)) else {})).get(CODES, "")
        codes[label] = typed.get(label) or (int(listed) if listed.isdecimal() else None)
    return codes


def _unsettled(caught: Sequence[Fish]) -> Iterator[str]:
    """What only a review can mend."""
    faults = {
        "a name": [each.id for each in caught if each.level == "unknown"],
        "an outcome": [each.id for each in caught if each.outcome == Outcome.UNKNOWN],
        "a haul": [each.id for each in caught if each.haul is None],
    }
    for lack, ids in faults.items():
        if ids:
            yield f"{lack} for fish {', '.join(ids[:12])}{' and more' * (len(ids) > 12)}: give it in `haulwatch review`"


def _haul(
    haul: Haul,
    fish: Sequence[Fish],
    details: Details,
    codes: dict[str, int | None],
    gaps: Sequence[Gap],
    ids: Iterator[int],
    made: Submission,
) -> dict[str, Any]:
    own = details.hauls.get(haul.haul or 0) or HaulDetails()
    said = {"haulNum": haul.haul, "gearPerSet": haul.hooks}
    layers = details.every_haul.model_dump(), said, own.model_dump()
    given = dict.fromkeys(HaulDetails.model_fields) | {
        k: v for each in layers for k, v in each.items() if v is not None
    }
    if lacking := [name for name, value in given.items() if value is None]:
        made.missing.append(f"hauls: {haul.haul}: {', '.join(lacking)}")
    kinds = defaultdict(list)
    for each in (each for each in fish if each.catch and each.outcome != Outcome.UNKNOWN):
        code = codes[each.label]
        kinds[code, each.outcome, each.weight_method, each.id if code == HALIBUT else ""].append(each)
    rows = [{"catchId": next(ids), **_catch(code, some)} for (code, *_), some in kinds.items()]
    if unweighed := sum(row["speciesCount"] for row in rows if "speciesWeight" not in row):
        made.notes.append(f"haul {haul.haul}: {unweighed} fish have no weight. The taxonomy's mean_kg would give one")
    if thrown := sum(code == HALIBUT and outcome == Outcome.DISCARDED for code, outcome, *_ in kinds):
        made.notes.append(f"haul {haul.haul}: {thrown} halibut were thrown back, and have no timeOnDeck")
    others = [each for each in fish if not each.catch]
    comments = {"comments": f"Seen, and no catch: {_sighted(others)}"} if others else {}
    return given | {"systemPerformance": _performance(haul, fish, gaps), **comments, "catch": rows}


def _catch(code: int | None, fish: Sequence[Fish]) -> dict[str, Any]:
    """They share an outcome and a way of weighing."""
    first = fish[0]
    row: dict[str, Any] = {"speciesCode": code, "speciesCount": len(fish), "disposition": "Retained"}
    if first.outcome in FATES:
        row |= {"disposition": "Discarded", "fate": FATES[first.outcome]}
    if first.weight_method:
        pounds = sum(each.weight_kg or 0 for each in fish) / KG_A_POUND
        row |= {"speciesWeight": round(pounds, 2), "calcWeightType": WEIGHT_TYPES[first.weight_method]}
    if code == HALIBUT:
        row |= {"speciesLength": first.length_cm} if first.length_cm else {}
        row |= {"timeOnDeck": 0} if first.outcome == Outcome.DROPPED else {}
    return row


def _performance(haul: Haul, fish: Sequence[Fish], gaps: Sequence[Gap]) -> int:
    start_s, end_s = haul.start_trip_s or 0, haul.end_trip_s or 0
    timed = (each for each in gaps if each.start_trip_s is not None and each.start_trip_s < end_s)
    causes = {each.cause for each in timed if each.is_open or (each.end_trip_s or 0) > start_s}
    if causes - set(_POOR):
        return VIDEO_GAPS
    return POOR_VIDEO if causes or any(each.doubt == Doubt.UNFAMILIAR for each in fish) else NO_ISSUES


def _sighted(others: Sequence[Fish]) -> str:
    return ", ".join(f"{count} {label}" for label, count in Counter(each.label for each in others).most_common())


def _form(vessel: str, codes: dict[str, int | None], hauls: Sequence[Haul]) -> str:
    """The details, with nothing filled in that the trip does not know."""
    shared = ("gear", "gearPerSet", "gearLost", "catchHandlingPerformance")
    known = {"vesselName": json.dumps(vessel) if vessel else ""}
    lines = ["# The keys are NOAA's. Times are UTC unless they say, as 2027-03-01 06:00 -08:00. Depths are in fathoms."]
    lines += [f"{name}: {known.get(name, '')}" for name in Details.model_fields if name not in _OURS]
    lines += ["species_codes:", *(f"  {json.dumps(e)}: {codes[e] or ''}" for e in codes if e != "unknown")]
    lines += ["every_haul:", *(f"  {name}:" for name in shared), "# When and where each was set, not hauled.", "hauls:"]
    for haul in hauls:
        lines.append(f"  {haul.haul}:" + (f"  # hauled from {text_of(haul.start_utc)[:16]}" if haul.start_utc else ""))
        lines += [f"    {name}:" for name in HaulDetails.model_fields if name not in (*shared, "haulNum")]
    return "\n".join(lines) + "\n"
