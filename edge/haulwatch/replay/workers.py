"""Playing stretches in other processes: on this machine's cores, or on a Dask cluster."""

import logging
import multiprocessing
import os
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path

from haulwatch.errors import HaulwatchError, require_extra
from haulwatch.formats.bundle import Bundle, open_bundle
from haulwatch.formats.config import Config
from haulwatch.inference.model import Model, open_model
from haulwatch.replay.playing import Ending, Placed, play
from haulwatch.replay.stretches import Stretch
from haulwatch.system.process import Stopwatch
from haulwatch.system.process_wide import tune_for_video
from haulwatch.trip.records import Setup

CONNECT_TIMEOUT_S = 10
Played = tuple[Setup, Iterable[Placed | Ending]]


class _Kept(threading.local):
    """A worker keeps its model from one stretch to the next."""

    def __init__(self) -> None:
        self.key: object = None
        self.stack = ExitStack()
        self.model: Model

    def open(self, bundle: Bundle, config: Config) -> None:
        self.model = self.stack.enter_context(open_model(bundle, config.inference, threads=1))
        self.key = bundle.sha256, config.inference
        # A GPU's memory is freed on its own thread, which is gone by the time that `atexit` runs.
        threading._register_atexit(self.stack.close)  # type: ignore[attr-defined]


_kept = _Kept()


def _play_whole(stretch: Stretch, folder: Path, sha256: str, config: Config) -> Played:
    if missing := [each.path for each in stretch.files if not each.path.exists()]:
        raise HaulwatchError(f"{missing[0]}: a worker cannot see it; every worker needs the footage at the same path")
    if _kept.key != (sha256, config.inference):
        _kept.stack.close()
        _kept.key, bundle = None, open_bundle(folder)
        if bundle.sha256 != sha256:
            raise HaulwatchError(f"{folder}: a worker has another bundle at this path")
        _kept.open(bundle, config)
    model = _kept.model
    setup = Setup.of(model.bundle, config, model.description, model.reason)
    return setup, list(play(stretch, model, config, Stopwatch(), lambda frame: None))


def _worker_main() -> None:
    """A pool's worker must end with its parent, or it would wait for ever on a replay that was killed."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
    tune_for_video()


@contextmanager
def _executor(jobs: int, scheduler: str | None) -> Iterator[tuple[Executor, int]]:
    """With the number of stretches that it can play at once."""
    if scheduler is None:
        with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _worker_main) as pool:
            yield pool, jobs
        return
    require_extra("cluster", "distributed")
    from distributed import Client, KilledWorker

    # It would print a traceback of its own for a scheduler that is lost.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = Client(scheduler, timeout=CONNECT_TIMEOUT_S)
    except (OSError, ValueError) as error:
        raise HaulwatchError(f"no Dask scheduler answers at {scheduler}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=6 * CONNECT_TIMEOUT_S)
        except TimeoutError:
            raise HaulwatchError(f"the Dask scheduler at {scheduler} has no workers", exit_status=1) from None
        client.run(tune_for_video)
        try:
            yield client.get_executor(pure=False), sum(client.nthreads().values())
        except KilledWorker as error:
            raise HaulwatchError("Dask's workers died on one stretch, perhaps for memory; see their logs", 1) from error
        except CancelledError as error:
            raise HaulwatchError(f"the Dask scheduler at {scheduler} gave up or was lost; run it again", 1) from error


def played_elsewhere(
    stretches: Iterable[Stretch], folder: Path, sha256: str, config: Config, jobs: int, scheduler: str | None
) -> Iterator[Played]:
    """In the order given. Only a few results wait at a time, so memory does not grow with the trip."""
    # Workers need no camera's address, and it may hold a password.
    cameras = tuple(camera.model_copy(update={"source": None, "options": {}}) for camera in config.cameras)
    config = config.model_copy(update={"cameras": cameras})
    with _executor(jobs, scheduler) as (executor, at_once):
        started = (executor.submit(_play_whole, each, folder.resolve(), sha256, config) for each in stretches)
        waiting = deque(islice(started, 2 * at_once))
        try:
            while waiting:
                yield waiting[0].result()
                waiting.popleft()
                waiting.extend(islice(started, 1))
        except BrokenExecutor as error:
            raise HaulwatchError(
                "a worker was killed, perhaps for memory; run it again with fewer --jobs", 1
            ) from error
        finally:
            for future in waiting:
                future.cancel()
