"""catch.csv, which a reviewer may be working in. Edits that are not in the log are never overwritten."""

import hashlib
import re
from contextlib import suppress
from itertools import count
from pathlib import Path

from haulwatch.reports.spreadsheets import ENCODING, Row, as_csv, code_cells, code_columns, row_of
from haulwatch.system.disk import sha256_of, write_whole
from haulwatch.system.progress import say
from haulwatch.trip.catch import Catch, read_catch
from haulwatch.trip.fish import Fish, listed_fields
from haulwatch.trip.folder import AS_WRITTEN, CATCH_FILE
from haulwatch.trip.log import Log

TAIL_ROWS = 300


def _rows(catch: Catch) -> list[Row]:
    return [
        row_of(fish) | code_cells(fish.codes) | {"catch": "yes" if fish.catch else "no", "revision": catch.revision}
        for fish in catch.fish
    ]


def _columns(catch: Catch) -> list[str]:
    return [*listed_fields(Fish), *code_columns(catch), "revision"]


def note_applied(corrections: Path, trip: Path) -> None:
    """If that file is the trip's own catch.csv, or a copy of it, its edits are now in the log."""
    with suppress(FileNotFoundError):
        if (applied := sha256_of(corrections)) == sha256_of(trip / CATCH_FILE):
            (trip / AS_WRITTEN).write_text(applied)


class CatchSheet:
    def __init__(self, trip: Path) -> None:
        self._path = trip / CATCH_FILE
        self._columns: list[str] = []
        self._revision = 0
        # The file is a head that stays, of this size and hash, and then the rows that may yet be amended, by id.
        self._head_bytes, self._digest, self._tail = 0, hashlib.sha256(), dict[str, bytes]()
        self._left_as: tuple[int, ...] | None = None

    @property
    def is_as_left(self) -> bool:
        """Whether nobody else has touched it since this object wrote it."""
        return self._left_as is not None and self._left_as == self._state()

    def write(self, catch: Catch, log: Log) -> None:
        if not self.is_as_left and self._has_edits(log):
            kept = next(each for n in count(1) if not (each := self._path.with_stem(f"catch-edited-{n}")).exists())
            self._path.rename(kept)
            say(f"{self._path} had edits that are not in the log. It is kept as {kept.name}, for `haulwatch correct`.")
        self._columns, self._revision, rows = _columns(catch), catch.revision, _rows(catch)
        head = as_csv(self._columns, rows[:-TAIL_ROWS]).encode(ENCODING)
        self._head_bytes, self._digest, self._tail = len(head), hashlib.sha256(head), self._encoded(rows[-TAIL_ROWS:])
        write_whole(self._path, head + b"".join(self._tail.values()))
        self._note()

    def can_take(self, new: Catch) -> bool:
        """Whether the fish that it amends are among the last rows. A correction changes the last cell of every row."""
        first = next((int(number) for number in self._tail if number.isdigit()), 0)
        return new.revision == self._revision and all(int(number) >= first for number in new.outdated)

    def extend(self, new: Catch) -> None:
        """Only while it `is_as_left`, and `can_take` them. It is written again from the first row that changes."""
        before, changed = list(self._tail.values()), self._encoded(_rows(new))
        merged = new.outdated - changed.keys()
        self._tail = {number: row for number, row in (self._tail | changed).items() if number not in merged}
        rows = list(self._tail.values())
        same = next(
            (n for n, (a, b) in enumerate(zip(before, rows, strict=False)) if a != b), min(len(before), len(rows))
        )
        if rows == before:
            return
        with self._path.open("r+b") as file:
            file.seek(file.truncate(self._head_bytes + sum(map(len, rows[:same]))))
            file.write(b"".join(rows[same:]))
        for number in list(self._tail)[:-TAIL_ROWS]:
            self._digest.update(self._tail[number])
            self._head_bytes += len(self._tail.pop(number))
        self._note()

    def _encoded(self, rows: list[Row]) -> dict[str, bytes]:
        return {row["id"]: as_csv(self._columns, [row], header=False).encode() for row in rows}

    def _note(self) -> None:
        whole = self._digest.copy()
        whole.update(b"".join(self._tail.values()))
        self._left_as = self._state()
        self._path.with_name(AS_WRITTEN).write_text(whole.hexdigest())

    def _state(self) -> tuple[int, ...]:
        with suppress(FileNotFoundError):
            facts = self._path.stat()
            return facts.st_ino, facts.st_size, facts.st_mtime_ns
        return ()

    def _has_edits(self, log: Log) -> bool:
        if not self._path.exists():
            return False
        content, note = self._path.read_bytes(), self._path.with_name(AS_WRITTEN)
        if note.exists() and note.read_bytes() == hashlib.sha256(content).hexdigest().encode():
            return False
        # A kill can leave the note behind the file, or the last row torn. Such a file has only rows of our own.
        revision = re.search(rb",(\d{1,9})\r\n", content)
        catch = read_catch(log, int(revision[1]) if revision else None)
        # An earlier release wrote fewer columns.
        header = content.split(b"\r\n")[0].decode(ENCODING, "replace").split(",")
        own = as_csv([name for name in _columns(catch) if name in header], _rows(catch)).encode(ENCODING)
        *lines, last = content.split(b"\r\n")
        return not (lines and set(lines) <= set(own.split(b"\r\n")) and b"\r\n" + last in own)
