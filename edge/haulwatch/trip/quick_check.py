"""The part of `verify` that the counts rest on, in a tenth of its time.

It passes over the pictures, the paths and scores of each observation, the positions, and the indexes.
"""

from collections.abc import Collection, Iterator
from itertools import chain
from sqlite3 import Cursor
from typing import Any

from haulwatch.formats.terms import Outcome
from haulwatch.species.naming import UNKNOWN
from haulwatch.trip.current import FISH
from haulwatch.trip.facts import Facts
from haulwatch.trip.footage import replaced_videos
from haulwatch.trip.log import Log, digest_of, next_hash
from haulwatch.trip.members import survivors
from haulwatch.trip.records import (
    KINDS,
    LoggedObservation,
    Position,
    Revision,
    Seal,
    Setup,
    StoredFile,
    StoredSignature,
)
from haulwatch.trip.revisions import Revisions
from haulwatch.trip.verify import seal_faults, table_faults

_BULKY = (LoggedObservation, StoredFile, StoredSignature, Position)
_SAID = "label, catch, outcome, length_cm"


def was_begun_in_this_version(log: Log) -> bool:
    return log.sql.execute("SELECT 1 FROM chain WHERE link = 1 AND kind = 'migrations'").fetchone() is not None


def faults_in_the_counts(log: Log) -> Iterator[str]:
    """Of a log that `was_begun_in_this_version`."""
    seal = log.last(Seal)
    return chain(_chain_faults(log), _table_faults(log), seal_faults(log, seal, None) if seal else ())


def _chain_faults(log: Log) -> Iterator[str]:
    rows, previous = log.sql.cursor(), ""
    rows.row_factory = None
    digests: dict[str, dict[int, str]] = {kind.table: {} for kind in KINDS}
    for link, table, number, digest, linked_hash in rows.execute("SELECT * FROM chain ORDER BY link"):
        if next_hash(previous, digest) != linked_hash or table not in digests:
            yield f"link {link} is out of order: it was moved or rewritten, or what came before it was removed"
            return
        digests[table][number], previous = digest, linked_hash
    for kind in KINDS:
        linked = digests[kind.table]
        if rows.execute(f"SELECT count(*) FROM {kind.table}").fetchone()[0] != len(linked):
            yield f"a record in {kind.table} was added or removed"
        elif kind not in _BULKY:
            names = [column[0] for column in rows.execute(f"SELECT * FROM {kind.table}").description]
            for row in (dict(zip(names, values, strict=True)) for values in rows):
                if digest_of(kind.table, row) != linked.get(row["id"]):
                    yield f"record {row['id']} in {kind.table} was changed"


def _table_faults(log: Log) -> Iterator[str]:
    """Only the whole check can accuse a table."""
    revisions = Revisions(log.find(Revision))
    if revisions.thresholds or not _is_plainly_right(log, revisions):
        yield from table_faults(log)


def _is_plainly_right(log: Log, revisions: Revisions) -> bool:
    """Whether the catch has each fish once, with the last word on its label, outcome and length, and so its weight."""
    rows, facts = log.sql.cursor(), Facts(log.find(Setup), revisions)
    rows.row_factory = None
    wanted = _last_words(rows, revisions, replaced_videos(log))
    for merged in survivors(log):
        wanted.pop(str(merged), None)
    query = f'SELECT id, species, "group", weight_kg, weight_method, flag, {_SAID} FROM {FISH}'
    for name, species, group, weight_kg, method, flag, *said in rows.execute(query):
        if wanted.pop(str(name), None) != said or facts.of(species, group, said[-1]) != (weight_kg, method, flag):
            return False
    return not wanted


def _last_words(rows: Cursor, revisions: Revisions, replaced: Collection[int]) -> dict[str, list[Any]]:
    query = f"SELECT id FROM observations WHERE video IN ({', '.join(map(str, replaced))})"
    gone = {observation for (observation,) in rows.execute(query)}
    query = f"""SELECT id, observation, {_SAID} FROM fish
        UNION ALL SELECT * FROM (SELECT fish, observation, {_SAID} FROM amendments ORDER BY id)"""
    latest = {str(number): row for number, *row in rows.execute(query)}
    last = {name: said for name, (observation, *said) in latest.items() if observation not in gone}
    last |= {
        name: [UNKNOWN.label, UNKNOWN.catch, Outcome.UNKNOWN, None]
        for name, each in revisions.missed.items()
        if revisions.stands(each)
    }
    for name in last.keys() & revisions.fish:
        label, is_catch, outcome, length_cm = last.pop(name)
        for each in revisions.standing_for(name):
            label, is_catch = (each.naming.label, each.naming.catch) if each.naming else (label, is_catch)
            outcome, length_cm = each.outcome or outcome, each.details.get("length_cm", length_cm)
        if not revisions.has_removed(name):
            last[name] = [label, is_catch, outcome, length_cm]
    return last
