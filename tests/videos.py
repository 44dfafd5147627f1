"""Small videos whose pixels say which frame they are."""

from fractions import Fraction

import av
import numpy as np


def numbered_video(path, times_ms, size=(64, 48), options=None):
    """Frame n is a flat grey of 4n."""
    with av.open(str(path), "w", options=options or {}) as container:
        stream = container.add_stream("libx264", 10, options={"g": "5", "bf": "0", "crf": "1"})
        stream.width, stream.height = size
        stream.codec_context.time_base = Fraction(1, 1000)
        for number, time_ms in enumerate(times_ms):
            image = av.VideoFrame.from_ndarray(np.full((*size[::-1], 3), 4 * number % 256, np.uint8), format="rgb24")
            image.pts, image.time_base = time_ms, Fraction(1, 1000)
            container.mux(stream.encode(image))
        container.mux(stream.encode())
    return path


def number_of(frame):
    return round(frame.picture.mean() / 4)


def remuxed(source, target, options=None):
    with av.open(str(source)) as reading, av.open(str(target), "w", options=options or {}) as writing:
        stream = writing.add_stream_from_template(reading.streams.video[0])
        for packet in reading.demux(video=0):
            if packet.dts is not None:
                packet.stream = stream
                writing.mux(packet)
    return target
