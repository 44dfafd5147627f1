"""The thread that runs the pipeline on live frames, and keeps a model under it."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial

from haulwatch.counting.counter import Counter
from haulwatch.counting.observations import Finding
from haulwatch.daemon.models import ModelStore
from haulwatch.daemon.recorder import Recorder
from haulwatch.daemon.retrial import Backoff, Retrial
from haulwatch.errors import HaulwatchError
from haulwatch.formats.config import Config
from haulwatch.inference.model import Model
from haulwatch.inference.runtimes import Choice
from haulwatch.pipeline import Pipeline, counter_for
from haulwatch.system.systemd import is_a_service
from haulwatch.trip.facts import warn_of_misspellings
from haulwatch.trip.records import Setup
from haulwatch.video.frames import Batch, Frame
from haulwatch.video.inbox import Inbox
from haulwatch.video.timing import GLANCE_INTERVAL_S

MODEL_CHECK_INTERVAL_S = 2.0
BATCHES_IN_HAND = 3
# After a fault that comes soon after another, wait before trying again.
CALM_S, RETRY_S = 30.0, 2.0


class _NeedsRestart(Exception):
    """A runtime works in a fresh process, and no longer in this one."""


class Watcher:
    """`progress_s` is when it last took a batch, and every fish that began before `settled_s` has been passed on.

    `loading_since_s` is None while a model is running. `crash` is set if the thread has given up.
    `model` is the one that is running, or that ran last.
    """

    def __init__(
        self,
        config: Config,
        store: ModelStore,
        inbox: Inbox,
        recorder: Recorder,
        on_finding: Callable[[Finding, Setup, Counter], None],
    ) -> None:
        self.progress_s = self.settled_s = time.monotonic()
        self.loading_since_s: float | None = self.progress_s
        self.setup: Setup | None = None
        self.model: Model | None = None
        self.crash: BaseException | None = None
        self._config = config
        self._inbox = inbox
        self._recorder = recorder
        self._on_finding = on_finding
        self._store = store
        self._pipeline: Pipeline | None = None
        self._backoff = Backoff(config.hardware_retry_s)
        self._rank_to_beat: int | None = None
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="watcher", daemon=True)
        self._thread.start()

    def finish(self, timeout_s: float) -> bool:
        """Work through the waiting frames and decide the open tracks. Returns whether that was done."""
        self._stopping.set()
        self._thread.join(timeout_s)
        return not self._thread.is_alive() and self._pipeline is None and self.crash is None

    def _run(self) -> None:
        shunned, fault, faulted_s = frozenset[Choice](), "", -CALM_S
        try:
            self._store.clear_unfinished()
            while not self._stopping.is_set():
                try:
                    with self._store.open(shunned, partial(self._recorder.event, "model rolled back")) as model:
                        shunned = model.choices
                        try:
                            self._watch(model)
                        finally:
                            self.loading_since_s = self.loading_since_s or self.progress_s
                    shunned = frozenset()
                except HaulwatchError as error:
                    if self.setup is None:
                        raise
                    repeated = time.monotonic() - faulted_s < CALM_S
                    if not repeated or str(error) != fault:
                        self._recorder.event("runner fault", str(error))
                    fault, faulted_s = str(error), time.monotonic()
                    self._stopping.wait(RETRY_S * repeated)
        except _NeedsRestart:
            self.crash = HaulwatchError("the GPU works again, and the service must restart to use it", exit_status=1)
        except BaseException as error:
            self.crash = error

    def _watch(self, model: Model) -> None:
        to_beat, self._rank_to_beat = self._rank_to_beat, None
        if to_beat is not None and model.rank >= to_beat and is_a_service():
            raise _NeedsRestart
        setup = Setup.of(model.bundle, self._config, model.description, model.reason)
        warn_of_misspellings(self._config.taxonomy, model.bundle.manifest.taxonomy)
        if self._pipeline and self.setup and self.setup.bundle_sha256 == setup.bundle_sha256:
            self._pipeline.switch(model)
        else:
            self._pipeline = Pipeline(model, self._config)
        if setup != self.setup:
            self._recorder.write(lambda log: log.add_setup(setup))
            self._recorder.event("model", f"{setup.bundle_sha256[:12]}; {setup.runtime}; {setup.runtime_reason}")
        self.progress_s = time.monotonic()
        self.model, self.setup, self.loading_since_s = model, setup, None
        counter = counter_for(model, self._config)
        with closing(Retrial(model, self._config.inference, self._backoff)) as retrial:
            for finding in self._pipeline.watch(self._batches(self._pipeline, model, retrial)):
                self._on_finding(finding, setup, counter)
        self._pipeline = None

    def _batches(self, pipeline: Pipeline, model: Model, retrial: Retrial) -> Iterator[Batch]:
        """Ends when the daemon stops. Or else with no fish in view, for another bundle or a better runtime."""
        checked_s, previous = time.monotonic(), deque[float](maxlen=BATCHES_IN_HAND)
        replaced = outdone = False
        while True:
            stopping, batch = self._stopping.is_set(), self._inbox.take()
            self.progress_s = time.monotonic()
            times_s = [event.time_s for event in batch if isinstance(event, Frame)]
            previous.append(min(times_s, default=self.progress_s) - GLANCE_INTERVAL_S)
            self.settled_s = min(pipeline.undecided_since_s or self.progress_s, *previous)
            yield batch
            if self.progress_s - checked_s > MODEL_CHECK_INTERVAL_S:
                checked_s, replaced = self.progress_s, self._store.has_replaced(model.bundle)
                outdone = self._recorder.is_quiet and retrial.has_found_better()
            if (stopping and not batch) or ((replaced or outdone) and pipeline.undecided_since_s is None):
                self._rank_to_beat = model.rank if outdone and not replaced else None
                return
