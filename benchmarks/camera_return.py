"""How long after a camera's return the daemon is watching again.

usage: python -m benchmarks.camera_return VIDEO BUNDLE        needs: mediamtx
"""

import importlib
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from haulwatch.cli.tables import print_table

TRIALS = 5


def main() -> None:
    video, bundle = (Path(each).resolve() for each in sys.argv[1:])
    rng, rows = random.Random(0), []
    with tempfile.TemporaryDirectory() as scratch:
        camera, config = importlib.import_module("tests.rtsp").RtspCamera(Path(scratch)), Path(scratch, "config.yaml")
        config.write_text(json.dumps({"data_dir": "data", "bundle": str(bundle), "cameras": [{"source": camera.url}]}))
        command: list[str | Path] = [Path(sys.executable).with_name("haulwatch"), "run", "--config", config]
        camera.show(video)
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as daemon:

            def wait_for(state: str) -> None:
                next(line for line in daemon.stderr or () if line.startswith(f"rail: {state}"))

            wait_for("watching")
            for fault in ("reboots", "falls silent"):
                delays_s = []
                for _ in range(TRIALS):
                    camera.silent = fault == "falls silent"
                    if not camera.silent:
                        camera.power_off()
                    wait_for("camera lost")
                    time.sleep(rng.uniform(0, 3))
                    if not camera.silent:
                        camera.show(video)
                    camera.silent, returned_s = False, time.monotonic()
                    wait_for("watching")
                    delays_s.append(time.monotonic() - returned_s)
                rows.append([fault, sum(delays_s) / TRIALS, max(delays_s)])
            daemon.terminate()
        camera.close()
    print_table(["The camera", "Mean seconds", "Longest"], rows)


if __name__ == "__main__":
    main()
