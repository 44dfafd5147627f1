"""catch.csv, which a reviewer may be working in. Edits that are not in the log are never overwritten."""

import hashlib
import re
from contextlib import suppress
from itertools import count
from pathlib import Path

from haulwatch.reports.spreadsheets import ENCODING, Row, as_csv, code_cells, code_columns, row_of
from haulwatch.system.disk import replacing, sha256_of
from haulwatch.system.progress import say
from haulwatch.trip.catch import Catch, read_catch
from haulwatch.trip.fish import Fish, listed_fields
from haulwatch.trip.folder import AS_WRITTEN, CATCH_FILE
from haulwatch.trip.log import Log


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
        self._digest = hashlib.sha256()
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
        self._columns, self._digest = _columns(catch), hashlib.sha256()
        content = as_csv(self._columns, _rows(catch)).encode(ENCODING)
        with replacing(self._path) as scratch:
            scratch.write_bytes(content)
        self._note(content)

    def extend(self, new: Catch) -> None:
        """Only while it `is_as_left`."""
        if content := as_csv(self._columns, _rows(new), header=False).encode():
            with self._path.open("ab") as file:
                file.write(content)
            self._note(content)

    def _note(self, written: bytes) -> None:
        self._digest.update(written)
        self._left_as = self._state()
        self._path.with_name(AS_WRITTEN).write_text(self._digest.hexdigest())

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
        own = as_csv(_columns(catch), _rows(catch)).encode(ENCODING)
        *lines, last = content.split(b"\r\n")
        return not (lines and set(lines) <= set(own.split(b"\r\n")) and b"\r\n" + last in own)
