"""Opening a trip to add to it. Writers take turns, across processes, and each finds what the last one left."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from haulwatch.errors import HaulwatchError
from haulwatch.position.clock import Clock
from haulwatch.system.disk import clear_scratch, is_there, locked, replacing
from haulwatch.system.progress import say
from haulwatch.trip import version_1
from haulwatch.trip.current import Follower, write_current
from haulwatch.trip.folder import LOG_FILE, SUMMARIES, WRITE_LOCK, Traces, finish_ending, set_aside
from haulwatch.trip.log import Head, Log, connect, is_damage
from haulwatch.trip.media import settle_media
from haulwatch.trip.reading import behind_its_folder, log_errors, require_content, require_log
from haulwatch.trip.records import Event, Seal
from haulwatch.trip.schema import migrate, require_known

TURN_TIMEOUT_S = 30.0
# The events by which a log admits that part of its trip was lost aboard.
LOSSES = LOG_DAMAGED, LOG_REMOVED = "log damaged", "log removed"


class LogReplaced(HaulwatchError):
    """The open log is no longer the one in its folder."""


class LogWentBack(HaulwatchError):
    """The open log no longer has what this writer last committed."""


@contextmanager
def claim(trip: Path) -> Iterator[None]:
    """For a process that counts fish into this folder. The folder itself is locked, so emptying it frees nothing."""
    trip.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        try:
            # `status` holds the lock for an instant, to see whether it can.
            stack.enter_context(locked(trip, timeout_s=0.25))
        except TimeoutError:
            raise HaulwatchError(f"{trip}: a daemon or a replay is already running on this folder", 1) from None
        yield


@contextmanager
def write_log(trip: Path) -> Iterator[Log]:
    """One transaction on a trip that exists."""
    require_log(trip)
    with log_errors(trip), closing(TripWriter(trip)) as writer, writer.transaction() as log:
        yield log


def log_event(data_dir: Path, clock: Clock, kind: str, detail: str) -> None:
    """For a command that is run aboard."""
    with log_errors(data_dir), closing(TripWriter(data_dir, clock)) as writer, writer.transaction() as log:
        log.add_event(kind, detail, clock.now())


class TripWriter:
    """Belongs to one thread. It begins a log where there is none, and migrates an older one.

    A log that is damaged, or behind its folder, is refused. But aboard there is nobody to ask, so a writer that is
    given the vessel's `clock` sets aside what is in the way, and logs that.
    """

    def __init__(self, trip: Path, clock: Clock | None = None) -> None:
        self.trip = trip
        self._clock = clock
        self._has_turn = True
        self._follower: Follower | None = None
        self._head = Head()
        trip.mkdir(parents=True, exist_ok=True)
        with locked(trip / WRITE_LOCK, TURN_TIMEOUT_S), ExitStack() as on_failure:
            finish_ending(trip)
            for folder in (trip, trip / SUMMARIES, trip / "annotated", trip / "check"):
                clear_scratch(folder)
            self.log, loss = self._open()
            on_failure.callback(self.close)
            self._identity = self._files_identity()
            if clock:
                self.require_unsealed()
            with self.transaction():
                migrate(self.log)
                if loss and clock:
                    self.log.add_event(LOG_DAMAGED, loss, clock.now())
            on_failure.pop_all()
        self._has_turn = False

    def close(self) -> None:
        self.log.sql.close()

    def _open(self) -> tuple[Log, str]:
        """With what had to be set aside, if anything."""
        try:
            log, loss = self._open_existing()
        except sqlite3.DatabaseError as error:
            if not (self._clock and is_damage(error)):
                raise
            log, loss = None, f"{error}; it was set aside in {set_aside(self.trip).name}, and a new one begun"
        if loss:
            say(f"{LOG_DAMAGED}: {loss}")
        if log is None:
            with replacing(self.trip / LOG_FILE) as scratch, closing(connect(scratch.absolute().as_uri())) as blank:
                blank.execute("PRAGMA journal_mode = WAL")
                blank.execute("BEGIN")
                migrate(Log(blank))
                blank.commit()
        return log or self._connect(), loss

    def _open_existing(self) -> tuple[Log | None, str]:
        traces = Traces.of(self.trip)
        if not is_there(self.trip / LOG_FILE):
            fault = behind_its_folder(traces, None)
            if fault and not self._clock:
                raise fault
            if fault or (self.trip / f"{LOG_FILE}-wal").exists():
                raise sqlite3.DatabaseError("the file is missing")
            return None, ""
        require_content(self.trip)
        with ExitStack() as on_failure:
            log = self._connect()
            on_failure.callback(log.sql.close)
            require_known(log, self.trip / LOG_FILE)
            if not log.version:
                raise sqlite3.DatabaseError("it holds no trip")
            if log.version == 1:
                version_1.require_no_daemon(self.trip)
            # The daemon must start quickly, and ashore there is time.
            log.check_soundness(thorough=not self._clock)
            settle_media(self.trip, log)
            loss = self._clear_the_way(traces, log)
            on_failure.pop_all()
        return log, loss

    def _clear_the_way(self, traces: Traces, log: Log) -> str:
        """The next fish would take the place of pictures and rows that the log has lost."""
        if not (fault := behind_its_folder(traces, log)):
            return ""
        names = traces.beyond(log)
        # Version 1 left no note of a replay that was interrupted, only its pictures.
        if not self._clock and not (log.version == 1 and not log.last_id(Event) and "/" in names[0]):
            raise fault
        return f"it lacks {traces.describe(names, log)}, now kept in {set_aside(self.trip, names).name}"

    def _connect(self) -> Log:
        connection = connect((self.trip / LOG_FILE).absolute().as_uri())
        with ExitStack() as on_failure:
            on_failure.callback(connection.close)
            # A commit then returns once it is on the disk.
            connection.execute("PRAGMA synchronous = FULL")
            connection.execute("PRAGMA user_version")
            on_failure.pop_all()
        return Log(connection)

    def _files_identity(self) -> list[int | None]:
        def identity(name: str) -> int | None:
            with suppress(FileNotFoundError, NotADirectoryError):
                facts = (self.trip / name).stat()
                return facts.st_ino if facts.st_size or name != LOG_FILE else None
            return None

        return [identity(LOG_FILE), identity(f"{LOG_FILE}-wal")]

    def require_in_place(self) -> None:
        if self._files_identity() != self._identity:
            raise LogReplaced(f"{self.trip}: its log was ended, moved or deleted meanwhile, so nothing was added", 1)

    def require_unsealed(self) -> None:
        if self.log.version > 1 and self.log.last_id(Seal):
            raise HaulwatchError(f"{self.trip}: this trip has ended and is sealed, so use another folder")

    def catch_up(self) -> None:
        """Reads the catch now, which the next transaction would otherwise wait for."""
        with self.turn() as log:
            follower = Follower(log)
            follower.news()
            self._follower, self._head = follower, log.head

    @contextmanager
    def turn(self) -> Iterator[Log]:
        """No other Haulwatch writes to the trip during the block. Raises LogReplaced or LogWentBack."""
        if self._has_turn:
            yield self.log
            return
        self.require_in_place()
        with locked(self.trip / WRITE_LOCK, TURN_TIMEOUT_S):
            finish_ending(self.trip)
            self.require_in_place()
            if self.log.head_at(self._head.link) != self._head:
                cause = "as when an older copy is put over it"
                raise LogWentBack(f"the log has lost its end, which was link {self._head.link}, {cause}", 1)
            settle_media(self.trip, self.log)
            self._has_turn = True
            try:
                yield self.log
            finally:
                self._has_turn = False

    @contextmanager
    def transaction(self) -> Iterator[Log]:
        """All of the block reaches the disk, with its pictures, or none of it."""
        with self.turn() as log:
            log.sql.execute("BEGIN IMMEDIATE")
            # What another writer added is in the current tables already.
            before = log.head
            follower, self._follower = self._follower if before == self._head else None, None
            try:
                yield log
                if (after := log.head) != before and (news := (follower := follower or Follower(log)).news()):
                    write_current(log, news)
                log.sql.commit()
                self._follower, self._head = follower, after
            finally:
                log.sql.rollback()
                # The next turn does this too, and a commit must not look as if it had failed.
                with suppress(OSError, sqlite3.Error):
                    settle_media(self.trip, log)
