"""A camera's picture and its first few tracks, gathered in the background while the page is open."""

import threading
from collections.abc import Iterator
from pathlib import Path

from haulwatch.counting.observations import Observation
from haulwatch.detection.background import with_a_first_background
from haulwatch.errors import HaulwatchError
from haulwatch.formats.config import Camera, Config
from haulwatch.inference.model import Model
from haulwatch.inference.runner import MAX_BATCH
from haulwatch.pipeline import Pipeline
from haulwatch.system.process import Stopwatch
from haulwatch.video.batches import in_batches
from haulwatch.video.feed import Feed
from haulwatch.video.files import VideoFile
from haulwatch.video.frames import Batch, Frame
from haulwatch.video.inbox import Inbox

# A video is played until it has given this many. A live camera keeps its last.
MAX_TRACKS = 60


class Preview:
    """`frame` is None until there is a picture. `state` says in words how it is going. Close it before the model."""

    def __init__(self, camera: Camera, model: Model, config: Config) -> None:
        self.camera = camera
        self.frame: Frame | None = None
        self.tracks: list[Observation] = []
        self.state = "Waiting for a picture"
        self.is_done = False
        # What has been drawn so far may be wrong, and must not decide what is looked at.
        self._pipeline = Pipeline(model, config.model_copy(update={"cameras": (Camera(name=camera.name),)}))
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name=f"preview {camera.name}", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._stopping.set()
        self._thread.join()

    def _run(self) -> None:
        try:
            for finding in self._pipeline.watch(self._played() if self.camera.kind == "file" else self._live()):
                self.tracks = [*self.tracks[1 - MAX_TRACKS :], finding.observation]
        except HaulwatchError as error:
            self.state = str(error)
        self.is_done = True

    def _played(self) -> Iterator[Batch]:
        with VideoFile(Path(self.camera.source or "")) as file:
            frames = with_a_first_background(file.frames(self.camera), self._pipeline.traits)
            for batch in in_batches(frames, Stopwatch()):
                if self._stopping.is_set() or len(self.tracks) >= MAX_TRACKS:
                    return
                if isinstance(frame := batch[-1], Frame):
                    # The first picture of a recording is often dark, and one that changed would be hard to draw on.
                    self.frame = frame if self.frame is None or not self.tracks else self.frame
                    self.state = f"{frame.time_s:.0f} s of {file.path.name}"
                yield batch

    def _live(self) -> Iterator[Batch]:
        inbox = Inbox(MAX_BATCH["detector"])
        feed = Feed(self.camera, inbox.put)
        try:
            while not self._stopping.is_set():
                feed.tend()
                batch = inbox.take()
                self.frame = next((each for each in reversed(batch) if isinstance(each, Frame)), self.frame)
                self.state = "Live" if feed.fps else f"No picture from {self.camera.address}: {feed.fault}"
                yield batch
        finally:
            feed.stop()
            feed.wait_until_stopped(1)
