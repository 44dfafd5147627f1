"""What can be known of a recording before any of it is decoded."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timezone, tzinfo
from pathlib import Path
from typing import Any

from haulwatch.errors import HaulwatchError
from haulwatch.formats.config import Config
from haulwatch.formats.times import time_in
from haulwatch.replay.recordings import Recording
from haulwatch.video.files import UnreadableVideo, VideoFile
from haulwatch.video.fingerprint import Fingerprint

# A date may be spread over this many folders above a file's name.
NAMING_FOLDERS = 4
ZONE_STEP_S, LARGEST_ZONE_S, ROUNDING_S = 900, 14 * 3600, 2.0


@dataclass(frozen=True)
class Survey:
    """`configured_camera` names its camera in the config, and `camera` is what the log calls it.

    `series` is its path less any time, which a camera's files share. `unix_s` counts from 1970.
    `repeated_s` is how much of its beginning the file before it shows too.
    It `follows_a_loss` where the file given before it is unreadable or unfinished.
    """

    recording: Recording
    configured_camera: str
    camera: str
    series: str
    fingerprint: Fingerprint
    fps: float
    frames: int
    seconds: float
    unix_s: float | None
    utc_trust: str | None
    is_unfinished: bool
    repeated_s: float = 0.0
    follows_a_loss: bool = False

    @property
    def path(self) -> Path:
        return self.recording.path

    @property
    def end_unix_s(self) -> float:
        return (self.unix_s or 0) + self.seconds


def survey(recording: Recording, camera: str, zone: tzinfo | None) -> Survey:
    """Raises UnreadableVideo. `zone` is that of the times in names."""
    frames, first_s, last_s = 0, math.inf, -math.inf

    def counted(packets: Iterator[Any]) -> Iterator[Any]:
        nonlocal frames, first_s, last_s
        for packet in packets:
            frames += bool(memoryview(packet).nbytes)
            if getattr(packet, "pts", None) is not None:
                stamp_s = packet.pts * float(packet.time_base)
                first_s, last_s = min(first_s, stamp_s), max(last_s, stamp_s)
            yield packet

    with recording.open() as footage:
        fingerprint = Fingerprint.of(counted(footage.packets()))
        written, unfinished = (
            (footage.written, footage.is_unfinished) if isinstance(footage, VideoFile) else ("", False)
        )
    if not frames:
        raise UnreadableVideo(f"{recording.path}: cannot be read as a video: it holds no pictures", exit_status=1)
    seconds = footage.duration_s or (last_s - first_s + 1 / footage.fps if first_s <= last_s else frames / footage.fps)
    unix_s, series = time_and_series(recording.path, zone)
    start = _likeliest_start(unix_s, time_in(written, timezone.utc), zone)
    return Survey(recording, camera, camera, series, fingerprint, footage.fps, frames, seconds, *start, unfinished)


def time_and_series(path: Path, zone: tzinfo | None = None) -> tuple[float | None, str]:
    name = "/".join(path.absolute().parts[-1 - NAMING_FOLDERS :])
    own_name = time_in(path.name, zone or timezone.utc)
    named = (own_name[0], name.removesuffix(path.name) + own_name[1]) if own_name else None
    return named or _time_in_folders(name, path, zone) or (None, name)


def _time_in_folders(name: str, path: Path, zone: tzinfo | None) -> tuple[float, str] | None:
    """A folder's date goes with a time in the file's name. A folder's own time says nothing of each file in it."""
    found = time_in(name, zone or timezone.utc)
    return found if found and not found[1].endswith(f"/{path.name}") else None


def _likeliest_start(
    named_s: float | None, written: tuple[float, str] | None, zone: tzinfo | None
) -> tuple[float | None, str | None]:
    """A container's time is often that of a later copy, so a name comes first, unless it is the same in local time."""
    if written and named_s is not None and zone is None:
        apart_s = abs(named_s - written[0])
        if apart_s <= LARGEST_ZONE_S and (apart_s + ROUNDING_S) % ZONE_STEP_S <= 2 * ROUNDING_S:
            return written[0], "container"
    if named_s is not None:
        return named_s, "file name"
    return (written[0], "container") if written else (None, None)


def camera_of(path: Path, config: Config) -> str:
    """With several cameras, the one whose name is nearest to the end of the file's path."""
    if len(config.cameras) == 1:
        return config.cameras[0].name
    for part in reversed(path.absolute().parts):
        named = [camera.name for camera in config.cameras if camera.name.casefold() in part.casefold()]
        if named and all(name.casefold() in max(named, key=len).casefold() for name in named):
            return max(named, key=len)
    names = ", ".join(camera.name for camera in config.cameras)
    raise HaulwatchError(f"{path}: cannot tell which camera filmed it; put it in a folder named after one of {names}")
