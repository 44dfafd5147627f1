"""What replay adds to the log besides its fish: the videos, what was not watched in them, and the vessel's track."""

import math
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path
from typing import Any

from haulwatch.formats.terms import Cause
from haulwatch.formats.times import unix_s_of, utc_text
from haulwatch.position.track import Place, Track
from haulwatch.trip.columns import decoded
from haulwatch.trip.log import Log
from haulwatch.trip.records import GapEnd, GapStart, Position, Video

# Files this close follow one another, since names give whole seconds.
MAX_JOIN_S = 2.0
FIX_KEPT_EVERY_S = 10.0


def replaced_videos(log: Log) -> set[int]:
    query = f"SELECT replaces FROM videos WHERE replaces IS NOT NULL AND {log.within(Video)}"
    return {number for (number,) in log.sql.execute(query)}


def current_videos(log: Log, **equal: object) -> list[Video]:
    """Less those that a longer copy has replaced."""
    replaced = replaced_videos(log)
    return [video for video in log.find(Video, **equal) if video.id not in replaced]


def video_beside(log: Log, camera: str, unix_s: float, earlier: bool, other_than: bytes) -> Video | None:
    """The one that ends, or else begins, at that time. `other_than` is a fingerprint's head."""
    edge = "unix_s + seconds" if earlier else "unix_s"
    query = f"SELECT * FROM videos WHERE camera = ? AND abs({edge} - ?) <= ? AND head != ? ORDER BY id"
    found = (decoded(Video, row) for row in log.sql.execute(query, (camera, unix_s, MAX_JOIN_S, other_than)).fetchall())
    return next((video for video in found if video.id not in replaced_videos(log)), None)


def videos_between(log: Log, first_unix_s: float, last_unix_s: float) -> list[Video]:
    """The current ones that show any of that time, from any camera."""
    query, replaced = "SELECT * FROM videos WHERE unix_s < ? AND unix_s + seconds > ?", replaced_videos(log)
    rows = log.sql.execute(query, (last_unix_s, first_unix_s)).fetchall()
    return [decoded(Video, row) for row in rows if row["id"] not in replaced]


def observations_between(log: Log, video: int, first_s: float, last_s: float) -> list[int]:
    """Those that began then."""
    query = "SELECT id FROM observations WHERE video = ? AND start_s >= ? AND start_s < ?"
    return [number for (number,) in log.sql.execute(query, (video, first_s, last_s))]


def free_stem(log: Log, name: str, replacing: int | None) -> str:
    """A second file of the same name gets a number after its stem."""
    query, gone = "SELECT id FROM videos WHERE stem = ? COLLATE NOCASE", replaced_videos(log) | {replacing}
    stems = (name if n == 1 else f"{name}~{n}" for n in count(1))
    return next(stem for stem in stems if {number for (number,) in log.sql.execute(query, (stem,))} <= gone)


def add_gap_in_video(log: Log, video: Video, cause: Cause, start_s: float, end_s: float | None) -> None:
    def at(time_s: float) -> dict[str, Any]:
        utc = None if video.unix_s is None else utc_text(video.unix_s + time_s)
        return {"time_s": round(time_s, 3), "utc": utc, "utc_trust": video.utc_trust}

    gap = log.add(GapStart(video=video.id, camera=video.camera, source=video.source, cause=cause, **at(start_s)))
    if end_s is not None:
        log.add(GapEnd(gap=gap, seconds=round(end_s - start_s, 3), **at(end_s)))


def add_unreadable(log: Log, files: Iterable[tuple[Path, str]]) -> None:
    """Each file comes with its camera. Meeting the same one again adds nothing."""
    for path, camera in files:
        if not log.last(GapStart, path=str(path.resolve())):
            log.add(GapStart(path=str(path.resolve()), camera=camera, source=path.name, cause=Cause.UNREADABLE_FILE))


def add_fixes(log: Log, dated: Mapping[float, Place]) -> None:
    """Fixes by seconds since 1970, thinned. Those that the log has already are passed over."""
    times_s = sorted(dated)
    known, kept_s = {utc for (utc,) in log.sql.execute("SELECT utc FROM positions")}, -math.inf
    for time_s, next_s in zip(times_s, [*times_s[1:], math.inf], strict=False):
        if next_s - kept_s > FIX_KEPT_EVERY_S:
            kept_s, (latitude, longitude), utc = time_s, dated[time_s], utc_text(time_s)
            if utc not in known:
                log.add(Position(latitude=round(latitude, 6), longitude=round(longitude, 6), utc=utc, utc_trust="gps"))


def vessel_track(log: Log) -> Track:
    """By seconds since 1970."""
    query = (
        f"SELECT utc, latitude, longitude FROM positions WHERE utc IS NOT NULL AND {log.within(Position)} ORDER BY 1"
    )
    return [(unix_s_of(utc), Place(*place)) for utc, *place in log.sql.execute(query)]
