"""Replayed files in the log, and the parts of them that could not be read."""

import sqlite3
from itertools import count
from pathlib import Path

from edge.capture.fingerprint import Fingerprint
from edge.log.chain import append
from edge.recordings import Footage


def videos_like(connection: sqlite3.Connection, fingerprint: Fingerprint) -> list[sqlite3.Row]:
    query = """SELECT video.*, bundle_sha256 FROM current_videos AS video JOIN setups ON setups.id = setup
        WHERE head = ?"""
    return connection.execute(query, (fingerprint.head,)).fetchall()


def add_video(
    connection: sqlite3.Connection,
    footage: Footage,
    fingerprint: Fingerprint,
    camera: str,
    setup: int,
    replaces: int | None,
) -> int:
    """A second file of the same name gets a number after its stem."""
    path = footage.path.resolve() if footage.path.is_dir() else footage.path
    name = path.name if path.is_dir() else path.stem
    stems = (name if n == 1 else f"{name}~{n}" for n in count(1))
    query = "SELECT 1 FROM current_videos WHERE stem = ? AND id IS NOT ?"
    return append(
        connection,
        "videos",
        head=fingerprint.head,
        fingerprint=fingerprint.marks,
        replaces=replaces,
        path=str(path.resolve()),
        source=path.name,
        stem=next(stem for stem in stems if not connection.execute(query, (stem, replaces)).fetchone()),
        camera=camera,
        fps=footage.fps,
        setup=setup,
    )


def add_damage(connection: sqlite3.Connection, footage: Footage, video: int, camera: str) -> None:
    for damage in footage.damage:
        place = {"video": video, "camera": camera, "source": footage.path.name}
        gap = append(connection, "gaps", **place, cause="damaged file", time_s=round(damage.start_s, 3))
        if damage.end_s is not None:
            seconds = round(damage.end_s - damage.start_s, 3)
            append(connection, "gap_ends", gap=gap, time_s=round(damage.end_s, 3), seconds=seconds)


def add_unreadable(connection: sqlite3.Connection, path: Path, camera: str) -> None:
    """Meeting the same file again adds nothing."""
    if not connection.execute("SELECT 1 FROM gaps WHERE path = ?", (str(path.resolve()),)).fetchone():
        append(connection, "gaps", path=str(path.resolve()), camera=camera, source=path.name, cause="unreadable file")
