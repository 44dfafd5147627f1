"""Recorded videos through the pipeline and into a trip."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

from edge.capture.files import UnreadableVideo, VideoFile
from edge.capture.fingerprint import Fingerprint
from edge.capture.frames import Frame
from edge.capture.read_ahead import read_ahead
from edge.config import Config
from edge.errors import HaulwatchError
from edge.inference.model import Model
from edge.inference.runner import MAX_BATCH
from edge.log.catch_log import CatchLog, open_log
from edge.pipeline import Pipeline
from edge.progress import progress, say
from edge.reports.spreadsheets import write_spreadsheets
from edge.reports.track_files import track_file, write_missing_track_files
from edge.stopwatch import Stopwatch

# Some five batches of decoded frames are held at once, so batches shrink as pictures grow.
MAX_BATCH_PIXELS = 8 * 1920 * 1080


@dataclass
class Replayed:
    """`faults` counts the videos that could not be read in full."""

    frames: int = 0
    faults: int = 0
    seconds: float = 0.0
    stopwatch: Stopwatch = field(default_factory=Stopwatch)


def replay(
    videos: Sequence[Path],
    model: Model,
    config: Config,
    trip: Path,
    on_frame: Callable[[Frame], None] | None = None,
) -> Replayed:
    """Each video is logged whole or not at all, so an interrupted replay can simply be run again."""
    cameras = [camera_of(path, config) for path in videos]
    result, started = Replayed(), time.perf_counter()
    with open_log(trip) as log, progress("Replaying", _expected_frames(videos)) as advance:

        def count(frame: Frame) -> None:
            result.frames += 1
            advance(1)
            if on_frame:
                on_frame(frame)

        try:
            for path, camera in zip(videos, cameras, strict=True):
                try:
                    with log.transaction():
                        pipeline = Pipeline(model, config, result.stopwatch, count)
                        result.faults += not _replay_video(path, camera, pipeline, log)
                except UnreadableVideo as error:
                    say(f"Skipped {error}")
                    log.add_unreadable(path, camera)
                    result.faults += 1
        finally:
            with result.stopwatch.timing("log"):
                write_spreadsheets(log.connection, trip)
                write_missing_track_files(log.connection, trip)
    result.seconds = time.perf_counter() - started
    return result


def camera_of(path: Path, config: Config) -> str:
    """With several cameras, the one whose name is nearest to the end of the file's path."""
    if len(config.cameras) == 1:
        return config.cameras[0].name
    for part in reversed(path.absolute().parts):
        named = [camera.name for camera in config.cameras if camera.name.casefold() in part.casefold()]
        if named and all(name.casefold() in max(named, key=len).casefold() for name in named):
            return max(named, key=len)
    names = ", ".join(camera.name for camera in config.cameras)
    raise HaulwatchError(f"{path}: cannot tell which camera filmed it; put it in a folder named after one of {names}")


def _replay_video(path: Path, camera: str, pipeline: Pipeline, log: CatchLog) -> bool:
    """Returns whether the file was whole."""
    with VideoFile(path) as video:
        fingerprint, replaces = Fingerprint.of(video), None
    for earlier in log.videos_like(fingerprint):
        if fingerprint.is_within(Fingerprint(earlier["fingerprint"])):
            other = earlier["bundle_sha256"] != pipeline.model.bundle.sha256
            hint = " To count it with this bundle, give --out a new folder." if other else ""
            say(f"{path}: already in this trip, as {earlier['source']}; not counted again.{hint}")
            return True
        if Fingerprint(earlier["fingerprint"]).is_within(fingerprint):
            say(f"{path}: replaces {earlier['source']}, which was a copy cut short")
            replaces = earlier["id"]
            track_file(log.trip, earlier["stem"]).unlink(missing_ok=True)
    with VideoFile(path) as video:
        setup = log.add_setup(pipeline.model, pipeline.config)
        number = log.add_video(video, fingerprint, camera, setup, replaces)
        batch_size = min(max(MAX_BATCH_PIXELS // max(video.pixels, 1), 1), MAX_BATCH["detector"])
        with closing(read_ahead(_timed(video.frames(camera), pipeline.stopwatch), batch_size)) as batches:
            for fish in pipeline.watch(batches):
                with pipeline.stopwatch.timing("log"):
                    log.add_fish(fish, setup, number)
        for damage in video.damage:
            log.add_damage(number, camera, path.name, damage)
        if video.damage:
            say(f"{path}: damaged from {video.damage[0].start_s:.1f} s. What could be read was counted; see gaps.csv.")
        return not video.damage


def _timed(frames: Iterator[Frame], stopwatch: Stopwatch) -> Iterator[Frame]:
    while True:
        with stopwatch.timing("decode"):
            frame = next(frames, None)
        if frame is None:
            return
        yield frame


def _expected_frames(videos: Sequence[Path]) -> int | None:
    total = 0
    for path in videos:
        with suppress(UnreadableVideo), VideoFile(path) as video:
            total += video.expected_frames or 0
    return total or None
