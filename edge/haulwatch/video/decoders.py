"""From packets to images. Every decoder takes a stream and its packets, and gives None for a picture that it lost."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress

import av

from haulwatch.video.chain import MAX_PIXELS
from haulwatch.video.gstreamer import GStreamer
from haulwatch.video.transport_stream import TransportStream

Images = Iterator[av.VideoFrame | None]


def decode_in_software(stream: av.VideoStream, packets: Iterable[av.Packet], threads: int) -> Images:
    """With 0 `threads`, FFmpeg takes every core."""
    stream.thread_type, stream.codec_context.thread_count = "AUTO", threads
    # A picture may grow in mid-stream, and each thread would hold one before anyone had seen its size.
    stream.codec_context.options = {"max_pixels": str(MAX_PIXELS)}
    for packet in packets:
        try:
            yield from stream.decode(packet)
        except av.FFmpegError:
            yield None


def decode_in_gstreamer(
    stream: av.VideoStream, packets: Iterable[av.Packet], child: GStreamer, end_packets: Callable[[], None]
) -> Images:
    """`child` runs a `decoding_pipeline`. Another thread reads the packets, until `end_packets` makes them end."""

    def feed() -> None:
        with suppress(av.FFmpegError), closing(TransportStream(stream, child.write)) as rewrapped:
            for packet in packets:
                rewrapped.add(packet)
        child.end_input()

    feeder = threading.Thread(target=feed, name="GStreamer feeder", daemon=True)
    feeder.start()
    try:
        for image in child.images():
            # NVIDIA's converter drops these, and BT.709 would be taken for BT.601.
            image.colorspace, image.color_range = stream.codec_context.colorspace, stream.codec_context.color_range
            yield image
    finally:
        # The source must not be closed while the feeder is reading it.
        end_packets()
        feeder.join()
