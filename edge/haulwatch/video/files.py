"""Recorded video: finding the files, and decoding one."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av
from av.container import InputContainer

from haulwatch.errors import HaulwatchError
from haulwatch.system.process import usable_cores
from haulwatch.video.frames import Frame, quarter_turns_of
from haulwatch.video.unfinished_mp4 import open_unfinished

VIDEO_SUFFIXES = frozenset({
    ".264", ".265", ".3gp", ".asf", ".avi", ".dav", ".flv", ".h264", ".h265", ".hevc", ".m2ts", ".m4v", ".mjpeg",
    ".mjpg", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".ogv", ".ts", ".webm", ".wmv",
})  # fmt: skip
# These formats state the time of their end, and the others their length.
_TIMED_FROM_ZERO = ("matroska,webm", "flv", "asf")
_SYSTEM_FOLDERS = ("$recycle.bin", "recycler", "system volume information", "__macosx", "@eadir", "lost+found")
_TRIP_FOLDERS = ("annotated", "check", "clips", "stills")
MAX_DEPTH = 32
TWO_THREAD_PIXELS = 1280 * 720
MAX_PIXELS = 8192 * 4320
# A recorder that loses its last few frames has not left the rail unwatched.
SHORTFALL_TOLERANCE_S = 0.5


def files_under(folder: Path, suffixes: frozenset[str]) -> list[Path]:
    """Files at any depth, in name order, less what operating systems leave on drives and what a trip holds."""
    files = []
    for root, folders, names in os.walk(folder):
        if len(Path(root).parts) - len(folder.parts) > MAX_DEPTH:
            raise HaulwatchError(f"{folder}: has folders within folders past the limit of {MAX_DEPTH} deep")
        passed_over = _SYSTEM_FOLDERS + _TRIP_FOLDERS * ("log.sqlite" in names)
        folders[:] = [name for name in folders if not name.startswith(".") and name.casefold() not in passed_over]
        files += [Path(root, name) for name in names if name[0] != "." and Path(name).suffix.lower() in suffixes]
    return sorted(files)


def open_container(path: Path) -> InputContainer:
    # These state all that FFmpeg would otherwise decode a few frames to learn, which is most of the cost of opening.
    indexed = path.suffix.lower() in (".mp4", ".mov")
    # An absolute path keeps FFmpeg from reading "08:15.mp4" as a protocol.
    container = av.open(
        str(path.absolute()), options={"skip_frame": "all"} if indexed else {}, metadata_errors="replace"
    )
    for stream in container.streams.video:
        if stream.codec_context:
            stream.codec_context.options = {}
    return container


class UnreadableVideo(HaulwatchError):
    """Costs one file, where other faults stop the work."""


@dataclass(frozen=True)
class Damage:
    """A stretch of a file that could not be decoded. `end_s` is None where its length is unknown."""

    start_s: float
    end_s: float | None


class VideoFile:
    """An open video. Raises UnreadableVideo where there is nothing to play.

    `alone` says that nothing else needs the processor.
    `written` is the time that its container states, if any.
    Once `frames` is exhausted, `damage` lists what was lost on the way.
    """

    def __init__(self, path: Path, alone: bool = False) -> None:
        self.path = path
        self.damage: list[Damage] = []
        self.is_unfinished = False
        try:
            self._container = self._open()
        except (av.FFmpegError, OSError) as error:
            raise self._unreadable(error.strerror or str(error)) from error
        stream = self._container.streams.best("video")
        if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
            self._container.close()
            raise self._unreadable("it has no video that can be decoded")
        if stream.width * stream.height > MAX_PIXELS:
            self._container.close()
            raise self._unreadable(f"{stream.width} x {stream.height} is past the limit of 8192 x 4320")
        # Each thread adds work. Two keep an empty sea moving, and only larger pictures need more.
        threaded = alone or stream.width * stream.height > TWO_THREAD_PIXELS * 2 / usable_cores()
        stream.thread_type, stream.codec_context.thread_count = "AUTO", 0 if threaded else 2
        self._stream = stream
        self.fps = float(stream.average_rate or stream.guessed_rate or 25)
        self.duration_s = self._stated_duration_s()
        stated = {key.casefold(): value for key, value in (stream.metadata | self._container.metadata).items()}
        self.written = stated.get("creation_time", "")

    def _open(self) -> InputContainer:
        try:
            return open_container(self.path)
        except av.InvalidDataError:
            if not (container := open_unfinished(self.path)):
                raise
            self.is_unfinished = True
            return container

    def __enter__(self) -> "VideoFile":
        return self

    def __exit__(self, *_: object) -> None:
        self._container.close()

    @property
    def expected_frames(self) -> int | None:
        return self._stream.frames or (round(self.duration_s * self.fps) if self.duration_s else None)

    def frames(self, camera: str = "") -> Iterator[Frame]:
        """Every frame that can be decoded, timed from the first."""
        step_s = 1 / self.fps
        time_s, last_stamp_s = -step_s, None
        index, after_fault = -1, False
        for image in self._decoded():
            if image is None:
                after_fault = True
                continue
            stamp_s = image.time if image.pts is not None else None
            elapsed_s = step_s
            if stamp_s is not None and last_stamp_s is not None and stamp_s > last_stamp_s:
                elapsed_s = stamp_s - last_stamp_s
            if after_fault and elapsed_s > 1.5 * step_s:
                self.damage.append(Damage(time_s + step_s, time_s + elapsed_s))
                index += round(elapsed_s / step_s) - 1
                after_fault = False
            index, time_s, last_stamp_s = index + 1, time_s + elapsed_s, stamp_s
            yield Frame(image, camera, self.path.name, index, time_s, quarter_turns_of(image))
        if index < 0:
            raise self._unreadable("no frame in it can be decoded")
        end_s = time_s + step_s
        if self.duration_s and self.duration_s - end_s > max(SHORTFALL_TOLERANCE_S, 2 * step_s):
            self.damage.append(Damage(end_s, self.duration_s))
        elif self.is_unfinished or (after_fault and not self.duration_s):
            self.damage.append(Damage(end_s, None))

    def packets(self) -> Iterator[av.Packet]:
        """The compressed pictures. A file is read once, as packets or as frames."""
        for number, packet in enumerate(self._container.demux(self._stream)):
            if number == 0 and self.duration_s and packet.pts and self._container.format.name in _TIMED_FROM_ZERO:
                self.duration_s -= float(packet.pts * (packet.time_base or 0))
            yield packet

    def _decoded(self) -> Iterator[av.VideoFrame | None]:
        """Images in order, with None wherever the decoder or the file failed."""
        try:
            for packet in self.packets():
                try:
                    yield from self._stream.decode(packet)
                except av.FFmpegError:
                    yield None
        except av.FFmpegError:
            yield None

    def _stated_duration_s(self) -> float | None:
        stream, container = self._stream, self._container
        # The container's length is that of its longest stream, which may be the sound.
        duration_s = (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0
        if stream.duration and stream.time_base:
            duration_s = float(stream.duration * stream.time_base)
        return duration_s if duration_s > 0 else None

    def _unreadable(self, cause: str) -> UnreadableVideo:
        return UnreadableVideo(f"{self.path}: cannot be read as a video: {cause}", exit_status=1)
