"""The catch as it stands: the model's fish under the latest thresholds, with every correction applied."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from haulwatch.formats.taxonomy import Taxonomy
from haulwatch.formats.times import unix_s_of
from haulwatch.formats.tuning import Thresholds
from haulwatch.review.hauls import number_hauls
from haulwatch.review.naming import UNKNOWN, logged_naming
from haulwatch.review.record import Record
from haulwatch.review.revisions import Revision, read_revisions
from haulwatch.species.accumulator import Pick
from haulwatch.species.decision import Evidence, decide
from haulwatch.trip.positions import position_at, vessel_track

_AS_LOGGED = (
    "camera", "source", "video", "start_s", "end_s", "utc", "utc_trust", "latitude", "longitude", "haul", "confidence",
    "outcome", "frames", "still", "clip", "best_species", "boot_id", "given_track", "setup",
)  # fmt: skip
_EVIDENCE = "species_confidence, best_group, group_confidence, species_threshold, group_threshold"


@dataclass(frozen=True)
class Catch:
    """`records` includes those that a reviewer removed. `taxonomies` are by setup, oldest first."""

    records: list[Record]
    taxonomies: dict[int, Taxonomy]
    revision: int

    @property
    def fish(self) -> list[Record]:
        return [record for record in self.records if not record.is_removed]

    @property
    def code_lists(self) -> list[str]:
        taxa = (t for each in self.taxonomies.values() for group in each.groups for t in (group, *group.species))
        codes = [*(taxon.codes for taxon in taxa), *(record.naming.codes for record in self.records if record.review)]
        return list(dict.fromkeys(name for each in codes for name in each))


@cache
def _taxonomy_in(text: str) -> Taxonomy:
    return Taxonomy.model_validate_json(text)


def read_catch(connection: sqlite3.Connection, revision: int | None = None, first_fish: int = 0) -> Catch:
    """As it stood after that many revisions, or now. With `first_fish`, only the model's fish from that one on."""
    taxonomies = {number: _taxonomy_in(text) for number, text in connection.execute("SELECT id, taxonomy FROM setups")}
    revisions = read_revisions(connection)[:revision]
    thresholds = next((each.details for each in reversed(revisions) if each.action == "thresholds"), {})
    naming = cache(lambda setup, level, label: logged_naming(level, label, taxonomies[setup]))
    records = {}
    query = f"SELECT id, level, label, {_EVIDENCE}, {', '.join(_AS_LOGGED)} FROM current_fish WHERE id >= ? ORDER BY id"
    for row in connection.execute(query, (first_fish,)):
        logged = {name: row[name] for name in _AS_LOGGED}
        record = Record(str(row["id"]), naming(row["setup"], row["level"], row["label"]), row["label"], **logged)
        if thresholds:
            taxonomy = taxonomies[row["setup"]]
            own = {"species": row["species_threshold"], "group": row["group_threshold"]}
            decision = decide(_evidence(row, taxonomy), taxonomy, Thresholds(**own | thresholds))
            record.naming, record.confidence = (
                naming(row["setup"], decision.level, decision.label),
                round(decision.confidence, 4),
            )
        records[record.id] = record
    if not first_fish:
        _revise(records, revisions)
        _locate(connection, list(records.values()))
    return Catch(list(records.values()), taxonomies, len(revisions))


def _evidence(row: sqlite3.Row, taxonomy: Taxonomy) -> Evidence:
    group = Pick(taxonomy.group_names.index(row["best_group"]), row["group_confidence"])
    return Evidence(group, Pick(taxonomy.species_names.index(row["best_species"]), row["species_confidence"]), 0)


def _revise(records: dict[str, Record], revisions: Sequence[Revision]) -> None:
    missed = 0
    for each in revisions:
        name = each.fish
        if each.action == "missed":
            missed += 1
            name = f"M{missed}"
            records[name] = Record(name, UNKNOWN, None, **each.details)
        # A fish is gone from the log's view once a whole copy of its video has replaced one that was cut short.
        if record := records.get(name or ""):
            record.revise(each)


def _locate(connection: sqlite3.Connection, records: list[Record]) -> None:
    """The daemon logs each fish's position and haul itself. The others' depend on what else the trip holds."""
    number_hauls(connection, records)
    track = vessel_track(connection)
    for record in records if len(track) else ():
        if record.utc and not record.boot_id:
            record.latitude, record.longitude = position_at(track, unix_s_of(record.utc))
