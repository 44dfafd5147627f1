"""Cutting a clip from recorded files, with no encoding."""

import io
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import av
from av.container import InputContainer

CLIP_CODECS = ("h264", "hevc")
LEAD_IN_S = 0.5
MAX_CLIP_S = 15.0


class ClipCutter(ExitStack):
    """Keeps its last file open, as the next clip is mostly from the same one. Use it as a context manager."""

    _open: tuple[Path, InputContainer] | None = None

    def cut(self, files: Sequence[tuple[Path, float]], start_s: float, end_s: float) -> bytes:
        """An MP4 from consecutive files, each given with the time at which it begins. Empty where none can be cut."""
        start_s, result = max(start_s - LEAD_IN_S, end_s - MAX_CLIP_S, files[0][1]), io.BytesIO()
        ends_s = [*(begins_s for _, begins_s in files[1:]), end_s]
        try:
            with av.open(result, "w", "mp4") as clip:
                last_dts = None
                for (path, begins_s), ends in zip(files, ends_s, strict=True):
                    if ends <= start_s or begins_s > end_s:
                        continue
                    source = self._opened(path)
                    stream = source.streams.video[0]
                    if stream.codec_context.name not in CLIP_CODECS or not stream.time_base:
                        return b""
                    target = clip.streams.video[0] if clip.streams else clip.add_stream_from_template(stream)
                    # Pictures before time 0 are decoded and not shown, so the clip need not start at a key frame.
                    origin = (stream.start_time or 0) + round((start_s - begins_s) / stream.time_base)
                    until_s = ends if ends < end_s else end_s + LEAD_IN_S
                    last_wanted = round((until_s - start_s) / stream.time_base)
                    _seek_before(source, origin)
                    for packet in source.demux(stream):
                        if packet.pts is None or packet.dts is None:
                            continue
                        pts, dts = packet.pts - origin, packet.dts - origin
                        if dts > last_wanted:
                            break
                        if (last_dts is None and packet.is_keyframe) or (last_dts is not None and dts > last_dts):
                            packet.stream, packet.pts, packet.dts, last_dts = target, pts, dts, dts
                            clip.mux(packet)
        except (av.FFmpegError, OSError, IndexError, ValueError):
            return b""
        return result.getvalue()

    def _opened(self, path: Path) -> InputContainer:
        if self._open is None or self._open[0] != path:
            self.close()
            self._open = None
            self._open = path, self.enter_context(av.open(str(path.absolute()), metadata_errors="replace"))
        return self._open[1]


def _seek_before(source: InputContainer, stamp: int) -> None:
    stream = source.streams.video[0]
    # MPEG-TS has no index, and lands between key frames, so it starts a usual interval of them earlier.
    early = round(2.5 / stream.time_base) if source.format.name == "mpegts" and stream.time_base else 0
    source.seek(max(stamp - early, (stream.start_time or 0) - early), stream=stream)
