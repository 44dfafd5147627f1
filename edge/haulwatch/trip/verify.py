"""Finding the first record or file that was changed, removed, added or reordered, and checking the signatures."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from haulwatch.errors import HaulwatchError
from haulwatch.system.disk import sha256_of
from haulwatch.trip import summary as summaries
from haulwatch.trip import version_1
from haulwatch.trip.current import altered_tables
from haulwatch.trip.ending import sealed_message
from haulwatch.trip.folder import FOOTAGE_LEFT, Traces
from haulwatch.trip.keys import PublicKey
from haulwatch.trip.log import Head, Log, digest_of, is_damage, next_hash
from haulwatch.trip.reading import behind_its_folder, in_this_version, read_as_stored, scratch_log
from haulwatch.trip.records import KINDS, Count, Deletion, Event, Migration, Revision, Seal
from haulwatch.trip.reels import is_in_the_spool
from haulwatch.trip.schema import STEPS, VERSION
from haulwatch.trip.summary import Summary
from haulwatch.trip.writing import LOSSES

MAX_SUMMARY_FILE_BYTES = 100_000
_TABLES = [kind.table for kind in KINDS]


@dataclass(frozen=True)
class Verified:
    """`signed_link` is the last link that a signature covers, or 0. `losses` are what the log itself admits to.

    No signature vouches for the absence of reels that were `left_aboard` by a copy, or `deleted_after_seal`.
    """

    head: Head
    sealed_by: PublicKey | None
    signed_link: int
    later_revisions: int
    losses: list[str]
    left_aboard: int
    deleted_after_seal: int


def verify(trip: Path, sent: Sequence[Path] = (), key: PublicKey | None = None, unsealed: bool = False) -> Verified:
    """Raises HaulwatchError with the first fault. With a `key`, the trip must bear its seal, unless `unsealed`."""
    traces, received = Traces.of(trip), {path: _read_summary(path) for path in sent}
    with read_as_stored(trip) as stored:
        _raise_first(trip, _storage_faults(stored))
        if fault := behind_its_folder(traces, stored if stored.version else None):
            raise fault
        with in_this_version(stored) as log:
            seal = log.last(Seal)
            _raise_first(
                trip,
                chain(
                    _chain_faults(log, trip),
                    _unlinked_records(log),
                    _unlisted_files(log, traces),
                    table_faults(log) if log is stored else (),
                    seal_faults(log, seal, key) if seal else _lack_of_a_seal(key, unsealed, received),
                    *(_summary_faults(log, path, summary, key) for path, summary in received.items()),
                ),
            )
            signed = [each["last_link"] for each in received.values() if key and summaries.is_signed_by(each, key)]
            signed_link = _link_of(log, "seals", seal.id) if seal else max(signed, default=0)
            return Verified(
                log.head,
                PublicKey(seal.public_key) if seal else None,
                signed_link,
                len(log.between(signed_link, log.head.link).find(Revision)),
                [f"{each.kind}: {each.detail}" for kind in LOSSES for each in log.find(Event, kind=kind)],
                _reels_left_aboard(log, traces),
                len(log.between(signed_link, log.head.link).find(Deletion)) if seal else 0,
            )


def _reels_left_aboard(log: Log, traces: Traces) -> int:
    query = "SELECT path FROM files WHERE kind = 'footage' AND id NOT IN (SELECT file FROM deletions)"
    is_partial = (traces.trip / FOOTAGE_LEFT).exists()
    return len({path for (path,) in log.sql.execute(query)} - set(traces.reels)) if is_partial else 0


def _raise_first(trip: Path, faults: Iterator[str]) -> None:
    for fault in faults:
        raise HaulwatchError(f"{trip}: {fault}", exit_status=1)


def _link_of(log: Log, table: str, number: int) -> int:
    return log.sql.execute("SELECT link FROM chain WHERE kind = ? AND record = ?", (table, number)).fetchone()[0]


def _storage_faults(log: Log) -> Iterator[str]:
    """A false table, index, view or trigger could hide fish from a query and leave each record intact."""
    try:
        log.check_soundness(thorough=True)
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            raise
        yield f"the log is damaged: {error}"
    for kind, name, text in log.sql.execute(
        "SELECT type, name, sql FROM sqlite_master WHERE type IN ('view', 'trigger')"
    ):
        if not (log.version == 1 and version_1.is_own_view(name, text)):
            yield f"the {kind} {name} was redefined or added"
    # An older log's rows are moved into sound tables before they are read.
    if log.version == VERSION:
        with scratch_log() as blank:
            blank.sql.execute(version_1.HAULS)
            sound, found = _definitions(blank), {"version_1_hauls": version_1.HAULS} | _definitions(log)
        yield from (f"the table {name} was redefined or removed" for name in sound if found.get(name) != sound[name])


def _definitions(log: Log) -> dict[str, object]:
    """The chain keeps the words with which its first release defined it, so only its columns are compared."""
    tables = dict(log.sql.execute("SELECT name, sql FROM sqlite_master WHERE type = 'table'").fetchall())
    return tables | {"chain": [tuple(column) for column in log.sql.execute("PRAGMA table_xinfo(chain)")]}


def _versions_begin(log: Log) -> dict[int, float]:
    """The link from which each version wrote. A log that is only being read in this one has none of its links."""
    begun = {each.version: each.id for each in log.find(Migration)}
    query = "SELECT min(link) FROM chain WHERE kind = 'migrations' AND record = ?"
    return {
        version: log.sql.execute(query, (begun.get(version),)).fetchone()[0] or float("inf")
        for version in range(2, VERSION + 1)
    }


def _chain_faults(log: Log, trip: Path) -> Iterator[str]:
    previous, begins = Head(), _versions_begin(log)
    for link, table, number, digest, linked_hash in log.sql.execute("SELECT * FROM chain ORDER BY link"):
        name, row = f"record {number} in {table} (link {link})", log.row(table, number) if table in _TABLES else {}
        for version in reversed(STEPS):
            if row and link < begins[version + 1]:
                row = STEPS[version].put_back(log, table, row)
        if link != previous.link + 1:
            yield f"link {previous.link + 1} was removed, just before {name}"
        if not row:
            yield f"{name} was removed"
        elif digest_of(table, row) != digest:
            yield f"{name} was changed"
        elif next_hash(previous.hash, digest) != linked_hash:
            yield f"{name} is out of order: it was moved or rewritten, or what came before it was removed"
        elif table == "files":
            yield from _file_faults(log, trip, row)
        previous = Head(link, linked_hash)


def _file_faults(log: Log, trip: Path, file: dict[str, Any]) -> Iterator[str]:
    is_a_reel = file["kind"] == "footage"
    name = f"{file['path']}, a " + ("reel of footage," if is_a_reel else f"{file['kind']} of fish {file['fish']},")
    try:
        if sha256_of(trip / file["path"]) != file["sha256"]:
            yield f"{name} was changed"
    except FileNotFoundError:
        if not (log.last(Deletion, file=file["id"]) or (is_a_reel and _is_elsewhere(trip, file))):
            # The daemon may have deleted it since this check began.
            with read_as_stored(trip) as latest:
                if not latest.last(Deletion, file=file["id"]):
                    yield f"{name} was removed"


def _is_elsewhere(trip: Path, reel: dict[str, Any]) -> bool:
    """The daemon may move it out of the spool at any moment, so its own place is tried again last."""
    return (trip / FOOTAGE_LEFT).exists() or is_in_the_spool(trip, reel["sha256"]) or (trip / reel["path"]).exists()


def _unlinked_records(log: Log) -> Iterator[str]:
    for table in _TABLES:
        # In version 1, a fish's link is its observation's too.
        shared = _versions_begin(log)[2] if table == "observations" else 0
        query = f"""SELECT id FROM {table} WHERE id NOT IN
            (SELECT record FROM chain WHERE kind = ? OR (kind = 'fish' AND link < ?))"""
        for (number,) in log.sql.execute(query, (table, shared)):
            yield f"record {number} in {table} has no link: it was added, or its link was removed"


def _unlisted_files(log: Log, traces: Traces) -> Iterator[str]:
    listed = {path for (path,) in log.sql.execute("SELECT path FROM files")}
    if strays := traces.strays([path for path in traces.media if path not in listed], log.last_id(Count)):
        yield f"the log does not have {traces.describe(strays, log)}: added by hand, or left by a lost record"


def table_faults(log: Log) -> Iterator[str]:
    return (f"the table {table} was changed: it does not say what the records do" for table in altered_tables(log))


def seal_faults(log: Log, seal: Seal, key: PublicKey | None) -> Iterator[str]:
    link, own = _link_of(log, "seals", seal.id), PublicKey(seal.public_key)
    if not own.has_signed(sealed_message(log.head_at(link - 1)), seal.signature):
        yield "its seal does not fit the log: the log was rewritten"
    if key and key != own:
        yield f"it was sealed with the key {own.fingerprint}, not with the key given, {key.fingerprint}"
    query = """SELECT kind, record FROM chain WHERE link > ? AND kind NOT IN ('revisions', 'migrations')
        AND NOT (kind = 'deletions' AND EXISTS (SELECT 1 FROM deletions JOIN files ON files.id = file
            WHERE deletions.id = record AND files.kind = 'footage'))"""
    for table, number in log.sql.execute(query, (link,)):
        yield f"record {number} in {table} was added after the trip was sealed"


def _lack_of_a_seal(key: PublicKey | None, unsealed: bool, received: dict[Path, Summary]) -> Iterator[str]:
    if key and not unsealed:
        yield "it has no seal: its end was removed, or `haulwatch trip end` has not ended it. If so, add --unsealed"
    elif key and not any("signature" in summary for summary in received.values()):
        yield "it has no seal, and no signed summary was given, so nothing can be checked against the key"


def _read_summary(path: Path) -> Summary:
    kinds = {"format": int, "vessel": str, "day": str, "after_link": int, "last_link": int}
    try:
        with path.open("rb") as file:
            sent = json.loads(file.read(MAX_SUMMARY_FILE_BYTES))
        is_summary = all(type(sent[name]) is kind for name, kind in kinds.items())
    except (ValueError, KeyError, TypeError, RecursionError):
        is_summary = False
    if not is_summary or sent["format"] < 1 or not 0 <= sent["after_link"] <= sent["last_link"] < 2**62:
        raise HaulwatchError(f"{path}: not a Haulwatch summary")
    if sent["format"] > summaries.VERSION:
        raise HaulwatchError(f"{path}: has format {sent['format']}, from a later release")
    return sent


def _summary_faults(log: Log, path: Path, sent: Summary, key: PublicKey | None) -> Iterator[str]:
    last_link, is_daily = sent["last_link"], sent["format"] > 1 and sent["day"] != summaries.WHOLE_TRIP
    if key and (is_daily or "signature" in sent) and not summaries.is_signed_by(sent, key):
        yield f"{path} was changed, or was not signed with the key given"
    elif log.head.link < last_link:
        yield f"the log ends at link {log.head.link}, but {path} saw {last_link}: its end was removed"
    elif log.head_at(last_link).hash != sent.get("head"):
        yield f"the log up to link {last_link} is not the one that {path} saw: it was rewritten"
    # A summary that the log holds word for word need not be worked out again.
    elif not log.between(last_link, last_link + 1).last(Event, kind="summary", detail=summaries.as_text(sent)):
        found = summaries.summarise(log, sent["vessel"], sent["day"], sent["after_link"], last_link, sent["format"])
        if differing := [name for name in found if found[name] != sent.get(name)]:
            yield f"{path} disagrees with the log on {', '.join(differing)}"
