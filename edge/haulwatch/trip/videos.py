"""Replayed files in the log, and the parts of them that could not be read."""

import sqlite3
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from haulwatch.formats.times import utc_text
from haulwatch.trip.chain import append
from haulwatch.video.files import Damage
from haulwatch.video.fingerprint import Fingerprint

# Files this close follow one another, since names give whole seconds. The view `holes` has the same figure.
MAX_JOIN_S = 2.0


def videos_like(connection: sqlite3.Connection, fingerprint: Fingerprint, exactly: bool = False) -> list[sqlite3.Row]:
    query = """SELECT video.*, bundle_sha256 FROM current_videos AS video JOIN setups ON setups.id = setup
        WHERE head = ? AND (NOT ? OR fingerprint = ?)"""
    return connection.execute(query, (fingerprint.head, exactly, fingerprint.marks)).fetchall()


def add_video(
    connection: sqlite3.Connection, path: Path, fingerprint: Fingerprint, replaces: int | None, **columns: object
) -> int:
    """A second file of the same name gets a number after its stem."""
    path = path.resolve() if path.is_dir() else path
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
        **columns,
    )


def add_damage(connection: sqlite3.Connection, video: int | None, damage: Sequence[Damage]) -> None:
    file = connection.execute("SELECT * FROM videos WHERE id = ?", (video,)).fetchone()

    def moment(time_s: float) -> dict[str, object]:
        utc = None if file["start_s"] is None else utc_text(file["start_s"] + time_s)
        return {"time_s": round(time_s, 3), "utc": utc, "utc_trust": file["utc_trust"]}

    for each in damage:
        place = {"video": video, "camera": file["camera"], "source": file["source"]}
        gap = append(connection, "gaps", **place, cause="damaged file", **moment(each.start_s))
        if each.end_s is not None:
            append(connection, "gap_ends", gap=gap, seconds=round(each.end_s - each.start_s, 3), **moment(each.end_s))


def add_unreadable(connection: sqlite3.Connection, path: Path, camera: str) -> None:
    """Meeting the same file again adds nothing."""
    if not connection.execute("SELECT 1 FROM gaps WHERE path = ?", (str(path.resolve()),)).fetchone():
        append(connection, "gaps", path=str(path.resolve()), camera=camera, source=path.name, cause="unreadable file")
