"""Reading an MP4 that lost its power before its index was written.

Its pictures are all there, each after its length. What is missing is how to decode them, and that is borrowed from
another file of the same recorder.
"""

import mmap
import re
import tempfile
from bisect import bisect
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import av
from av.bitstream import BitStreamFilterContext
from av.container import InputContainer

from haulwatch.video.chain import ANY_TAGS

NEIGHBOURS_TRIED = 3
# A length of under 16 MB, and then the header of a unit: any kind in the first, a picture's start in the second.
_UNIT = {
    "h264": (
        rb"\x00...[\x01\x21\x41\x61\x25\x45\x65\x06\x09\x0c\x27\x28\x47\x48\x67\x68]",
        rb"[\x01\x21\x41\x61\x25\x45\x65]",
    ),
    "hevc": (rb"\x00...[\x00-\x2a\x40-\x50][\x01-\x07]", rb"[\x00\x02\x26\x28\x2a]\x01"),
}
_START_CODE = b"\0\0\0\1"


def open_unfinished(path: Path) -> InputContainer | None:
    """None where it is no such file, or has no neighbour to learn from."""
    with path.open("rb") as file:
        opening = file.read(1 << 16)
    if opening[4:8] != b"ftyp" or b"mdat" not in opening:
        return None
    others = sorted(each for each in path.parent.iterdir() if each.suffix == path.suffix and each != path)
    place = bisect(others, path)
    for other in [*others[:place][::-1][:NEIGHBOURS_TRIED], *others[place:][:NEIGHBOURS_TRIED]]:
        with suppress(av.FFmpegError, IndexError), av.open(str(other.absolute()), **ANY_TAGS) as neighbour:
            stream = neighbour.streams.video[0]
            if (codec := stream.codec_context.name) in _UNIT and stream.average_rate:
                BitStreamFilterContext(f"{codec}_mp4toannexb", stream, stream)
                raw = tempfile.TemporaryFile()  # noqa: SIM115
                raw.write(stream.codec_context.extradata or b"")
                raw.writelines(_units(path, opening.index(b"mdat") + 4, codec))
                raw.seek(0)
                return av.open(raw, "r", codec, options={"framerate": str(stream.average_rate)})
    return None


def _units(path: Path, position: int, codec: str) -> Iterator[bytes]:
    any_unit = re.compile(_UNIT[codec][0], re.DOTALL)
    # Sound lies between the pictures, so the way back in must be surer.
    picture = re.compile(rb"\x00[\x00-\x07].." + _UNIT[codec][1] + rb"[\x80-\xff]", re.DOTALL)
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        while found := any_unit.match(content, position) or picture.search(content, position):
            start = found.start() + 4
            unit = content[start : start + int.from_bytes(content[start - 4 : start], "big")]
            # The standards keep three zero bytes out of every real unit.
            is_real = len(unit) > 1 and b"\0\0\0" not in unit.rstrip(b"\0")
            position = start + len(unit) if is_real else start - 3
            if is_real:
                yield _START_CODE + unit
