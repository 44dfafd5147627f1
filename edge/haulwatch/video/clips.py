"""Cutting a clip from recorded files, with no encoding."""

import io
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import dropwhile
from pathlib import Path

import av
from av.container import InputContainer

from haulwatch.video.files import open_container

CLIP_CODECS = ("h264", "hevc")
LEAD_IN_S = 0.5
MAX_CLIP_S = 15.0
# MPEG-TS has no index, and a seek lands between key frames, so it aims a usual interval of them earlier.
UNINDEXED_LEAD_S = 2.5


class ClipCutter(ExitStack):
    """Keeps its last file open, as the next clip is mostly from the same one. Use it as a context manager."""

    _open: tuple[Path, InputContainer] | None = None

    def cut(self, files: Sequence[tuple[Path, float]], start_s: float, end_s: float) -> bytes:
        """An MP4 from consecutive files, each given with the time at which it begins. Empty where none can be cut."""
        start_s, result = max(start_s - LEAD_IN_S, end_s - MAX_CLIP_S, files[0][1]), io.BytesIO()
        ends_s = [*(begins_s for _, begins_s in files[1:]), end_s + LEAD_IN_S]
        try:
            with av.open(result, "w", "mp4") as clip:
                last_dts = -(2**62)
                for (path, begins_s), until_s in zip(files, ends_s, strict=True):
                    if until_s <= start_s:
                        continue
                    source = self._opened(path)
                    if source.streams.video[0].codec_context.name not in CLIP_CODECS:
                        return b""
                    target = (
                        clip.streams.video[0]
                        if clip.streams
                        else clip.add_stream_from_template(source.streams.video[0])
                    )
                    for packet, pts, dts in _packets(source, start_s - begins_s, until_s - start_s):
                        if pts > last_dts:
                            last_dts = max(dts, last_dts + 1)
                            packet.stream, packet.pts, packet.dts = target, pts, last_dts
                            clip.mux(packet)
        except (av.FFmpegError, OSError, IndexError, ValueError):
            return b""
        return result.getvalue()

    def _opened(self, path: Path) -> InputContainer:
        if self._open is None or self._open[0] != path:
            self.close()
            self._open = None
            self._open = path, self.enter_context(open_container(path))
        return self._open[1]


def _packets(source: InputContainer, start_s: float, seconds: float) -> Iterator[tuple[av.Packet, int, int]]:
    """From the key frame before `start_s`, each with its times counted from there.

    An MP4 decodes the pictures before time 0 and does not show them, so a clip need not begin at a key frame.
    """
    stream = source.streams.video[0]
    ticks_a_second, first = float(1 / (stream.time_base or 1)), stream.start_time or 0
    origin = first + round(start_s * ticks_a_second)
    lead = round(UNINDEXED_LEAD_S * ticks_a_second) * (source.format.name == "mpegts")
    source.seek(max(origin, first) - lead, stream=stream)
    for packet in dropwhile(lambda packet: not packet.is_keyframe, source.demux(stream)):
        if packet.pts is not None:
            # Matroska stores no decoding times, and FFmpeg cannot work out the first few after a seek.
            dts = (packet.pts - round(ticks_a_second) if packet.dts is None else packet.dts) - origin
            if dts > seconds * ticks_a_second:
                return
            yield packet, packet.pts - origin, dts
