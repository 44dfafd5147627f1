"""A file through a hardware decoder, for as long as there is nothing amiss with either.

Hardware hides damage, and only the software decoder can say which seconds it has cost.
"""

import heapq
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing

import av

from haulwatch.formats.terms import Decoder
from haulwatch.video.decoders import DecoderFault, Images, OtherDecoding

# A step of this many frames has left a picture out.
LONGEST_STEP = 1.9
# Stamps come back from GStreamer in milliseconds.
ROUNDING_S = 0.003
MOST_OUT_OF_ORDER = 16


def decode_while_sound(decoder: Decoder, stream: av.VideoStream, packets: Iterable[av.Packet], fps: float) -> Images:
    """Each image has its own packet's stamp. Raises DecoderFault at the first that is missing, late or out of place."""
    sent, tick_s = _Sent(), float(stream.time_base or 0)
    shift_s = last = None
    with closing(OtherDecoding(decoder, sent.stop).images(stream, sent.noted(packets))) as images:
        for image in images:
            stamp = sent.earliest()
            if image is None or image.time is None:
                raise DecoderFault("it lost a picture")
            shift_s = image.time - stamp * tick_s if shift_s is None else shift_s
            if abs(image.time - shift_s - stamp * tick_s) > ROUNDING_S:
                raise DecoderFault("it lost a picture, or the file's timestamps jump")
            if last is not None and (stamp - last) * tick_s > LONGEST_STEP / fps:
                raise DecoderFault("the file lacks a picture")
            image.pts, image.time_base, last = stamp, stream.time_base or image.time_base, stamp
            yield image
    sent.require_all_back()


class _Sent:
    """The pictures that are in the decoder. They may go in on one thread, and come out on another."""

    def __init__(self) -> None:
        self._waiting: list[int] = []
        self._lock = threading.Lock()
        self._is_stopped = self._is_whole = False

    def noted(self, packets: Iterable[av.Packet]) -> Iterator[av.Packet]:
        """They end early at one that is not plainly sound."""
        first = None
        try:
            for number, packet in enumerate(packets):
                if packet.size:
                    is_odd = packet.is_corrupt or packet.is_discard or not (number or packet.is_keyframe)
                    if is_odd or packet.pts is None or self._is_stopped:
                        return
                    # Matroska does not say when its first pictures are decoded, and a guess would move their stamps.
                    first = packet.pts if first is None else first
                    if packet.dts is None:
                        packet.dts = first - MOST_OUT_OF_ORDER + number
                    with self._lock:
                        heapq.heappush(self._waiting, packet.pts)
                yield packet
        except av.FFmpegError:
            return
        self._is_whole = True

    def stop(self) -> None:
        self._is_stopped = True

    def earliest(self) -> int:
        """Its stamp."""
        with self._lock:
            if not self._waiting:
                raise DecoderFault("it gave a picture too many")
            return heapq.heappop(self._waiting)

    def require_all_back(self) -> None:
        if not self._is_whole:
            raise DecoderFault("the file is damaged, or does not begin at a key frame")
        if self._waiting:
            raise DecoderFault("it lost a picture")
