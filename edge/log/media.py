"""A fish's stills and clip on disk."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from edge.storage import replacing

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
    written = []
    try:
        for _, path, content, _ in wanted:
            with replacing(trip / path) as scratch:
                scratch.write_bytes(content)
            written.append(trip / path)
    except OSError:
        for each in written:
            each.unlink()
        raise
    return [
        StoredFile(kind, path, len(content), hashlib.sha256(content).hexdigest(), box)
        for kind, path, content, box in wanted
    ]
