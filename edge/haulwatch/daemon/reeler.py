"""The thread that writes each camera's own stream to the disk, in reels.

It reads what the cameras keep in memory for clips, and has no queue of its own. So nothing ever waits for it, and when
it falls behind, the oldest footage is simply gone.
"""

import shutil
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from haulwatch.daemon.recorder import Recorder
from haulwatch.formats.config import Config
from haulwatch.trip.disk_budget import has_room_for_footage
from haulwatch.trip.reels import begin_reel, close_abandoned_reels, close_reel, extend_reel
from haulwatch.video.feed import Feed
from haulwatch.video.recent import RecentFootage, Run

WRITE_INTERVAL_S = 2.0
# Just under 30 s, so that a key frame which is due at 30 s and comes a little early still ends the reel.
REEL_S = 29.5
# A fish's box is drawn by the time of its picture, and a falling fish moves its own length in a fifth of a second.
MAX_DRIFT_S = 0.07
# The longest that a key frame waits to be timed by its picture.
DECODING_S = 2.0
# With more records than this waiting, the disk is left to the log.
MAX_BACKLOG = 3


@dataclass
class _OpenReel:
    """`written` is how many bytes of its `last` run it has."""

    path: Path
    first: Run
    last: Run
    written: int = 0

    def goes_on_with(self, run: Run) -> bool:
        seconds = run.start_s - self.first.start_s
        runs_true = abs((run.stream_s or 0) - (self.first.stream_s or 0) - seconds) <= MAX_DRIFT_S
        return run.number == self.last.number + 1 and run.size == self.first.size and runs_true and seconds < REEL_S


class CameraReels:
    """One connection's footage, cut at key frames. After an OSError, it goes on with a new reel."""

    def __init__(self, trip: Path, camera: str, boot_id: str, recent: RecentFootage) -> None:
        self.recent = recent
        self._trip, self._camera, self._boot_id = trip, camera, boot_id
        self._reel: _OpenReel | None = None
        self._next = 0

    def write(self, is_over: bool = False) -> None:
        """All that has come since the last time."""
        try:
            for run in self.recent.runs_from(self._next):
                if run.stream_s is None or not (run.size or is_over or time.monotonic() - run.start_s > DECODING_S):
                    break
                self._write_the_rest()
                self._next = run.number + 1
                if self._reel and self._reel.goes_on_with(run):
                    self._reel.last, self._reel.written = run, 0
                else:
                    self.close()
                    self._reel = _OpenReel(begin_reel(self._trip, self._camera, self._boot_id, run.start_s), run, run)
            self._write_the_rest()
        except OSError:
            self.close(may_be_torn=True)
            raise
        if is_over:
            self.close()

    def close(self, may_be_torn: bool = False) -> None:
        reel, self._reel = self._reel, None
        if reel:
            close_reel(reel.path, may_be_torn)

    def _write_the_rest(self) -> None:
        if (reel := self._reel) and (content := bytes(reel.last.content[reel.written :])):
            extend_reel(reel.path, content)
            reel.written += len(content)


class Reeler:
    """The recorder logs the reels that this closes."""

    def __init__(self, config: Config, boot_id: str, feeds: Mapping[str, Feed], recorder: Recorder) -> None:
        self._config, self._boot_id, self._feeds, self._recorder = config, boot_id, feeds, recorder
        self._cameras: dict[str, CameraReels] = {}
        self._has_room = True
        self._has_tidied = False
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="reeler", daemon=True)
        self._thread.start()

    def why_none_is_kept(self, name: str) -> str | None:
        feed = self._feeds[name]
        if not self._config.storage.keep_footage:
            return "it is switched off"
        if not feed.camera.keeps_clips:
            return "the camera has private areas"
        if feed.frames and not feed.kept_bytes:
            return "its source gives no H.264 or H.265"
        if not (self._thread.is_alive() or self._stopping.is_set()):
            return "its writer has failed, and the service must be restarted"
        return None if self._has_room else "the disk has no room"

    def finish(self, timeout_s: float) -> None:
        """What it has no time to close is closed at the next start."""
        self._stopping.set()
        self._thread.join(timeout_s)

    def _run(self) -> None:
        is_over = False
        while not is_over:
            is_over = self._stopping.wait(WRITE_INTERVAL_S)
            # Until the log is open, the spool may belong to a trip that is about to be ended.
            if self._recorder.trip and (is_over or self._recorder.backlog <= MAX_BACKLOG):
                for name in self._feeds:
                    # The recorder reports a failing disk.
                    with suppress(OSError):
                        self._write(name, is_over)

    def _write(self, name: str, is_over: bool) -> None:
        trip, storage = self._config.data_dir, self._config.storage
        if not self._has_tidied:
            close_abandoned_reels(trip)
            self._has_tidied = True
        reels, recent = self._cameras.get(name), self._feeds[name].recent
        self._has_room = has_room_for_footage(shutil.disk_usage(trip).free, storage)
        if not self._has_room:
            if reels:
                reels.close()
        elif recent and storage.keep_footage:
            if reels is None or reels.recent is not recent:
                self._cameras[name] = CameraReels(trip, name, self._boot_id, recent)
                if reels:
                    reels.write(is_over=True)
            self._cameras[name].write(is_over or self._feeds[name].is_silent)
