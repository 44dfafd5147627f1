"""A video file as a source."""

from collections.abc import Iterator
from pathlib import Path

import av
from av.container import InputContainer

from haulwatch.errors import HaulwatchError
from haulwatch.system.process import usable_cores
from haulwatch.video.chain import MAX_PIXELS, NEGLIGIBLE_LOSS_S, Chain, PictureTooLarge
from haulwatch.video.decoders import Images, decode_in_software
from haulwatch.video.frames import Frame, Unwatched
from haulwatch.video.timing import FileClock, stamp_of
from haulwatch.video.unfinished_mp4 import open_unfinished

VIDEO_SUFFIXES = frozenset({
    ".264", ".265", ".3gp", ".asf", ".avi", ".dav", ".flv", ".h264", ".h265", ".hevc", ".m2ts", ".m4v", ".mjpeg",
    ".mjpg", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".ogv", ".ts", ".webm", ".wmv",
})  # fmt: skip
# These formats state the time of their end, and the others their length.
_TIMED_FROM_ZERO = ("matroska,webm", "flv", "asf")
TWO_THREAD_PIXELS = 1280 * 720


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


class VideoFile:
    """An open video. Raises UnreadableVideo where there is nothing to play.

    `alone` says that nothing else needs the processor.
    `written` is the time that its container states, if any.
    Once `frames` is exhausted, `gaps` lists what was lost or unsound on the way.
    """

    def __init__(self, path: Path, alone: bool = False) -> None:
        self.path = path
        self.gaps: list[Unwatched] = []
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
            raise self._unreadable(str(PictureTooLarge(stream.width, stream.height)))
        # Each thread adds work. Two keep an empty sea moving, and only larger pictures need more.
        threaded = alone or stream.width * stream.height > TWO_THREAD_PIXELS * 2 / usable_cores()
        self._stream, self._threads = stream, 0 if threaded else 2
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
        chain, clock = Chain(camera, self.path.name, self.gaps.append), FileClock(self.fps)
        index, after_fault, step_s = -1, False, clock.step_s
        for image in self._images():
            if image is None:
                after_fault = True
                continue
            due_s, time_s = clock.time_s + step_s, clock.place(stamp_of(image))
            if after_fault and time_s - due_s > step_s / 2:
                chain.lose(due_s, time_s)
                index, after_fault = index + round((time_s - due_s) / step_s), False
            index += 1
            try:
                yield chain.frame(image, index, time_s)
            except PictureTooLarge:
                chain.lose(time_s, self.duration_s)
                return
        if index < 0:
            raise self._unreadable("no frame in it can be decoded")
        end_s = clock.time_s + step_s
        chain.health.end(end_s)
        if self.duration_s and self.duration_s - end_s > max(NEGLIGIBLE_LOSS_S, 2 * step_s):
            chain.lose(end_s, self.duration_s)
        elif self.is_unfinished or (after_fault and not self.duration_s):
            chain.lose(end_s, None)

    def packets(self) -> Iterator[av.Packet]:
        """The compressed pictures. A file is read once, as packets or as frames."""
        for number, packet in enumerate(self._container.demux(self._stream)):
            if number == 0 and self.duration_s and packet.pts and self._container.format.name in _TIMED_FROM_ZERO:
                self.duration_s -= float(packet.pts * (packet.time_base or 0))
            yield packet

    def _images(self) -> Images:
        try:
            yield from decode_in_software(self._stream, self.packets(), self._threads)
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
