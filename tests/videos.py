"""Small videos whose pixels say which frame they are."""

import shutil
from fractions import Fraction

import av
import numpy as np
import pytest

from haulwatch.demo.haul import DrawnFish
from haulwatch.demo.sprites import draw_fish

needs_gstreamer = pytest.mark.skipif(shutil.which("gst-launch-1.0") is None, reason="GStreamer is not installed")


def numbered_video(path, times_ms, size=(64, 48), options=None):
    """Frame n is a flat grey of 4n."""
    with av.open(str(path), "w", options=options or {}) as container:
        stream = container.add_stream("libx264", 10, options={"g": "5", "bf": "0", "crf": "1"})
        stream.codec_context.width, stream.codec_context.height = size
        stream.codec_context.time_base = Fraction(1, 1000)
        for number, time_ms in enumerate(times_ms):
            image = av.VideoFrame.from_ndarray(np.full((*size[::-1], 3), 4 * number % 256, np.uint8), format="rgb24")
            image.pts, image.time_base = time_ms, Fraction(1, 1000)
            container.mux(stream.encode(image))
        container.mux(stream.encode())
    return path


def number_of(frame):
    return round(frame.picture.mean() / 4)


def remuxed(source, target, options=None, restamp=lambda time_s: time_s):
    """`restamp` gives a packet's new time, or None to leave it out."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(source)) as reading, av.open(str(target), "w", options=options or {}) as writing:
        stream = writing.add_stream_from_template(reading.streams.video[0])
        for packet in reading.demux(video=0):
            if packet.dts is not None and (new_s := restamp(old_s := packet.dts * packet.time_base)) is not None:
                shift = round((new_s - old_s) / packet.time_base)
                packet.stream, packet.pts, packet.dts = stream, packet.pts + shift, packet.dts + shift
                writing.mux(packet)
    return target


def pieces(source, targets, cuts, options=None, key_frame_every=15, codec="libx264"):
    """Frames `cuts[n]` encoded again as `targets[n]`, as a recorder would have written them."""
    with av.open(str(source)) as reading:
        rate, frames = reading.streams.video[0].average_rate, list(reading.decode(video=0))
    for target, (first, end) in zip(targets, cuts, strict=True):
        target.parent.mkdir(parents=True, exist_ok=True)
        with av.open(str(target), "w") as writing:
            writing.metadata.update(options or {})
            stream = writing.add_stream(
                codec,
                rate,
                options={"g": str(key_frame_every), "preset": "veryfast", "crf": "18"} if codec == "libx264" else {},
            )
            stream.codec_context.width, stream.codec_context.height = frames[0].width, frames[0].height
            for frame in frames[first:end]:
                writing.mux(stream.encode(av.VideoFrame.from_ndarray(frame.to_ndarray(), format="yuv420p")))
            writing.mux(stream.encode())
    return targets


def nmea_log(path, fixes):
    """Each fix is a datetime, a latitude and a longitude."""

    def angle(degrees, width, sides):
        return f"{int(abs(degrees)):0{width}}{abs(degrees) % 1 * 60:07.4f},{sides[degrees < 0]}"

    lines = [
        f"$GPRMC,{at:%H%M%S},A,{angle(north, 2, 'NS')},{angle(east, 3, 'EW')},2,0,{at:%d%m%y},,"
        for at, north, east in fixes
    ]
    path.write_text("\r\n".join(lines))
    return path


def altered(source, target, change):
    """Each RGB picture is passed through `change`."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(source)) as reading, av.open(str(target), "w") as writing:
        stream = writing.add_stream("libx264", reading.streams.video[0].average_rate, options={"preset": "veryfast"})
        for number, frame in enumerate(reading.decode(video=0)):
            picture = np.ascontiguousarray(change(frame.to_ndarray(format="rgb24")))
            if number == 0:
                stream.codec_context.height, stream.codec_context.width = picture.shape[:2]
            writing.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        writing.mux(stream.encode())
    return target


def without_colour(picture):
    return np.repeat(picture.mean(2, keepdims=True), 3, axis=2).astype(np.uint8)


def drawn(species, outcome, times_s, heights):
    sprite = draw_fish(species, np.random.default_rng(0))
    return DrawnFish(species, outcome, sprite, 0.2, np.array(times_s), heights, 0.1, 0)


# It lands at 3.5 s, is out of the picture until 7 s, and goes back over the side, while a cod comes aboard.
BAD_DAY = [
    drawn("Drawn yelloweye", "discarded", [1, 2.5, 3.6, 7, 8.6], (0.85, 0.42, -0.2, -0.2, 0.85)),
    drawn("Drawn cod", "aboard", [3.5, 5, 6.1], (0.85, 0.42, -0.2)),
]
