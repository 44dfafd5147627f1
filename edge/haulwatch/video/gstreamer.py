"""GStreamer as a child process: for the Jetson's hardware decoder, and for cameras that only it can drive.

A child can be killed when it hangs, and needs no bindings in this Python. Pictures come back through a pipe as
raw video in Matroska, which carries their size and timestamps.
"""

import fcntl
import os
import select
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np

from haulwatch.errors import HaulwatchError
from haulwatch.video.frames import pixels_of

LAUNCHER = "gst-launch-1.0"
_OUTPUT = "video/x-raw,format=I420 ! matroskamux streamable=true ! fdsink fd={} sync=false"
CODEC_NAMES = {"h264": "h264", "hevc": "h265"}
# The most that Linux allows by default. A 720p picture then takes two turns, and not twenty.
PIPE_BYTES = 1 << 20


def has_jetson_decoder() -> bool:
    inspector = shutil.which("gst-inspect-1.0")
    with suppress(subprocess.TimeoutExpired):
        if inspector and subprocess.run([inspector, "--exists", "nvv4l2decoder"], timeout=60).returncode == 0:
            return True
    # GStreamer never again tries a plugin that has failed to load, as NVIDIA's may before its driver is up.
    if registry := os.environ.get("GST_REGISTRY"):
        with suppress(OSError):
            Path(registry).unlink()
    return False


def decoding_pipeline(codec: str, hardware: bool) -> str:
    """MPEG-TS comes in on standard input, so a camera's password is never on a command line."""
    name = CODEC_NAMES[codec]
    decoder = "nvv4l2decoder ! nvvidconv" if hardware else f"avdec_{name} max-threads=2 ! videoconvert"
    return f"fdsrc fd=0 ! tsdemux ! {name}parse ! {decoder}"


def _image_in(packet: av.Packet, width: int, height: int) -> av.VideoFrame:
    """GStreamer pads each row of I420 to four bytes, and the luma to an even height. Matroska does not say so."""
    image, content, start = av.VideoFrame(width, height, "yuv420p"), np.frombuffer(memoryview(packet), np.uint8), 0
    for plane, rows in zip(image.planes, (height + height % 2, *[(height + 1) // 2] * 2), strict=True):
        stride = plane.width + -plane.width % 4
        given = content[start : start + rows * stride].reshape(rows, stride)
        pixels_of(plane)[:, : plane.width], start = given[: plane.height, : plane.width], start + given.size
    image.pts, image.time_base = packet.pts, packet.time_base or Fraction(1, 1000)
    return image


class GStreamer:
    """Its images end if it gives nothing for `patience_s`."""

    def __init__(self, pipeline: str, patience_s: float | None = None) -> None:
        self._patience_s = patience_s
        if shutil.which(LAUNCHER) is None:
            raise HaulwatchError(f"{LAUNCHER} is not installed")
        try:
            words = shlex.split(pipeline)
        except ValueError:
            raise HaulwatchError(
                "its pipeline has a quote that is not closed; put \\ before one in a password"
            ) from None
        # NVIDIA's elements print to standard output, so the pictures get a pipe of their own.
        reading, writing = os.pipe()
        self._pictures = os.fdopen(reading, "rb", buffering=0)
        with suppress(OSError, AttributeError):
            fcntl.fcntl(reading, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
        try:
            self._process = subprocess.Popen(
                [LAUNCHER, "-q", *words, "!", *_OUTPUT.format(writing).split()],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                # Its messages can quote the pipeline, passwords included.
                stderr=subprocess.DEVNULL,
                pass_fds=[writing],
                bufsize=0,
            )
        finally:
            os.close(writing)

    def write(self, content: bytes) -> None:
        # If the child has gone, `images` ends and says so.
        with suppress(OSError, ValueError):
            if self._process.stdin:
                self._process.stdin.write(content)

    def end_input(self) -> None:
        if self._process.stdin:
            self._process.stdin.close()

    def read(self, size: int) -> bytes:
        """For FFmpeg, which takes nothing for the end."""
        return self._pictures.read(size) if select.select([self._pictures], [], [], self._patience_s)[0] else b""

    def images(self) -> Iterator[av.VideoFrame]:
        pipe: Any = self
        try:
            options = {"probesize": "32", "analyzeduration": "1"}
            with av.open(pipe, "r", "matroska", container_options=options, buffer_size=PIPE_BYTES) as container:
                stream = container.streams.video[0]
                yield from (
                    _image_in(each, stream.codec_context.width, stream.codec_context.height)
                    for each in container.demux(stream)
                    if each.size
                )
        except av.FFmpegError:
            raise HaulwatchError(f"GStreamer gave no pictures; try the pipeline with {LAUNCHER}") from None
        finally:
            self.kill()
            self._pictures.close()

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
