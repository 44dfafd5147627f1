"""A fish's stills and clip on disk."""

import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from haulwatch.system.disk import sync_folder

FISH_A_FOLDER = 1000


@dataclass(frozen=True)
class StoredFile:
    """`path` is relative to the trip. `box` is JSON: where the fish is in a still."""

    kind: str
    path: str
    bytes: int
    sha256: str
    box: str | None


def store_media(trip: Path, fish: int, stills: Sequence[tuple[bytes, list[float]]], clip: bytes) -> list[StoredFile]:
    """The best still comes first. If one file cannot be written, none is left behind."""
    stem = f"{fish // FISH_A_FOLDER:03}/{fish:06}"
    wanted: list[tuple[str, str, bytes, str | None]] = [
        ("still", f"stills/{stem}{f'-{n + 1}' if n else ''}.jpg", jpeg, json.dumps(box))
        for n, (jpeg, box) in enumerate(stills)
    ]
    wanted += [("clip", f"clips/{stem}.mp4", clip, None)] if clip else []
    # Nothing refers to a file until its fish is committed, so it can be written in place.
    paths = [trip / path for _, path, _, _ in wanted]
    try:
        for place, (_, _, content, _) in zip(paths, wanted, strict=True):
            place.parent.mkdir(parents=True, exist_ok=True)
            with place.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        for folder in {place.parent for place in paths}:
            sync_folder(folder)
    except OSError:
        for place in paths:
            place.unlink(missing_ok=True)
        raise
    return [
        StoredFile(kind, path, len(content), hashlib.sha256(content).hexdigest(), box)
        for kind, path, content, box in wanted
    ]
