"""One attempt at reading a camera, on a thread of its own."""

import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

import av

from haulwatch.errors import HaulwatchError
from haulwatch.formats.config import Camera
from haulwatch.formats.terms import Decoder
from haulwatch.video.chain import ANY_TAGS, aspect_of
from haulwatch.video.clips import CLIP_CODECS
from haulwatch.video.decoder_choice import DecoderChoice, choose_decoder
from haulwatch.video.decoders import DecoderFault, Images, OtherDecoding, decode_in_software
from haulwatch.video.gstreamer import GStreamer
from haulwatch.video.recent import RecentFootage
from haulwatch.video.transport_stream import TransportStream

OPEN_TIMEOUT_S, READ_TIMEOUT_S = 10.0, 5.0
# By default FFmpeg studies a stream for seconds before it gives the first frame.
_NETWORK_OPTIONS = {
    "rtsp_transport": "tcp",
    "allowed_media_types": "video",
    "analyzeduration": "100000",
    "fpsprobesize": "0",
}


class Connection:
    """A blocked library call cannot be interrupted, so a connection is abandoned, and ends when it can.

    `heard_s` is when the camera last sent anything, or None before it has answered. `fault` is safe to log.
    It chooses its `decoding`, unless it is given a `fallback`. It skips the pictures of a file that were `played`.
    """

    def __init__(
        self,
        camera: Camera,
        on_image: Callable[["Connection", av.VideoFrame], None],
        fallback: DecoderChoice | None,
        played: int = 0,
    ) -> None:
        self.started_s = time.monotonic()
        self.heard_s: float | None = None
        self.fault = ""
        self.aspect = 1.0
        self.decoding = fallback or DecoderChoice()
        self.has_a_bad_decoder = False
        self.recent = RecentFootage()
        self._camera = camera
        self._played = played
        self._may_choose = fallback is None
        self._on_image = on_image
        self._abandoned = threading.Event()
        self._child: GStreamer | OtherDecoding | None = None
        self._thread = threading.Thread(target=self._run, name=f"camera {camera.name}", daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def abandon(self) -> None:
        self._abandoned.set()
        if self._child:
            self._child.kill()

    def join(self, timeout_s: float) -> None:
        self._thread.join(timeout_s)

    def _run(self) -> None:
        try:
            with closing(self._images()) as images:
                for image in islice(images, self._played, None):
                    if self._abandoned.is_set():
                        return
                    if image:
                        self.heard_s = time.monotonic()
                        self._on_image(self, image)
            self.fault = "the stream ended"
        except HaulwatchError as error:
            self.fault, self.has_a_bad_decoder = str(error), isinstance(error, DecoderFault)
        except Exception as error:  # Whatever it was, the whole message may hold the address and its password.
            timed_out = isinstance(error, av.ExitError)
            self.fault = "no answer" if timed_out else getattr(error, "strerror", None) or type(error).__name__

    def _images(self) -> Images:
        source = self._camera.source or ""
        if self._camera.kind == "gstreamer":
            self.decoding = DecoderChoice(Decoder.GSTREAMER, "the source's own pipeline")
            self._child = GStreamer(f"{source.removeprefix('gst:')} ! videoconvert")
            self.heard_s = time.monotonic() + OPEN_TIMEOUT_S
            yield from self._child.images()
            return
        with self._open(source) as container:
            self.heard_s = time.monotonic()
            if not container.streams.video:
                raise HaulwatchError("the stream has no video")
            stream = container.streams.video[0]
            self.aspect = aspect_of(stream)
            if self._may_choose:
                # A decoder's first trial takes a moment, which is no silence of the camera's.
                self.heard_s = time.monotonic() + 2 * OPEN_TIMEOUT_S
                self.decoding = choose_decoder(stream, self._camera.decoder)
                self.heard_s = time.monotonic()
            with closing(self._kept(stream, self._packets(container, stream))) as packets:
                if self.decoding.decoder == Decoder.SOFTWARE:
                    # Each further thread holds back one more frame.
                    yield from decode_in_software(stream, packets, threads=2)
                else:
                    self._child = OtherDecoding(self.decoding.decoder, self.abandon, patience_s=None)
                    yield from self._child.images(stream, packets)

    def _open(self, source: str) -> av.container.InputContainer:
        if self._camera.kind == "file":
            return av.open(str(Path(source).absolute()), **ANY_TAGS)
        device = self._camera.kind == "v4l2"
        return av.open(
            source,
            "r",
            "v4l2" if device else None,
            container_options=({} if device else _NETWORK_OPTIONS) | self._camera.options,
            **ANY_TAGS,
            timeout=(OPEN_TIMEOUT_S, READ_TIMEOUT_S),
        )

    def _kept(self, stream: av.VideoStream, packets: Iterator[av.Packet]) -> Generator[av.Packet, None, None]:
        """Each packet is kept for clips and reels once the decoder has had it."""
        if not (self._camera.keeps_clips and stream.codec_context.name in CLIP_CODECS):
            yield from packets
            return
        with closing(TransportStream(stream, self.recent.write)) as rewrapped:
            for packet in packets:
                run = self.recent.begin_run(time.monotonic(), packet.pts) if packet.is_keyframe else None
                yield packet
                rewrapped.add(packet)
                if run:
                    run.stream_s = float((packet.pts or 0) * (packet.time_base or 0))

    def _packets(self, container: av.container.InputContainer, stream: av.VideoStream) -> Iterator[av.Packet]:
        """A file's packets come at its own rate."""
        due_s, last_stamp_s = time.monotonic(), None
        for number, packet in enumerate(container.demux(stream)):
            stamp = packet.pts if packet.dts is None else packet.dts
            if self._camera.kind == "file" and number >= self._played and stamp is not None and packet.time_base:
                stamp_s = float(stamp * packet.time_base)
                step_s = 0 if last_stamp_s is None else stamp_s - last_stamp_s
                due_s += step_s if 0 <= step_s <= 1 else 1 / float(stream.guessed_rate or 15)
                last_stamp_s = stamp_s
                self._abandoned.wait(max(0, due_s - time.monotonic()))
            if self._abandoned.is_set():
                return
            self.heard_s = time.monotonic()
            yield packet
