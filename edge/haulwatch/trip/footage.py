"""What replay adds to the log besides its fish: the videos, what was not watched in them, and the vessel's track."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from haulwatch.formats.terms import Cause
from haulwatch.formats.times import unix_s_of, utc_text
from haulwatch.position.track import Place, Track
from haulwatch.system.disk import storable
from haulwatch.trip.columns import decoded
from haulwatch.trip.log import Log
from haulwatch.trip.records import Alignment, GapEnd, GapStart, Position, Video
from haulwatch.trip.spans import Spans

# Names give whole seconds, so two times this close may be the same.
MAX_JOIN_S = 1.5
# But rounding never leaves a whole second between two files that follow one another.
MAX_ROUNDING_S = 0.995
FIX_KEPT_EVERY_S = 10.0
SECOND_STREAM = "has more than one video stream, and only one is counted. Save each as a file of its own"


def replaced_videos(log: Log) -> set[int]:
    query = f"SELECT replaces FROM videos WHERE replaces IS NOT NULL AND {log.within(Video)}"
    return {number for (number,) in log.sql.execute(query)}


def first_names(log: Log) -> dict[str, str]:
    """For a camera that was taken for a second one, until a file joined their pictures, the name of the first."""
    query = f"""SELECT DISTINCT first.camera, second.camera FROM alignments
        JOIN videos AS first ON first.id = video JOIN videos AS second ON second.id = earlier
        WHERE {log.within(Alignment)} AND first.camera != second.camera"""
    names: dict[str, str] = {}
    for pair in log.sql.execute(query):
        kept, gone = sorted(names.get(name, name) for name in pair)
        names = {name: kept if first == gone else first for name, first in names.items()} | {gone: kept}
    return names


def current_videos(log: Log, **equal: object) -> list[Video]:
    """Less those that a longer copy has replaced. Each has its camera's first name."""
    replaced, names = replaced_videos(log), first_names(log)
    videos = (video for video in log.find(Video, **equal) if video.id not in replaced)
    return [replace(video, camera=names[video.camera]) if video.camera in names else video for video in videos]


def video_beside(log: Log, camera: str, unix_s: float, earlier: bool, other_than: bytes) -> Video | None:
    """The one that ends, or else begins, at that time. `other_than` is a fingerprint's head."""
    hole = "? - unix_s - seconds" if earlier else "unix_s - ?"
    query = f"SELECT * FROM videos WHERE camera = ? AND {hole} BETWEEN ? AND ? AND head != ? ORDER BY id"
    values = camera, unix_s, -MAX_JOIN_S, MAX_ROUNDING_S, other_than
    found = (decoded(Video, row) for row in log.sql.execute(query, values).fetchall())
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


def landmarks_after(log: Log, video: int) -> list[tuple[int, str, bytes]]:
    """The id, path and landmarks of each later video that has any."""
    query = "SELECT video, path, landmarks FROM signatures JOIN videos ON videos.id = video WHERE video > ? ORDER BY 1"
    return list(map(tuple, log.sql.execute(query, (video,))))


def watched_in(log: Log, video: Video) -> Spans:
    """On its own clock. A gap of unknown length takes up none of that, but spoils a second."""
    query = f"""SELECT gaps.time_s, coalesce(gap_ends.time_s, gaps.time_s + 1)
        FROM gaps LEFT JOIN gap_ends ON gap = gaps.id WHERE video = ? AND {log.within(GapStart)}"""
    return Spans([(0, video.seconds)]) - Spans(map(tuple, log.sql.execute(query, (video.id,))))


def free_stem(log: Log, name: str) -> str:
    """A second file of the same name gets a number after its stem."""
    query, gone = "SELECT id FROM videos WHERE stem = ? COLLATE NOCASE", replaced_videos(log)
    stems = (name if n == 1 else f"{name}~{n}" for n in count(1))
    return next(stem for stem in stems if {number for (number,) in log.sql.execute(query, (stem,))} <= gone)


def moment_in(video: Video, time_s: float) -> dict[str, Any]:
    utc = None if video.unix_s is None else utc_text(video.unix_s + time_s)
    return {"time_s": round(time_s, 3), "utc": utc, "utc_trust": video.utc_trust}


def add_gap_in_video(log: Log, video: Video, cause: Cause, start_s: float, end_s: float | None) -> None:
    gap = log.add(
        GapStart(video=video.id, camera=video.camera, source=video.source, cause=cause, **moment_in(video, start_s))
    )
    if end_s is not None:
        log.add(GapEnd(gap=gap, seconds=round(end_s - start_s, 3), **moment_in(video, end_s)))


def add_unreadable(log: Log, files: Iterable[tuple[Path, str, str]]) -> None:
    """Each file comes with its camera and what is wrong. Meeting the same one again adds nothing."""
    standing = {(gap.path, gap.detail) for gap in unread_files(log)}
    for path, camera, detail in files:
        whole, name = storable(path.resolve()), storable(path.name)
        if standing.isdisjoint({(whole, detail), (whole, None)}):
            log.add(GapStart(path=whole, camera=camera, source=name, cause=Cause.UNREADABLE_FILE, detail=detail))


def unread_files(log: Log) -> list[GapStart]:
    """Less those at whose path, or in whose folder, a video has been read since. A second stream stays unread."""
    gaps = [gap for gap in log.find(GapStart, video=None) if gap.path]
    if not gaps:
        return []
    query = "SELECT kind, record, link FROM chain WHERE kind IN ('gaps', 'videos')"
    links = {(kind, number): link for kind, number, link in log.sql.execute(query)}
    read = {
        str(path): links["videos", video.id]
        for video in log.find(Video)
        for path in (Path(video.path), *Path(video.path).parents)
    }
    return [e for e in gaps if e.detail == SECOND_STREAM or read.get(e.path or "", 0) < links["gaps", e.id]]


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
