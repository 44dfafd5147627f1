"""Pictures from the middle of a file, timed as they were when it was counted."""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

import av

from haulwatch.formats.config import ANY_CAMERA
from haulwatch.video.chain import Chain, aspect_of
from haulwatch.video.clips import packets_from
from haulwatch.video.decoders import decode_in_software
from haulwatch.video.files import VideoFile
from haulwatch.video.frames import Frame


def frames_from(file: VideoFile, start_s: float, step_s: float, counted_fps: float | None = None) -> Iterator[Frame]:
    """The first in each `step_s`. A file whose own timestamps cannot be gone by has `counted_fps`."""
    with suppress(av.FFmpegError, StopIteration):
        packets = file.packets()
        stream = (first := next(packets)).stream
        assert isinstance(stream, av.VideoStream)
        is_stamped = counted_fps is None and first.pts is not None and stream.container.format.name != "avi"
        timed = (
            _by_stamps(stream, start_s)
            if is_stamped
            else _by_count(stream, chain([first], packets), start_s, counted_fps or file.fps)
        )
        upright, steps = Chain(ANY_CAMERA, ""), -1
        for time_s, image in timed:
            # A hundredth of a step allows for rounding, or the frame that was asked for would be passed over.
            if (step := math.floor((time_s - start_s) / step_s + 0.01)) > steps:
                steps = step
                yield upright.frame(image, step, time_s, aspect_of(stream))


def _by_stamps(stream: av.VideoStream, start_s: float) -> Iterator[tuple[float, av.VideoFrame]]:
    def restamped() -> Iterator[av.Packet]:
        for packet, pts, dts in packets_from(stream, start_s, math.inf):
            packet.pts, packet.dts = pts, dts
            yield packet
        yield av.Packet()

    for image in decode_in_software(stream, restamped(), threads=0):
        if image and image.pts is not None:
            yield start_s + float(image.pts * (stream.time_base or 0)), image


def _by_count(
    stream: av.VideoStream, packets: Iterator[av.Packet], start_s: float, fps: float
) -> Iterator[tuple[float, av.VideoFrame]]:
    """Passing over packets costs far less than decoding them."""
    run, number = list[av.Packet](), -1
    for number, packet in enumerate(packets):
        run = [packet] if packet.is_keyframe else [*run, packet]
        if number >= start_s * fps - 1:
            break
    for index, image in enumerate(decode_in_software(stream, chain(run, packets), threads=0), number + 1 - len(run)):
        if image:
            yield index / fps, image
