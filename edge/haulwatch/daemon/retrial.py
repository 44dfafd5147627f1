"""Finding out whether a better runtime has come to work, while the watching goes on.

The trial is a process of its own, since it may build engines for minutes, or crash, and since CUDA stays broken in a
process in which it has once failed.
"""

import subprocess
import sys
import time
from pathlib import Path

from haulwatch.formats.bundle import open_bundle
from haulwatch.formats.config import InferenceSettings
from haulwatch.inference.model import Model, open_model

# The wait doubles at each try, up to this many times the first.
LONGEST_WAIT = 16
MAX_TRIAL_S = 3600.0


class Backoff:
    """Something that is tried less often the longer that it is wanted."""

    def __init__(self, first_s: float) -> None:
        self._wait_s, self._longest_s, self._since_s = first_s, LONGEST_WAIT * first_s, time.monotonic()

    def is_due(self) -> bool:
        """It is then taken to have been tried."""
        if time.monotonic() - self._since_s < self._wait_s:
            return False
        self._wait_s, self._since_s = min(2 * self._wait_s, self._longest_s), time.monotonic()
        return True


class Retrial:
    """Of one open model. Close it with the model."""

    def __init__(self, model: Model, settings: InferenceSettings, backoff: Backoff) -> None:
        self._model, self._settings, self._backoff = model, settings, backoff
        self._trial: subprocess.Popen[bytes] | None = None
        self._began_s = 0.0

    def has_found_better(self) -> bool:
        """Ask it now and then. It never waits."""
        if self._trial is None:
            if self._model.rank and self._backoff.is_due():
                arguments = [str(self._model.bundle.folder), self._settings.model_dump_json(), str(self._model.rank)]
                self._trial = subprocess.Popen(
                    [sys.executable, "-m", __name__, *arguments],
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                )
                self._began_s = time.monotonic()
        elif self._trial.poll() == 0:
            return True
        elif self._trial.returncode or time.monotonic() - self._began_s > MAX_TRIAL_S:
            self.close()
        return False

    def close(self) -> None:
        if self._trial:
            self._trial.kill()
            self._trial = None


def _finds_better(bundle: str, settings: str, rank: str) -> bool:
    with open_model(open_bundle(Path(bundle)), InferenceSettings.model_validate_json(settings), threads=1) as model:
        return model.rank < int(rank)


if __name__ == "__main__":
    sys.exit(not _finds_better(*sys.argv[1:]))
