"""A fish's stills and clip on disk."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from edge.storage import replacing

STILL_QUALITY = 90
FISH_A_FOLDER = 1000


@dataclass(frozen=True)
class StoredFile:
    """`path` is relative to the trip."""

    kind: str
    path: str
    bytes: int
    sha256: str


def as_jpeg(picture: np.ndarray) -> bytes:
    return cv2.imencode(".jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, STILL_QUALITY])[
        1
    ].tobytes()


def store_media(trip: Path, fish: int, stills: Sequence[np.ndarray], clip: bytes) -> list[StoredFile]:
    """The best still comes first. If one file cannot be written, none is left behind."""
    stem = f"{fish // FISH_A_FOLDER:03}/{fish:06}"
    wanted = [("still", f"stills/{stem}{f'-{n + 1}' if n else ''}.jpg", as_jpeg(each)) for n, each in enumerate(stills)]
    wanted += [("clip", f"clips/{stem}.mp4", clip)] if clip else []
    written = []
    try:
        for _, path, content in wanted:
            with replacing(trip / path) as scratch:
                scratch.write_bytes(content)
            written.append(trip / path)
    except OSError:
        for each in written:
            each.unlink()
        raise
    return [StoredFile(kind, path, len(content), hashlib.sha256(content).hexdigest()) for kind, path, content in wanted]
