"""Whether a daemon is running on a folder, and what it last said of itself."""

import json
import time
from pathlib import Path
from typing import Any

from haulwatch.errors import HaulwatchError
from haulwatch.formats.terms import Cause
from haulwatch.system.disk import is_locked

STATUS_FILE = "status.json"
STALE_S = 15.0


def read_status(data_dir: Path) -> dict[str, Any]:
    """`running` is true only of a live process whose report is fresh."""
    try:
        status = json.loads((data_dir / STATUS_FILE).read_bytes())
    except (FileNotFoundError, ValueError):
        raise HaulwatchError(f"{data_dir}: the daemon has not reported here; is the service started?", 1) from None
    alive = is_locked(data_dir)
    status["running"] = status["running"] and alive and 0 <= time.monotonic() - status["time_s"] < STALE_S
    if not status["running"]:
        for camera in status["cameras"].values():
            camera.update(state="not responding" if alive else Cause.SERVICE_DOWN, detail="", fps=0)
    return status
