"""Cutting a clip, from files or from a camera's last seconds, with no encoding."""

import io
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import chain, dropwhile, islice
from pathlib import Path

import av
from av.container import InputContainer

from haulwatch.video.files import main_stream, open_container
from haulwatch.video.transport_stream import TransportStream

CLIP_CODECS = ("h264", "hevc")
LEAD_IN_S = 0.5
MAX_CLIP_S = 15.0
# MPEG-TS has no index, and a seek lands between key frames, so it aims earlier and earlier until it finds one in time.
SEEK_LEADS_S = (0.0, 2.5, 10.0, 60.0, 600.0)


@dataclass(frozen=True)
class Piece:
    """Footage that begins at `start_s`: a file, or MPEG-TS in memory.

    A file whose own timestamps cannot be gone by has `restamped_fps`.
    """

    content: Path | bytes
    start_s: float
    restamped_fps: float | None = None


def clip_start_s(start_s: float, end_s: float) -> float:
    """For a fish that was seen between those times. A long passage keeps its end, which shows the outcome."""
    return max(start_s - LEAD_IN_S, end_s - MAX_CLIP_S)


class ClipCutter(ExitStack):
    """Keeps its last piece open, as the next clip is mostly from the same one. Use it as a context manager."""

    _open: tuple[Piece, av.VideoStream] | None = None

    def cut(self, pieces: Sequence[Piece], start_s: float, end_s: float) -> tuple[bytes, float]:
        """An MP4 from consecutive pieces, and when it begins. Empty where none can be cut."""
        start_s, result = max(clip_start_s(start_s, end_s), pieces[0].start_s), io.BytesIO()
        ends_s = [*(piece.start_s for piece in pieces[1:]), end_s + LEAD_IN_S]
        try:
            with av.open(result, "w", "mp4") as clip:
                last_dts = -(2**62)
                for piece, until_s in zip(pieces, ends_s, strict=True):
                    if until_s <= start_s:
                        continue
                    stream = self._opened(piece)
                    if stream.codec_context.name not in CLIP_CODECS:
                        return b"", start_s
                    target = clip.streams.video[0] if clip.streams else clip.add_stream_from_template(stream)
                    for packet, pts, dts in packets_from(stream, start_s - piece.start_s, until_s - start_s):
                        if pts > last_dts:
                            last_dts = max(dts, last_dts + 1)
                            packet.stream, packet.pts, packet.dts = target, pts, last_dts
                            clip.mux(packet)
        except (av.FFmpegError, OSError, IndexError, ValueError):
            return b"", start_s
        return result.getvalue(), start_s

    def _opened(self, piece: Piece) -> av.VideoStream:
        if self._open is None or self._open[0] != piece:
            self.close()
            self._open, content = None, piece.content
            source = (
                open_container(content) if isinstance(content, Path) else av.open(io.BytesIO(content), "r", "mpegts")
            )
            stream = main_stream(self.enter_context(source))
            if piece.restamped_fps:
                stream = main_stream(self._restamped(source, stream, piece.restamped_fps))
            self._open = piece, stream
        return self._open[1]

    def _restamped(self, source: InputContainer, stream: av.VideoStream, fps: float) -> InputContainer:
        copy = self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        with closing(TransportStream(stream, copy.write, fps)) as rewrapped:
            for packet in source.demux(stream):
                rewrapped.add(packet)
        copy.seek(0)
        return self.enter_context(av.open(copy, "r", "mpegts"))


def packets_from(stream: av.VideoStream, start_s: float, seconds: float) -> Iterator[tuple[av.Packet, int, int]]:
    """From the key frame before `start_s`, each with its times counted from there.

    An MP4 decodes the pictures before time 0 and does not show them, so a clip need not begin at a key frame.
    """
    source = stream.container
    assert isinstance(source, InputContainer)
    ticks_a_second, first = float(1 / (stream.time_base or 1)), stream.start_time or 0
    origin = first + round(start_s * ticks_a_second)
    for lead_s in SEEK_LEADS_S:
        source.seek(max(origin, first) - round(lead_s * ticks_a_second), stream=stream)
        packets = dropwhile(lambda packet: not packet.is_keyframe or packet.pts is None, source.demux(stream))
        key_frame = [*islice(packets, 1)]
        if (key_frame and (key_frame[0].pts or 0) <= max(origin, first)) or lead_s > start_s + SEEK_LEADS_S[1]:
            break
    dts = -1
    for packet in chain(key_frame, packets):
        if packet.pts is not None:
            # Matroska stores no decoding times, and FFmpeg cannot work out the first few after a seek.
            dts = (packet.pts - round(ticks_a_second) if packet.dts is None else packet.dts) - origin
            if dts > seconds * ticks_a_second:
                return
            yield packet, packet.pts - origin, dts
        elif packet.size:
            # MPEG-PS stamps only the first of the pictures that share one of its packets.
            dts += packet.duration or 1
            yield packet, dts, dts
