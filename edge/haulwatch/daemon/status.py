"""Whether a daemon is running on a folder, and what it last said of itself."""

import fcntl
import json
import time
from pathlib import Path
from typing import IO, Any

from haulwatch.errors import HaulwatchError

LOCK_FILE, STATUS_FILE = ".daemon.lock", "status.json"
STALE_S = 15.0


def claim_data_dir(data_dir: Path) -> IO[str]:
    """Two daemons would log each fish twice. The claim lasts until the file is closed or the process dies."""
    data_dir.mkdir(parents=True, exist_ok=True)
    lock = (data_dir / LOCK_FILE).open("a")
    # `status` holds the lock for an instant, to see whether it can.
    for _ in range(5):
        if _take(lock, fcntl.LOCK_EX):
            return lock
        time.sleep(0.05)
    lock.close()
    raise HaulwatchError(f"{data_dir}: another haulwatch is already running on this folder", exit_status=1)


def _take(lock: IO[str], mode: int) -> bool:
    try:
        fcntl.flock(lock, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def read_status(data_dir: Path) -> dict[str, Any]:
    """`running` is true only of a live process whose report is fresh."""
    try:
        status = json.loads((data_dir / STATUS_FILE).read_bytes())
        with (data_dir / LOCK_FILE).open() as lock:
            alive = not _take(lock, fcntl.LOCK_SH)
    except (FileNotFoundError, ValueError):
        raise HaulwatchError(f"{data_dir}: the daemon has not reported here; is the service started?", 1) from None
    status["running"] = status["running"] and alive and 0 <= time.monotonic() - status["time_s"] < STALE_S
    if not status["running"]:
        for camera in status["cameras"].values():
            camera.update(state="not responding" if alive else "service down", detail="", fps=0)
    return status
