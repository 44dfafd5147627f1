"""A reel's way into the trip: it grows in the spool, is closed, is logged, and only then moves to footage/.

In the spool, a note beside each reel says whose it is and how far it has come. So whoever comes after a kill can
carry on from any step.
"""

import json
import os
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import av

from haulwatch.system.disk import clear_scratch, sha256_of, sync, write_whole
from haulwatch.trip.log import Log
from haulwatch.trip.media import reel_path
from haulwatch.trip.records import Reel, StoredFile
from haulwatch.trip.writing import TripWriter
from haulwatch.video.chain import ANY_TAGS

SPOOL = ".spool"


@dataclass(frozen=True)
class _Note:
    """Until its reel is closed, it has no `sha256`."""

    camera: str
    boot_id: str
    start_s: float
    end_s: float = 0
    bytes: int = 0
    sha256: str = ""


def begin_reel(trip: Path, camera: str, boot_id: str, start_s: float) -> Path:
    reel = trip / SPOOL / f"{uuid.uuid4().hex}.ts"
    reel.parent.mkdir(exist_ok=True)
    reel.touch()
    _write_note(reel, _Note(camera, boot_id, round(start_s, 3)))
    return reel


def extend_reel(reel: Path, content: bytes) -> None:
    with reel.open("r+b") as file:
        file.seek(0, os.SEEK_END)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def close_reel(reel: Path, may_be_torn: bool) -> None:
    """One that `may_be_torn` loses its last picture. One that cannot be closed is deleted, to free the disk."""
    note = _note_of(reel)
    with suppress(OSError):
        if note and (seconds := _trim(reel, may_be_torn)):
            end_s, size = round(note.start_s + seconds, 3), reel.stat().st_size
            _write_note(reel, replace(note, end_s=end_s, bytes=size, sha256=sha256_of(reel)))
            return
    for path in (reel.with_suffix(".json"), reel):
        path.unlink(missing_ok=True)


def close_abandoned_reels(trip: Path) -> None:
    """Only while none is being written."""
    clear_scratch(trip / SPOOL)
    for reel in {path.with_suffix(".ts") for path in (trip / SPOOL).glob("[!.]*")} - _closed_reels(trip).keys():
        close_reel(reel, may_be_torn=True)


def log_closed_reels(writer: TripWriter, on_logged: Callable[[int], None] = lambda size: None) -> None:
    """`on_logged` hears how many bytes the log has gained, even if moving them then fails."""
    trip, added = writer.trip, 0
    if not _closed_reels(trip):
        return
    with writer.turn() as log:
        closed = _closed_reels(trip)
        # Any that were logged just before a kill are the log's last.
        last = log.last_id(Reel)
        logged = [each for number in range(last, last - len(closed), -1) for each in log.find(Reel, id=number)]
        numbers = {(each.camera, each.boot_id, each.start_s): each.id for each in logged}
        with writer.transaction():
            for reel, note in closed.items():
                if (key := (note.camera, note.boot_id, note.start_s)) not in numbers and reel.exists():
                    numbers[key], added = _add(log, note), added + note.bytes
        on_logged(added)
        for reel, note in closed.items():
            if reel.exists():
                target = trip / reel_path(numbers[note.camera, note.boot_id, note.start_s])
                target.parent.mkdir(parents=True, exist_ok=True)
                reel.replace(target)
                sync(target.parent)
        for reel in closed:
            reel.with_suffix(".json").unlink(missing_ok=True)


def is_in_the_spool(trip: Path, sha256: str) -> bool:
    return any(note.sha256 == sha256 and reel.exists() for reel, note in _closed_reels(trip).items())


def _add(log: Log, note: _Note) -> int:
    path = reel_path(log.last_id(Reel) + 1)
    file = StoredFile(fish=0, kind="footage", path=path, bytes=note.bytes, sha256=note.sha256, box=None, merit=None)
    return log.add(
        Reel(file=log.add(file), camera=note.camera, boot_id=note.boot_id, start_s=note.start_s, end_s=note.end_s)
    )


def _trim(reel: Path, may_be_torn: bool) -> float:
    """Returns its length in seconds, which is 0 where it has under two pictures."""
    pictures: list[tuple[float, float, int]] = []
    # A power cut can leave zeros at its end, and what comes before them is good.
    with suppress(av.FFmpegError, IndexError), av.open(str(reel), "r", "mpegts", **ANY_TAGS) as stream:
        for packet in stream.demux(stream.streams.video[0]):
            if packet.pts is not None and (tick_s := float(packet.time_base or 0)):
                decoded = packet.pts if packet.dts is None else packet.dts
                pictures.append((packet.pts * tick_s, decoded * tick_s, packet.pos or 0))
    if may_be_torn and pictures:
        os.truncate(reel, pictures.pop()[2])
        sync(reel)
    if len(pictures) < 2:
        return 0
    # Pictures may be missing from before the last one shown, so the step is that between decodings.
    shown_s, decoded_s, _ = zip(*pictures, strict=True)
    return max(shown_s) - shown_s[0] + (decoded_s[-1] - decoded_s[0]) / (len(pictures) - 1)


def _closed_reels(trip: Path) -> dict[Path, _Note]:
    """Oldest first."""
    reels = (path.with_suffix(".ts") for path in (trip / SPOOL).glob("[!.]*.json"))
    closed = [(reel, note) for reel in reels if (note := _note_of(reel)) and note.sha256]
    return dict(sorted(closed, key=lambda each: each[1].start_s))


def _note_of(reel: Path) -> _Note | None:
    with suppress(FileNotFoundError, ValueError, TypeError):
        return _Note(**json.loads(reel.with_suffix(".json").read_bytes()))
    return None


def _write_note(reel: Path, note: _Note) -> None:
    write_whole(reel.with_suffix(".json"), json.dumps(asdict(note)))
