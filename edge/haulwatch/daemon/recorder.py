"""The thread that writes the log, so that a slow, full, damaged or emptied disk never stops the watching."""

import queue
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import replace

from haulwatch.counting.passages import Passage
from haulwatch.daemon.live_trip import LiveFinding, LiveTrip, signing_key
from haulwatch.daemon.models import ModelStore
from haulwatch.errors import HaulwatchError
from haulwatch.formats.config import Config
from haulwatch.position.clock import Clock
from haulwatch.system.progress import say
from haulwatch.trip import rescue
from haulwatch.trip.coverage import running_since
from haulwatch.trip.disk_budget import give_up_reserve
from haulwatch.trip.ending import end_trip
from haulwatch.trip.folder import set_aside
from haulwatch.trip.log import Log, is_damage, is_disk_fault
from haulwatch.trip.records import Event
from haulwatch.trip.writing import LOG_DAMAGED, LOG_REMOVED, LogReplaced, LogWentBack, TripWriter, claim

# Past this, fish wait without their pictures.
BACKLOG_WITH_MEDIA = 50
# Past this, the pipeline waits, and the gap is logged.
MAX_BACKLOG = 20_000
CHORES_INTERVAL_S = 1.0
RETRY_S = 0.5
QUIET_S = 120.0

Job = Callable[[LiveTrip], object]


class Recorder:
    """Jobs are done in order, and each is tried until it works. `fault` is what holds them up, if anything.

    `resume` tells a log that was begun afresh in mid-run that the daemon is running, and which cameras it watches.
    """

    def __init__(self, config: Config, clock: Clock, models: ModelStore, resume: Callable[[Log], None]) -> None:
        self.trip: LiveTrip | None = None
        self.fault = self.loss = ""
        self.crash: BaseException | None = None
        self._announced_s = time.monotonic()
        self._config, self._clock, self._models, self._resume = config, clock, models, resume
        self._claim = ExitStack()
        self._claim.enter_context(claim(config.data_dir))
        self._has_written = self._owes_an_account = False
        self._jobs: queue.Queue[Job | None] = queue.Queue(MAX_BACKLOG)
        # The last fish of a log that has gone, and those of a trip that has ended.
        self._on_the_line: list[Passage] = []
        self._inherited: list[Passage] = []
        self._unrecorded: list[tuple[str, str]] = []
        self._thread = threading.Thread(target=self._run, name="recorder", daemon=True)
        self._thread.start()

    @property
    def backlog(self) -> int:
        return self._jobs.qsize()

    @property
    def is_quiet(self) -> bool:
        """Whether it is long enough since the last fish that nobody seems to be hauling."""
        return time.monotonic() - self._announced_s > min(QUIET_S, self._config.hardware_retry_s)

    def write(self, job: Callable[[Log], object]) -> None:
        self._jobs.put(lambda trip: trip.write(job))

    def event(self, kind: str, detail: str) -> None:
        say(f"{kind}: {detail}")
        event = Event(kind=kind, detail=detail, **vars(self._clock.now()))
        self.write(lambda log: log.add(event))

    def add(self, live: LiveFinding) -> None:
        if self.backlog > BACKLOG_WITH_MEDIA:
            live = replace(live, finding=replace(live.finding, stills=[]), footage=None)

        def log_then_announce(trip: LiveTrip) -> None:
            for announcement in trip.add(live):
                self._announced_s = time.monotonic()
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
            signing_key(self._config)
            chores_s = 0.0
            while job := self._next_job():
                self._insist(job)
                self._has_written = True
                if self.backlog == 0:
                    self._attempt(LiveTrip.update_spreadsheets)
                if time.monotonic() - chores_s >= CHORES_INTERVAL_S:
                    chores_s = time.monotonic()
                    self._do_chores()
            self._insist(lambda trip: trip.writer.require_in_place())
            self._do_chores()
            # The trip itself stays, for the last status.
            if self.trip:
                self.trip.writer.close()
        except BaseException as error:
            self.crash = error

    def _next_job(self) -> Job | None:
        try:
            return self._jobs.get(timeout=CHORES_INTERVAL_S)
        except queue.Empty:
            return lambda trip: None

    def _insist(self, job: Job) -> None:
        while not self._attempt(job):
            self._attempt(lambda trip: trip.budget.enforce(self._clock.now()))
            time.sleep(RETRY_S if self.fault else 0)

    def _do_chores(self) -> None:
        chores: list[Job] = [LiveTrip.log_reels, lambda trip: trip.budget.enforce(self._clock.now())]
        chores += [self._record_own_faults, LiveTrip.close_the_day, LiveTrip.update_spreadsheets]
        done = [self._attempt(chore) for chore in chores]
        if all(done):
            self.fault = ""

    def _record_own_faults(self, trip: LiveTrip) -> None:
        while self._unrecorded:
            kind, detail = self._unrecorded[0]
            with trip.writer.transaction() as log:
                log.add_event(kind, detail, self._clock.now())
            del self._unrecorded[0]

    def _attempt(self, job: Job) -> bool:
        try:
            try:
                job(self.trip or self._open())
            except LogReplaced:
                self._follow_the_log()
                return False
            except LogWentBack as error:
                rescue.wait_until_quiet(self._config.data_dir)
                self._close()
                self._report_damage(str(error))
                return False
        except Exception as error:
            if is_damage(error):
                self._start_afresh(error)
            elif is_disk_fault(error):
                self._note_disk_fault(error)
            else:
                raise
        else:
            return True
        return False

    def _note_disk_fault(self, error: Exception) -> None:
        give_up_reserve(self._config.data_dir)
        if not self.fault:
            self._report("disk fault", str(error))
        self.fault = str(error)

    def _open(self) -> LiveTrip:
        if self._owes_an_account:
            self._account_for_the_removal()
        elif not self._has_written:
            self._end_another_vessels_trip()
        trip = LiveTrip(self._config, self._clock, self._inherited)
        with ExitStack() as on_failure:
            on_failure.callback(trip.writer.close)
            if self._has_written and not running_since(trip.writer.log):
                trip.write(self._resume)
            on_failure.pop_all()
        self.trip, self.loss = trip, trip.loss or self.loss
        return trip

    def _close(self) -> None:
        if self.trip:
            self.trip.writer.close()
            self.trip = None

    def _follow_the_log(self) -> None:
        """Its trip was ended, or else someone has moved or emptied the folder."""
        data_dir, self._on_the_line = self._config.data_dir, self.trip.last_passages if self.trip else []
        if self.trip and not rescue.was_ended(data_dir, since=self.trip.opened):
            self.loss = f"{LOG_REMOVED}: the data folder was moved or emptied. Use `haulwatch trip end` to end a trip"
            say(self.loss)
            rescue.wait_until_quiet(data_dir)
            self._claim.close()
            self._claim.enter_context(claim(data_dir))
            self._models.put_back()
            rescue.put_log_back(self.trip.writer)
            self._owes_an_account = True
        else:
            self.loss, self._inherited = "", self._on_the_line
        self._close()

    def _account_for_the_removal(self) -> None:
        with closing(TripWriter(self._config.data_dir, self._clock)) as writer:
            was_taken_away = rescue.record_removal(writer, self._clock)
            self._owes_an_account = False
            if was_taken_away:
                self._end_trip(writer, "Any copy that was taken is the same trip, so count only one")

    def _end_another_vessels_trip(self) -> None:
        """Refusing to start would leave the rail unwatched."""
        with closing(TripWriter(self._config.data_dir, self._clock)) as writer:
            if self._config.vessel and writer.log.is_of_another_vessel(self._config.vessel):
                self._end_trip(writer, f"It was of {writer.log.vessel!r}")

    def _end_trip(self, writer: TripWriter, remark: str) -> None:
        if key := signing_key(self._config):
            ended = end_trip(writer, self._config, key, self._clock, is_watching=self._has_written)
            self._inherited = self._on_the_line
            say(f"The trip's records are kept in {ended}, and a new trip has begun. {remark}")

    def _start_afresh(self, error: Exception) -> None:
        self._close()
        try:
            folder = set_aside(self._config.data_dir)
        except OSError as failure:
            raise HaulwatchError(f"the log is damaged ({error}) and cannot be set aside: {failure}", 1) from failure
        self._report_damage(f"{error}; it was set aside in {folder.name}, and a new one begun")

    def _report_damage(self, detail: str) -> None:
        self._report(LOG_DAMAGED, detail)
        self.loss = f"{LOG_DAMAGED}: {detail}"

    def _report(self, kind: str, detail: str) -> None:
        say(f"{kind}: {detail}")
        self._unrecorded.append((kind, detail))
