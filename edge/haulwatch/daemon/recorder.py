"""The thread that writes the log, so that a slow, full or damaged disk never stops the watching."""

import queue
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from haulwatch.daemon.bookkeeping import Books
from haulwatch.errors import HaulwatchError
from haulwatch.formats.config import Config
from haulwatch.pipeline import Fish
from haulwatch.position.clock import Clock
from haulwatch.system.progress import say
from haulwatch.trip.catch_log import Circumstances, Setup
from haulwatch.trip.disk_budget import give_up_reserve
from haulwatch.trip.health import add_event
from haulwatch.trip.recovery import check_soundness, is_damage, set_aside

# Past the first, fish wait without their pictures. Past the second, the pipeline waits, and the gap is logged.
BACKLOG_WITH_MEDIA, MAX_BACKLOG = 50, 20_000
CHORES_INTERVAL_S = 1.0
RETRY_S = 0.5

Job = Callable[[Books], object]


class Recorder:
    """Jobs are done in order, and each is tried until it works. `fault` is what holds them up, if anything."""

    def __init__(self, config: Config, clock: Clock) -> None:
        self.books: Books | None = None
        self.fault = ""
        self.crash: BaseException | None = None
        self._config = config
        self._clock = clock
        self._jobs: queue.Queue[Job | None] = queue.Queue(MAX_BACKLOG)
        self._unrecorded: list[tuple[str, str]] = []
        self._thread = threading.Thread(target=self._run, name="recorder", daemon=True)
        self._thread.start()

    @property
    def backlog(self) -> int:
        return self._jobs.qsize()

    def write(self, job: Callable[[sqlite3.Connection], object]) -> None:
        self._jobs.put(lambda books: books.write(job))

    def event(self, kind: str, detail: str) -> None:
        say(f"{kind}: {detail}")
        self.write(partial(add_event, kind=kind, detail=detail, moment=self._clock.now()))

    def fish(self, fish: Fish, setup: Setup, live: Circumstances, footage: bytes) -> None:
        if self.backlog > BACKLOG_WITH_MEDIA:
            fish, footage = replace(fish, stills=[]), b""

        def log_then_announce(books: Books) -> None:
            announcement = books.add_fish(fish, setup, live, footage)
            # A failure to print must not bring the fish round again.
            with suppress(OSError, UnicodeError):
                print(announcement, flush=True)

        self._jobs.put(log_then_announce)

    def finish(self, timeout_s: float) -> bool:
        """Returns whether everything reached the disk."""
        self._jobs.put(None)
        self._thread.join(timeout_s)
        return not self._thread.is_alive() and self.crash is None

    def _run(self) -> None:
        try:
            chores_s = 0.0
            while job := self._next_job():
                while not self._attempt(job):
                    self._attempt(lambda books: books.budget.enforce(self._clock.now()))
                    time.sleep(RETRY_S)
                if self.backlog == 0:
                    self._attempt(Books.update_spreadsheets)
                if time.monotonic() - chores_s >= CHORES_INTERVAL_S:
                    chores_s = time.monotonic()
                    self._do_chores()
            self._do_chores()
            if self.books:
                self.books.connection.close()
        except BaseException as error:
            self.crash = error

    def _next_job(self) -> Job | None:
        try:
            return self._jobs.get(timeout=CHORES_INTERVAL_S)
        except queue.Empty:
            return lambda books: None

    def _do_chores(self) -> None:
        chores: list[Job] = [lambda books: books.budget.enforce(self._clock.now()), self._record_own_faults]
        done = [self._attempt(chore) for chore in (*chores, Books.close_the_day, Books.update_spreadsheets)]
        if all(done):
            self.fault = ""

    def _record_own_faults(self, books: Books) -> None:
        while self._unrecorded:
            kind, detail = self._unrecorded[0]
            books.write(partial(add_event, kind=kind, detail=detail, moment=self._clock.now()))
            del self._unrecorded[0]

    def _attempt(self, job: Job) -> bool:
        try:
            if self.books is None:
                check_soundness(self._config.data_dir)
                self.books = Books(self._config, self._clock)
            job(self.books)
        except (sqlite3.OperationalError, OSError) as error:
            give_up_reserve(self._config.data_dir)
            if not self.fault:
                self._report("disk fault", str(error))
            self.fault = str(error)
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            self._start_afresh(error)
        else:
            return True
        return False

    def _start_afresh(self, error: Exception) -> None:
        if self.books:
            self.books.connection.close()
            self.books = None
        try:
            folder = set_aside(self._config.data_dir)
        except OSError as failure:
            raise HaulwatchError(f"the log is damaged ({error}) and cannot be set aside: {failure}", 1) from failure
        self._report("log damaged", f"{error}; it was set aside in {folder.name}, and a new one begun")

    def _report(self, kind: str, detail: str) -> None:
        say(f"{kind}: {detail}")
        self._unrecorded.append((kind, detail))
