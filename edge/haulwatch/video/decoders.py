"""From packets to images. Every decoder takes a stream and its packets, and gives None for a picture that it lost."""

import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import chain, dropwhile

import av
import cv2
from av.codec.hwaccel import HWAccel

from haulwatch.errors import HaulwatchError
from haulwatch.formats.terms import Decoder
from haulwatch.video.chain import MAX_PIXELS
from haulwatch.video.frames import Frame
from haulwatch.video.gstreamer import GStreamer, decoding_pipeline
from haulwatch.video.transport_stream import TransportStream

Images = Generator[av.VideoFrame | None, None, None]
# In levels of RGB, as a mean and at the worst place. The codecs are exact, which leaves only a converter's rounding.
MEAN_TOLERANCE, WORST_TOLERANCE = 1.5, 16


class DecoderFault(HaulwatchError):
    """A decoder other than the software one cannot be trusted with this stream."""

    def __init__(self, message: str) -> None:
        super().__init__(message, exit_status=1)


def decode_in_software(stream: av.VideoStream, packets: Iterable[av.Packet], threads: int) -> Images:
    """With 0 `threads`, FFmpeg takes every core."""
    context = stream.codec_context
    if context.is_open:
        context.flush_buffers()
    else:
        context.thread_type, context.thread_count = "AUTO", threads
        # A picture may grow in mid-stream, and each thread would hold one before anyone had seen its size.
        context.options = {"max_pixels": str(MAX_PIXELS)}
    return _decoded(context, packets)


def _decoded(context: av.VideoCodecContext, packets: Iterable[av.Packet | None]) -> Images:
    for packet in packets:
        try:
            yield from context.decode(packet)
        except av.FFmpegError:
            yield None


def require_alike(image: av.VideoFrame, wanted: av.VideoFrame) -> None:
    """As the pipeline would see them."""
    size = wanted.width, wanted.height
    if (image.width, image.height) != size:
        raise DecoderFault(f"it makes a picture of {size[0]} x {size[1]} into one of {image.width} x {image.height}")
    difference = cv2.absdiff(*(Frame(each, "", "", 0, 0).thumbnail(*size) for each in (image, wanted)))
    if difference.mean() > MEAN_TOLERANCE or difference.max() > WORST_TOLERANCE:
        raise DecoderFault("its picture is not the software decoder's")


@dataclass
class OtherDecoding:
    """One stream through a decoder other than the software one. `end_packets` must make the packets end soon.

    It has hung if it gives nothing for `patience_s`.
    """

    decoder: Decoder
    end_packets: Callable[[], None] = lambda: None
    patience_s: float | None = 10.0
    _child: GStreamer | None = field(default=None, init=False)

    def images(self, stream: av.VideoStream, packets: Iterable[av.Packet]) -> Images:
        """From the first key frame on, which software decodes too. Raises DecoderFault unless the two agree."""
        packets = dropwhile(lambda each: not each.is_keyframe, packets)
        if (first := next(packets, None)) is None:
            return
        wanted, *_ = *decode_in_software(stream, [first], threads=1), *_decoded(stream.codec_context, [None]), None
        if wanted is None or wanted.rotation:
            raise DecoderFault("the picture is stored on its side" if wanted else "the first key frame is not whole")
        decode = self._in_nvdec if self.decoder == Decoder.NVDEC else self._in_gstreamer
        is_compared = False
        with closing(decode(stream, chain([first], packets))) as images:
            for image in images:
                if image:
                    # NVIDIA's converter drops these, and BT.709 would be taken for BT.601.
                    image.colorspace, image.color_range = wanted.colorspace, wanted.color_range
                    if not is_compared:
                        require_alike(image, wanted)
                        is_compared = True
                yield image

    def kill(self) -> None:
        """From any thread."""
        if self._child:
            self._child.kill()

    def _in_nvdec(self, stream: av.VideoStream, packets: Iterator[av.Packet]) -> Images:
        try:
            device = HWAccel("cuda", allow_software_fallback=False)
            context = av.CodecContext.create(stream.codec_context.name, "r", hwaccel=device)
        except (av.FFmpegError, ValueError) as error:
            raise DecoderFault(f"it cannot start: {error}") from error
        # Where PyAV has no such decoder, it decodes in software and says nothing.
        if not (isinstance(context, av.VideoCodecContext) and context.is_hwaccel):
            raise DecoderFault("this build of PyAV lacks it")
        context.extradata = stream.codec_context.extradata
        for image in _decoded(context, packets):
            if image is None:
                raise DecoderFault("it failed on a picture")
            image.time_base = stream.time_base or image.time_base
            yield image

    def _in_gstreamer(self, stream: av.VideoStream, packets: Iterator[av.Packet]) -> Images:
        """Another thread reads the packets."""
        is_fed = threading.Event()

        def feed(child: GStreamer) -> None:
            with suppress(av.FFmpegError), closing(TransportStream(stream, child.write)) as rewrapped:
                for packet in packets:
                    rewrapped.add(packet)
            is_fed.set()
            child.end_input()

        try:
            pipeline = decoding_pipeline(stream.codec_context.name, self.decoder == Decoder.JETSON)
            self._child = GStreamer(pipeline, self.patience_s)
            feeder = threading.Thread(target=feed, args=[self._child], name="GStreamer feeder", daemon=True)
            feeder.start()
            try:
                yield from self._child.images()
                if not is_fed.is_set():
                    raise DecoderFault("it stopped before the stream did")
            finally:
                # The source must not be closed while the feeder is reading it.
                self.end_packets()
                feeder.join()
        except HaulwatchError as error:
            raise DecoderFault(str(error)) from None
