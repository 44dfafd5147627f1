"""The part of `verify` that the counts rest on, in a tenth of its time.

It passes over the pictures, the paths and scores of each observation, the positions, and the indexes.
"""

from collections.abc import Iterator
from itertools import chain

from haulwatch.trip.current import FISH
from haulwatch.trip.log import Log, digest_of, next_hash
from haulwatch.trip.records import KINDS, LoggedObservation, Position, Seal, StoredFile, StoredSignature
from haulwatch.trip.verify import seal_faults

_BULKY = (LoggedObservation, StoredFile, StoredSignature, Position)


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
    """Whether the catch has each fish once, and those that nobody has corrected as they were last decided."""
    query = f"""WITH corrected AS (SELECT DISTINCT fish FROM revisions WHERE fish IS NOT NULL),
        said AS (SELECT id, label, outcome, catch FROM fish WHERE id NOT IN (SELECT fish FROM amendments)
            UNION ALL SELECT fish, label, outcome, catch FROM amendments
            WHERE id IN (SELECT max(id) FROM amendments GROUP BY fish))
        SELECT 1 FROM said LEFT JOIN {FISH} AS now USING (id)
        WHERE CAST(id AS TEXT) NOT IN corrected AND id NOT IN (SELECT fish FROM merges)
            AND NOT EXISTS (SELECT 1 FROM videos WHERE replaces IS NOT NULL)
            AND (now.outcome IS NOT said.outcome OR ((now.label, now.catch) IS NOT (said.label, said.catch)
                AND NOT EXISTS (SELECT 1 FROM revisions WHERE action = 'thresholds')))
        UNION ALL SELECT 1 FROM {FISH} WHERE id NOT IN (SELECT id FROM fish WHERE id NOT IN (SELECT fish FROM merges))
            AND id NOT IN (SELECT 'M' || row_number() OVER () FROM revisions WHERE action = 'missed')
        UNION ALL SELECT 1 FROM {FISH} GROUP BY id HAVING count(*) > 1"""
    if log.sql.execute(query).fetchone():
        yield f"the table {FISH} was changed: it does not say what the records do"
