"""A video file as a source."""

from collections.abc import Callable, Container, Generator, Iterator
from contextlib import closing
from functools import partial
from itertools import takewhile
from pathlib import Path

import av
from av.container import InputContainer

from haulwatch.errors import HaulwatchError
from haulwatch.formats.config import ANY_CAMERA, Camera, DecoderSetting
from haulwatch.formats.terms import Cause, Decoder
from haulwatch.system.disk import storable
from haulwatch.system.process import usable_cores
from haulwatch.video.chain import ANY_TAGS, MAX_PIXELS, NEGLIGIBLE_LOSS_S, Chain, PictureTooLarge, aspect_of
from haulwatch.video.decoder_choice import DecoderChoice, choose_decoder
from haulwatch.video.decoders import DecoderFault, Images, decode_in_software
from haulwatch.video.frames import Frame, Unwatched
from haulwatch.video.groups import PictureGroup, groups_in, runs_in, with_an_end
from haulwatch.video.sound_runs import decode_while_sound
from haulwatch.video.timing import FileClock, is_a_jump, stamp_of
from haulwatch.video.unfinished_mp4 import open_unfinished

# These formats state the time of their end, and the others their length.
_TIMED_FROM_ZERO = ("matroska,webm", "flv", "asf")
_RAW = ("h264", "hevc", "mjpeg", "jpeg_pipe")
MAX_FPS = 120
# By default FFmpeg gives up on MPEG-TS after 64 kB of damage.
_TO_THE_END = {"resync_size": str(2**31 - 1)}
# An interrupted copier leaves these. They are in no H.264 or H.265 picture.
_ZEROS = bytes(4096)
ZERO_END_BYTES = 8
TWO_THREAD_PIXELS = 1280 * 720
_Pictures = Generator[av.VideoFrame | PictureGroup | None, None, None]


def open_container(path: Path) -> InputContainer:
    # These state all that FFmpeg would otherwise decode a few frames to learn, which is most of the cost of opening.
    indexed = path.suffix.lower() in (".mp4", ".mov")
    # An absolute path keeps FFmpeg from reading "08:15.mp4" as a protocol.
    options = {"skip_frame": "all"} if indexed else _TO_THE_END
    container = av.open(str(path.absolute()), options=options, **ANY_TAGS)
    for stream in container.streams.video:
        if stream.codec_context:
            stream.codec_context.options = {}
    return container


def main_stream(container: InputContainer) -> av.VideoStream:
    """The one that is counted. Raises ValueError if there is none."""
    stream = container.streams.best("video")
    if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
        raise ValueError("it has no video that can be decoded")
    return stream


def _is_footage(stream: av.VideoStream) -> bool:
    return stream.frames != 1 and av.stream.Disposition.attached_pic not in stream.disposition


class UnreadableVideo(HaulwatchError):
    """Costs one file, where other faults stop the work."""


class VideoFile:
    """An open video. Raises UnreadableVideo where there is nothing to play.

    `alone` says that nothing else needs the processor. `raw_fps` is the rate of a bare stream, which has no stamps.
    See `FileClock` for `closes_jumps`.
    `written` is the time that its container states, if any.
    Once `frames` is exhausted, `gaps` lists what was lost or unsound on the way, and `decoding` says what decoded it.
    `skimmed` has the start and end of each run of pictures that it was told to leave out.
    """

    def __init__(
        self, path: Path, alone: bool = False, raw_fps: float | None = None, closes_jumps: bool = False
    ) -> None:
        self.path = path
        self.gaps: list[Unwatched] = []
        self.skimmed: list[tuple[float, float]] = []
        self.decoding = DecoderChoice()
        self.is_unfinished = False
        self._again = partial(VideoFile, path, alone, raw_fps, closes_jumps)
        try:
            self._container = self._open()
        except (av.FFmpegError, OSError) as error:
            raise self._unreadable(error.strerror or str(error)) from error
        try:
            stream = main_stream(self._container)
            if stream.codec_context.width * stream.codec_context.height > MAX_PIXELS:
                raise PictureTooLarge(stream.codec_context.width, stream.codec_context.height)
        except (ValueError, PictureTooLarge) as error:
            self._container.close()
            raise self._unreadable(str(error)) from None
        # Each thread adds work. Two keep an empty sea moving, and only larger pictures need more.
        threaded = (
            alone or stream.codec_context.width * stream.codec_context.height > TWO_THREAD_PIXELS * 2 / usable_cores()
        )
        self._stream, self._threads = stream, 0 if threaded else 2
        self.is_raw = self._container.format.name in _RAW
        self.fps = (self.is_raw and not self.is_unfinished and raw_fps) or self._stated_fps()
        self.other_streams = sum(
            _is_footage(each) for each in self._container.streams.video if each.index != stream.index
        )
        self._has_met_zeros = self._has_torn_packets = False
        self._clock = FileClock(self.fps, closes_jumps)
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

    def frames(
        self, camera: Camera = ANY_CAMERA, decoder: DecoderSetting = "software", skipped: Container[int] = ()
    ) -> Iterator[Frame]:
        """Every frame that can be decoded, timed from the file's start. Software takes over where another gives up.

        `skipped` has the timestamps of the key frames whose groups are left out.
        """
        self.decoding, last = choose_decoder(self._stream, decoder), -1
        if (other := self.decoding.decoder) != Decoder.SOFTWARE:
            try:
                with self._again() as file, closing(file._images_by(other, skipped)) as images:
                    for frame in file._frames(images, camera):
                        last = frame.index
                        yield frame
                self.gaps += file.gaps
                self.skimmed += file.skimmed
                return
            except DecoderFault as fault:
                self.decoding = DecoderChoice.after(other, fault)
        yield from (frame for frame in self._frames(self._images(skipped), camera) if frame.index > last)

    def _frames(self, images: _Pictures, camera: Camera) -> Iterator[Frame]:
        """After damage that has cost pictures, those up to the next key frame are smears, and are lost too."""
        chain, clock = Chain(camera, storable(self.path.name), self.gaps.append), self._clock
        step_s, aspect = clock.step_s, aspect_of(self._stream)
        index, undecoded, is_damaged, lost_since_s = -1, 0, False, None
        for image in images:
            if image is None:
                undecoded, is_damaged = undecoded + 1, index >= 0
                continue
            if isinstance(image, PictureGroup):
                self._pass_over(image, chain, lost_since_s)
                index, undecoded, is_damaged, lost_since_s = index + undecoded + len(image.stamps_s), 0, False, None
                continue
            due_s, lost_s, undecoded = clock.time_s + step_s, undecoded * step_s * (index >= 0), 0
            time_s = clock.place(self._stamp_of(image), lost_s if lost_s > NEGLIGIBLE_LOSS_S else 0)
            late_s, index = time_s - due_s, index + 1
            # The decoder does not always mark a spoilt picture, but the demuxer marks its packet.
            is_damaged = is_damaged or (self._has_torn_packets and is_a_jump(late_s + step_s, self.fps))
            if index == 0 and time_s > NEGLIGIBLE_LOSS_S:
                chain.lose(0, time_s)
            elif (is_damaged and late_s > step_s / 2) or self._has_met_zeros:
                lost_since_s = due_s if lost_since_s is None else lost_since_s
                index, self._has_met_zeros = index + round(late_s / step_s), False
            elif index and lost_since_s is None and is_a_jump(late_s + step_s, self.fps):
                chain.lose(due_s, time_s, Cause.NO_FOOTAGE)
            is_damaged = image.is_corrupt or (is_damaged and not image.key_frame)
            if lost_since_s is not None:
                if not image.key_frame:
                    continue
                chain.lose(lost_since_s, None if self.is_raw else time_s)
                lost_since_s = None
            try:
                yield chain.frame(image, index, time_s, aspect)
            except PictureTooLarge:
                chain.lose(time_s, self.duration_s)
                return
        if index < 0:
            raise self._unreadable("no frame in it can be decoded")
        self._end(chain, lost_since_s, undecoded)

    def _pass_over(self, group: PictureGroup, chain: Chain, lost_since_s: float | None) -> None:
        times_s = [self._clock.place(stamp_s) for stamp_s in sorted(group.stamps_s)]
        start_s = times_s[0]
        if lost_since_s is not None:
            chain.lose(lost_since_s, start_s)
        chain.health.end(start_s)
        if self.skimmed and start_s - self.skimmed[-1][1] < NEGLIGIBLE_LOSS_S:
            start_s, _ = self.skimmed.pop()
        self.skimmed.append((start_s, times_s[-1] + self._clock.step_s))

    def _end(self, chain: Chain, lost_since_s: float | None, undecoded: int) -> None:
        """`undecoded` is how many of its last packets gave no picture."""
        step_s, stated_s = self._clock.step_s, None if self._clock.is_restamped else self.duration_s
        end_s = self._clock.time_s + step_s if lost_since_s is None else lost_since_s
        chain.health.end(end_s)
        if stated_s and stated_s - end_s > max(NEGLIGIBLE_LOSS_S, 2 * step_s):
            chain.lose(end_s, stated_s)
        elif (
            self._lacks_its_end()
            or undecoded * step_s > NEGLIGIBLE_LOSS_S
            or ((undecoded or lost_since_s) and not stated_s)
        ):
            chain.lose(end_s, None)

    def _stamp_of(self, image: av.VideoFrame) -> float | None:
        """AVI has only the order in which pictures are decoded."""
        if self._container.format.name == "avi":
            return None if image.dts is None else float(image.dts * (self._stream.time_base or 0))
        return None if self.is_raw else stamp_of(image)

    def _lacks_its_end(self) -> bool:
        """A format with no index gives its length by its last picture, so only its bytes can show that."""
        if self._container.format.name not in ("mpegts", "mpeg", "dhav"):
            return self.is_unfinished
        with self.path.open("rb") as file:
            file.seek(max(self.path.stat().st_size - len(_ZEROS), 0))
            return file.read() == _ZEROS

    def packets(self) -> Iterator[av.Packet]:
        """The compressed pictures. A file is read once, as packets or as frames."""
        is_h26x = self._stream.codec_context.name in ("h264", "hevc")
        for number, packet in enumerate(self._container.demux(self._stream)):
            if number == 0 and packet.pts is not None and packet.time_base:
                # An MP4 may hold pictures from before its start, for the later ones to be decoded from.
                self._clock.begin(float(max(packet.pts, self._stream.start_time or packet.pts, 0) * packet.time_base))
                if self.duration_s and self._container.format.name in _TIMED_FROM_ZERO:
                    self.duration_s -= float(packet.pts * packet.time_base)
            if self.is_raw and not self.is_unfinished and packet.size > len(_ZEROS) and _ZEROS in bytes(packet):
                self._has_met_zeros = True
            # With several threads, the decoder marks a picture that ends in zeros only now and then.
            ends_in_zeros = packet.size > ZERO_END_BYTES and not any(memoryview(packet)[-ZERO_END_BYTES:])
            self._has_torn_packets |= packet.is_corrupt or (ends_in_zeros and is_h26x)
            yield packet

    def groups(self) -> Iterator[PictureGroup]:
        """They end at the first sign of damage, and there are none where the file's timestamps cannot be gone by."""
        return takewhile(lambda _: self._is_stamped and not self._has_torn_packets, groups_in(self.packets()))

    def looks_into(self, group: PictureGroup, chain: Chain, start_s: float, later_s: float) -> list[Frame]:
        """Its key frame, and unless `later_s` is 0, a picture about that far into it. Empty unless all is whole."""
        self._stream.codec_context.skip_frame = "NONREF"
        decoded = list(decode_in_software(self._stream, with_an_end(group.opening(later_s)), threads=1))
        images = [each for each in decoded if each and not each.is_corrupt]
        if not images or len(images) < len(decoded) or not images[0].key_frame:
            return []
        frames = []
        for image in (images[0], *images[1:][-1:]):
            chain.health.begin_again()
            frames.append(
                chain.frame(image, 0, start_s + (image.time or 0) - (images[0].time or 0), aspect_of(self._stream))
            )
        return frames

    @property
    def _is_stamped(self) -> bool:
        return not self.is_raw and self._container.format.name != "avi"

    def _decoded(self, decode: Callable[[Iterator[av.Packet]], Images], skipped: Container[int]) -> _Pictures:
        for run in runs_in(self.packets(), skipped):
            yield from [run] if isinstance(run, PictureGroup) else decode(run)

    def _images(self, skipped: Container[int]) -> _Pictures:
        try:
            yield from self._decoded(partial(decode_in_software, self._stream, threads=self._threads), skipped)
        except av.FFmpegError:
            yield None

    def _images_by(self, decoder: Decoder, skipped: Container[int]) -> _Pictures:
        if not self._is_stamped:
            raise DecoderFault("the file has no timestamps to check its pictures by")
        yield from self._decoded(partial(decode_while_sound, decoder, self._stream, fps=self.fps), skipped)

    def _stated_fps(self) -> float:
        """FFmpeg gives every bare stream an average of 25, and one jump in the stamps ruins any average."""
        average, guessed = (float(each or 0) for each in (self._stream.average_rate, self._stream.guessed_rate))
        is_spoilt = (self.is_raw and not self.is_unfinished) or (average < guessed / 2 and guessed <= MAX_FPS)
        return (guessed if is_spoilt else average) or guessed or average or 25

    def _stated_duration_s(self) -> float | None:
        stream, container = self._stream, self._container
        # The container's length is that of its longest stream, which may be the sound.
        duration_s = (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0
        if stream.duration and stream.time_base:
            duration_s = float(stream.duration * stream.time_base)
        return duration_s if duration_s > 0 else None

    def _unreadable(self, cause: str) -> UnreadableVideo:
        return UnreadableVideo(f"{self.path}: cannot be read as a video: {cause}", exit_status=1)
