"""What can be known of a recording before any of it is decoded."""

import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timezone
from itertools import islice
from pathlib import Path
from typing import Any

from haulwatch.formats.times import time_in
from haulwatch.replay.names import Name, read_name
from haulwatch.replay.recordings import Recording
from haulwatch.video.files import UnreadableVideo, VideoFile
from haulwatch.video.fingerprint import PACKETS_A_MARK, Fingerprint
from haulwatch.video.timing import measure


@dataclass(frozen=True)
class Survey:
    """`configured_camera` names its camera in the config, and `camera` is what the log calls it.

    `written_s` is the time that its container states, and `unix_s` the start that `dating` settles on, both from 1970.
    `jumped_s` of its `seconds` lie in jumps of its timestamps. If it `is_restamped`, those cannot be gone by.
    It `follows_a_loss` where the file given before it is unreadable or unfinished.
    """

    recording: Recording
    configured_camera: str
    camera: str
    name: Name
    fingerprint: Fingerprint
    fps: float
    frames: int
    seconds: float
    jumped_s: float = 0.0
    is_restamped: bool = False
    written_s: float | None = None
    is_unfinished: bool = False
    other_streams: int = 0
    unix_s: float | None = None
    utc_trust: str | None = None
    follows_a_loss: bool = False
    time_pattern: re.Pattern[str] | None = None

    @property
    def path(self) -> Path:
        return self.recording.path

    @property
    def end_unix_s(self) -> float:
        return (self.unix_s or 0) + self.seconds


def survey(recording: Recording, camera: str, pattern: re.Pattern[str] | None = None, briefly: bool = False) -> Survey:
    """Raises UnreadableVideo. `briefly`, a file that states its length is read no further than its first pictures."""
    frames, stamps_s = 0, array("d")

    def counted(packets: Iterator[Any]) -> Iterator[Any]:
        nonlocal frames
        for packet in packets:
            frames += bool(memoryview(packet).nbytes)
            if getattr(packet, "pts", None) is not None:
                stamps_s.append(packet.pts * float(packet.time_base))
            yield packet

    with recording.open() as footage:
        most = 2 * PACKETS_A_MARK if briefly and footage.duration_s else None
        fingerprint = Fingerprint.of(islice(counted(footage.packets()), most))
    if not frames:
        raise UnreadableVideo(f"{recording.path}: cannot be read as a video: it holds no pictures", exit_status=1)
    name, seconds, facts = read_name(recording.path, pattern), footage.duration_s or 0, dict[str, Any]()
    if isinstance(footage, VideoFile):
        length = measure(() if footage.is_raw else stamps_s, frames, footage.fps)
        seconds, written = seconds if seconds and not length.is_restamped else length.seconds, time_in(footage.written)
        facts = {
            "jumped_s": length.jumped_s,
            "is_restamped": length.is_restamped,
            "written_s": written and written.unix_s(timezone.utc),
            "is_unfinished": footage.is_unfinished,
            "other_streams": footage.other_streams,
        }
    return Survey(
        recording, camera, camera, name, fingerprint, footage.fps, frames, seconds, time_pattern=pattern, **facts
    )
