"""Recorded footage through the pipeline and into a trip."""

import sqlite3
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

from edge.capture.files import UnreadableVideo
from edge.capture.fingerprint import Fingerprint
from edge.capture.frames import Frame
from edge.capture.read_ahead import in_batches, read_ahead
from edge.config import Config
from edge.errors import HaulwatchError
from edge.inference.model import Model
from edge.inference.runner import MAX_BATCH
from edge.log.catch_log import Setup, add_fish, next_fish_id, setup_id
from edge.log.database import connect, transaction
from edge.log.media import store_media
from edge.log.videos import add_damage, add_unreadable, add_video, videos_like
from edge.pipeline import Pipeline
from edge.progress import progress, say
from edge.recordings import Recording
from edge.reports.spreadsheets import write_catch, write_gaps
from edge.reports.track_files import track_file, write_missing_track_files
from edge.stopwatch import Stopwatch
from edge.tracking.given import GivenTracks


@dataclass
class Replayed:
    """`faults` counts the recordings that could not be read in full."""

    frames: int = 0
    faults: int = 0
    seconds: float = 0.0
    stopwatch: Stopwatch = field(default_factory=Stopwatch)

    @property
    def fps(self) -> float:
        return self.frames / self.seconds


def replay(
    recordings: Sequence[Recording],
    model: Model,
    config: Config,
    trip: Path,
    on_frame: Callable[[Frame], None] | None = None,
) -> Replayed:
    """Each recording is logged whole or not at all, so an interrupted replay can simply be run again."""
    cameras = [camera_of(recording.path, config) for recording in recordings]
    result, started = Replayed(), time.perf_counter()
    with connect(trip, write=True) as log, progress("Replaying", _expected_frames(recordings)) as advance:

        def count(frame: Frame) -> None:
            result.frames += 1
            advance(1)
            if on_frame:
                on_frame(frame)

        replayer = _Replayer(model, config, trip, log, result.stopwatch, count)
        try:
            for recording, camera in zip(recordings, cameras, strict=True):
                try:
                    with transaction(log):
                        result.faults += not replayer.play(recording, camera)
                except UnreadableVideo as error:
                    say(f"Skipped {error}")
                    with transaction(log):
                        add_unreadable(log, recording.path, camera)
                    result.faults += 1
        finally:
            with result.stopwatch.timing("log"):
                write_catch(log, trip)
                write_gaps(log, trip)
                write_missing_track_files(log, trip)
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


@dataclass(frozen=True)
class _Replayer:
    model: Model
    config: Config
    trip: Path
    log: sqlite3.Connection
    stopwatch: Stopwatch
    on_frame: Callable[[Frame], None]

    def play(self, recording: Recording, camera: str) -> bool:
        """Returns whether it was whole."""
        with recording.open() as footage:
            fingerprint = Fingerprint.of(footage.packets())
        if self._is_logged(recording, fingerprint):
            return True
        with recording.open() as footage:
            tracks = recording.given_tracks(footage)
            given = None if tracks is None else GivenTracks(tracks)
            setup, replaces = Setup.of(self.model, self.config), self._cut_short_copy(recording, fingerprint)
            video = add_video(self.log, footage, fingerprint, camera, setup_id(self.log, setup), replaces)
            pipeline = Pipeline(self.model, self.config, self.stopwatch, self.on_frame, given)
            batches = in_batches(footage.frames(camera), MAX_BATCH["detector"], self.stopwatch)
            with closing(read_ahead(batches)) as decoded:
                for fish in pipeline.watch(decoded):
                    with self.stopwatch.timing("log"):
                        files = store_media(self.trip, next_fish_id(self.log), fish.stills, b"")
                        add_fish(self.log, fish, setup, files, video)
        add_damage(self.log, footage, video, camera)
        if footage.damage:
            say(f"{recording.path}: damaged from {footage.damage[0].start_s:.1f} s. What could be read was counted.")
        if given and given.unseen:
            say(f"{recording.track_file}: {len(given.unseen)} track(s) lie past the footage's end")
        return not (footage.damage or (given and given.unseen))

    def _is_logged(self, recording: Recording, fingerprint: Fingerprint) -> bool:
        for earlier in videos_like(self.log, fingerprint):
            if fingerprint.is_within(Fingerprint(earlier["fingerprint"])):
                other = earlier["bundle_sha256"] != self.model.bundle.sha256
                hint = " To count it with this bundle, give --out a new folder." if other else ""
                say(f"{recording.path}: already in this trip, as {earlier['source']}; not counted again.{hint}")
                return True
        return False

    def _cut_short_copy(self, recording: Recording, fingerprint: Fingerprint) -> int | None:
        for earlier in videos_like(self.log, fingerprint):
            if Fingerprint(earlier["fingerprint"]).is_within(fingerprint):
                say(f"{recording.path}: replaces {earlier['source']}, which was a copy cut short")
                track_file(self.trip, earlier["stem"]).unlink(missing_ok=True)
                return earlier["id"]
        return None


def _expected_frames(recordings: Sequence[Recording]) -> int | None:
    total = 0
    for recording in recordings:
        with suppress(UnreadableVideo), recording.open() as footage:
            total += footage.expected_frames or 0
    return total or None
