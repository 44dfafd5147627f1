"""One stretch of footage through the pipeline. Nothing here touches the trip, so it can run anywhere."""

import gc
import pickle
import tempfile
from bisect import bisect_right
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from haulwatch.counting.observations import Finding
from haulwatch.counting.paths import every_frame, shifted
from haulwatch.detection.background import clip_median, with_a_first_background
from haulwatch.detection.detector import Traits
from haulwatch.formats.config import Camera, Config
from haulwatch.formats.terms import Cause
from haulwatch.inference.model import Model
from haulwatch.pipeline import Pipeline
from haulwatch.replay.skimming import groups_to_skim
from haulwatch.replay.stretches import Stretch
from haulwatch.replay.survey import Survey
from haulwatch.system.process import Stopwatch, release_freed_memory
from haulwatch.tracking.given import GivenTracks
from haulwatch.trip.footage import MAX_JOIN_S
from haulwatch.trip.spans import Spans
from haulwatch.video.batches import in_batches, read_ahead
from haulwatch.video.decoder_choice import DecoderChoice
from haulwatch.video.files import UnreadableVideo
from haulwatch.video.frames import Break, Frame, Unwatched
from haulwatch.video.signature import Signature, Signer


@dataclass(frozen=True)
class Placed:
    """A finding, on the stretch's clock, that begins in the stretch's file number `file`.

    `parts` has its path in that file and each later one, in their own frames and times.
    """

    finding: Finding
    file: int
    parts: list[np.ndarray]


@dataclass(frozen=True)
class Ending:
    """The lists have an entry for each file. `unseen_tracks` are ready-made, and past the footage."""

    frames: int
    gaps: list[list[Unwatched]]
    skimmed: list[list[tuple[float, float]]]
    signatures: list[Signature | None]
    decodings: list[DecoderChoice]
    runtime: str
    unseen_tracks: int


def play(
    stretch: Stretch, model: Model, config: Config, stopwatch: Stopwatch, on_frame: Callable[[Frame], None]
) -> Generator[Placed | Ending, None, None]:
    """Each track, and then the ending."""
    frames = 0

    def count(frame: Frame) -> None:
        nonlocal frames
        frames += 1
        on_frame(frame)

    tracks = stretch.files[0].recording.given_tracks()
    given = None if tracks is None else GivenTracks(tracks)
    pipeline = Pipeline(model, config, stopwatch, count, given)
    camera = next(each for each in config.cameras if each.name == stretch.files[0].configured_camera)
    reel = _JoinedFiles(stretch, pipeline.traits, camera, groups_to_skim(stretch, camera, model, config))
    with (
        closing(reel.events()) as events,
        closing(read_ahead(in_batches(events, stopwatch))) as batches,
    ):
        yield from map(reel.placed, pipeline.watch(batches))
    release_freed_memory()
    frames += sum(round(Spans(each).seconds * file.fps) for each, file in zip(reel.skimmed, stretch.files, strict=True))
    yield Ending(
        frames,
        reel.gaps,
        reel.skimmed,
        reel.signatures,
        reel.decodings,
        model.runtime,
        len(given.unseen) if given else 0,
    )


@contextmanager
def set_down(events: Iterable[Placed | Ending], folder: Path) -> Iterator[tuple[Iterator[Placed], Ending]]:
    """Plays them to the end. The tracks wait in a nameless file, since a video may be many hours long."""
    with tempfile.TemporaryFile(dir=folder) as waiting:
        count, endings = 0, []
        for event in events:
            if isinstance(event, Ending):
                endings.append(event)
            else:
                pickle.dump(event, waiting)
                count += 1
        waiting.seek(0)
        yield (pickle.load(waiting) for _ in range(count)), endings[0]


class _JoinedFiles:
    """The stretch's files as one stream, with frame numbers and times that run on."""

    def __init__(self, stretch: Stretch, detector: Traits, camera: Camera, skipped: list[set[int]]) -> None:
        self.gaps: list[list[Unwatched]] = []
        self.skimmed: list[list[tuple[float, float]]] = []
        self.signatures: list[Signature | None] = []
        self.decodings: list[DecoderChoice] = []
        self._stretch, self._detector, self._camera = stretch, detector, camera
        self._skipped = skipped
        self._first_frames: list[int] = []

    def events(self) -> Generator[Frame | Break, None, None]:
        index, time_s, size = -1, 0.0, None
        for file, offset_s, skipped in zip(self._stretch.files, self._stretch.offsets_s, self._skipped, strict=True):
            # A closed decoder holds its pictures in a reference cycle, too small in Python's eyes to hurry for.
            gc.collect()
            self._first_frames.append(first := index + 1)
            for frame in self._frames_of(file, skipped):
                # Boxes are kept in the pixels of a track's first frame, and each file's must be in its own.
                is_resized = frame.index == 0 and size not in (None, frame.size)
                if is_resized or (size and offset_s + frame.time_s - time_s > MAX_JOIN_S):
                    yield Break(file.configured_camera)
                index, size = first + frame.index, frame.size
                time_s = max(time_s, offset_s + frame.time_s)
                yield replace(frame, index=index, time_s=time_s) if first else frame

    def _frames_of(self, file: Survey, skipped: set[int]) -> Iterator[Frame]:
        self.gaps.append([])
        self.skimmed.append([])
        signer, decoding = Signer(), DecoderChoice()
        try:
            median = None
            if self._detector.background == "clip median":
                with file.recording.open() as footage:
                    median = clip_median(footage.frames(), self._detector.size)
            with file.recording.open() as footage:
                self.gaps[-1], self.skimmed[-1] = footage.gaps, footage.skimmed
                frames = footage.frames(self._camera, self._camera.decoder, skipped)
                if self._detector.background == "mean" and file is self._stretch.files[0]:
                    frames = with_a_first_background(frames, self._detector)
                for frame in frames:
                    signer.see(frame)
                    yield frame if median is None else replace(frame, background=median)
                decoding = footage.decoding
        except UnreadableVideo:
            self.gaps[-1] = [Unwatched(Cause.DAMAGED_FILE, 0, file.seconds)]
        self.decodings.append(decoding)
        self.signatures.append(signer.signature(self.gaps[-1]))

    def file_of(self, frame: float) -> int:
        return bisect_right(self._first_frames, frame) - 1

    def placed(self, finding: Finding) -> Placed:
        path = finding.observation.boxes
        first, last = self.file_of(path[0, 0]), self.file_of(path[-1, 0])
        rows = path if first == last else every_frame(path)
        parts = np.split(rows, rows[:, 0].searchsorted(self._first_frames[first + 1 : last + 1]))
        offsets_s = self._stretch.offsets_s
        own = [shifted(part, -self._first_frames[n], -offsets_s[n]) for n, part in enumerate(parts, first)]
        return Placed(finding, first, own)
