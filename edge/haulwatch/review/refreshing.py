"""Keeping the trip's spreadsheets and report.html up to date while it is reviewed."""

import multiprocessing
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from haulwatch.errors import HaulwatchError
from haulwatch.reports.all_reports import write_reports
from haulwatch.system.progress import say

PAUSE_S = 10.0


@contextmanager
def fresh_reports(trip: Path) -> Iterator[Callable[[], None]]:
    """Yields what to call after each change. They are made again at each pause, and at the end."""
    changed, ended, is_stale = threading.Event(), threading.Event(), False

    def note_change() -> None:
        nonlocal is_stale
        is_stale = True
        changed.set()

    def refresh() -> None:
        while changed.wait() and not ended.is_set():
            changed.clear()
            if not ended.wait(PAUSE_S) and not changed.is_set():
                # That takes seconds on a long trip, and in this process it would hold up the next answer.
                process = multiprocessing.get_context("spawn").Process(target=_write, args=(trip,))
                process.start()
                process.join()

    (thread := threading.Thread(target=refresh, name="reports", daemon=True)).start()
    try:
        yield note_change
    finally:
        ended.set()
        changed.set()
        thread.join()
        if is_stale:
            write_reports(trip)


def _write(trip: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        write_reports(trip)
    except (HaulwatchError, OSError) as error:
        say(f"The answers are logged, but the reports could not be made again: {error}")
