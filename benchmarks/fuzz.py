"""Feed our own parsers with damaged input. Each must give a result or a clear error, and quickly.

python -m benchmarks.fuzz SECONDS_EACH
"""

import random
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr, suppress
from dataclasses import dataclass
from io import StringIO
from itertools import count, takewhile
from os import fsdecode
from pathlib import Path

from haulwatch.demo.haul import draw_haul
from haulwatch.errors import HaulwatchError
from haulwatch.formats.times import utc_text, zone_named
from haulwatch.formats.viame import read_labels
from haulwatch.position.logs import read_logs
from haulwatch.position.nmea import read_fixes
from haulwatch.replay.names import read_name, time_pattern
from haulwatch.replay.recordings import Recording
from haulwatch.replay.survey import survey

SLOWEST_S = 5.0
NAMES = (
    b"2027-03-01/001/dav/14/14.05.00-14.10.00[R][0@0][0].dav", b"recordings/2027-11-07/01/rail/05.00.mp4",
    b"Rail 2027-03-01 at 2.05.00 PM UTC-9.mp4", b"20270301T050500.123-0900.ts", b"27/03/01/14/05/00/1-video.mp4",
    b"x/rail_1803909900123.mkv", b"2027-03-01/cam1_140500.mp4", b"%d-%m-%y/*/%I.%M.%S %p",
)  # fmt: skip
NMEA = (
    b"$GPRMC,140430,A,5659.9750,N,15200.0000,W,3.0,0.0,010327,,,A\r\n$GPZDA,140431.00,01,03,2027,,\r\n"
    b"$GPGGA,140432,5730.000,S,15215.000,W,1,08,1.0,3.0,M,0.0,M,,\r\n$GPGLL,5653.8333,N,15200.0000,W,140433.020,A\r\n"
    b"$GNGNS,140434,5730.000,S,15215.000,W,AN,08,1.0,3.0,0.0,,\r\n"
)
SHEET = b'Trip\n\nDate;Time;Lat;Lon\n2027-03-01;14:05:00;57 30,5 N;-152,25\n;1803909900;57.5;"152 15\' 3"" W"\n'
GPX = (
    b'<gpx><trk><trkseg><trkpt lat="57.5" lon="-152.25"><time>2027-03-01T14:05:00Z</time></trkpt></trkseg></trk></gpx>'
)
TOKENS = (
    b"0",
    b"9" * 25,
    b"9" * 5000,
    b"-",
    b",",
    b".",
    b"/",
    b"\n",
    b'"',
    b"\0",
    b"\xff",
    b"nan",
    b"1e999",
    b"*",
    b"%",
)


@dataclass(frozen=True)
class Parser:
    samples: tuple[bytes, ...]
    parse: Callable[[bytes], object]


def damaged(content: bytes, rng: random.Random) -> bytes:
    changed = bytearray(content)
    for _ in range(rng.randint(1, 5)):
        at, other, length = rng.randint(0, len(changed)), rng.randrange(len(content)), rng.choice([0, 1, 1, 2, 8, 300])
        new = [
            b"",
            rng.choice(TOKENS),
            b"%d" % rng.randrange(100),
            rng.randbytes(length),
            content[other : other + length],
        ]
        changed[at : at + length] = rng.choice(new)
    return bytes(changed)


def parsers(folder: Path) -> dict[str, Parser]:
    def name(content: bytes) -> None:
        text = fsdecode(content[:1000].replace(b"\0", b""))
        path = Path(fsdecode(NAMES[0])) if "%" in text else Path("/", text)
        if written := read_name(path, time_pattern(text) if "%" in text else None).written:
            utc_text(written.unix_s(zone_named("America/Anchorage")))

    def stored(file_name: str, parse: Callable[[Path], object]) -> Callable[[bytes], object]:
        def write_and_parse(content: bytes) -> object:
            (folder / file_name).write_bytes(content)
            return parse(folder / file_name)

        return write_and_parse

    def play(path: Path) -> None:
        with survey(Recording(path), "rail").recording.open() as footage:
            list(footage.frames())

    draw_haul(folder / "whole.mp4", seed=2, seconds=7, size=(96, 54), fps=5)
    video, labels = (folder / "whole.mp4").read_bytes(), (folder / "whole.csv").read_bytes()[:1500]
    return {
        "times in names": Parser(NAMES, name),
        "NMEA": Parser((NMEA,), lambda content: [fix.utc for fix in read_fixes(content.splitlines())]),
        "unfinished MP4": Parser((video[: video.rindex(b"moov") - 4],), stored("x.mp4", play)),
        "sheets of positions": Parser((SHEET,), stored("x.csv", lambda path: read_logs([path]))),
        "sheets of labels": Parser((labels.rpartition(b"\n")[0],), stored("y.csv", read_labels)),
        "GPX": Parser((GPX,), stored("x.gpx", lambda path: read_logs([path]))),
    }


def trials(parser: Parser) -> Iterator[bool]:
    """Whether each was accepted."""
    for rng in map(random.Random, count()):
        content, started_s, is_accepted = damaged(rng.choice(parser.samples), rng), time.thread_time(), False
        try:
            with suppress(HaulwatchError), redirect_stderr(StringIO()):
                parser.parse(content)
                is_accepted = True
        except Exception as error:
            raise AssertionError(content[:400]) from error
        assert time.thread_time() - started_s < SLOWEST_S, content[:400]
        yield is_accepted


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for name, parser in parsers(Path(scratch)).items():
            until_s = time.monotonic() + float(sys.argv[1])
            accepted = list(takewhile(lambda _, until_s=until_s: time.monotonic() < until_s, trials(parser)))  # type: ignore[misc]
            print(f"{name}: {len(accepted)} inputs, {accepted.count(False)} refused with a clear error", flush=True)


if __name__ == "__main__":
    main()
