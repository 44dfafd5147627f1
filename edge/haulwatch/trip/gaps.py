"""Every period that a camera was not watched."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone

from haulwatch.counting.hauls import TripTime
from haulwatch.formats.config import is_view_of
from haulwatch.formats.terms import Cause
from haulwatch.formats.times import datetime_of
from haulwatch.trip.clock import FIRST_ERA, TripClock
from haulwatch.trip.fish import UNLISTED
from haulwatch.trip.footage import (
    MAX_JOIN_S,
    MAX_ROUNDING_S,
    current_videos,
    moment_in,
    replaced_videos,
    unread_files,
    watched_in,
)
from haulwatch.trip.log import Log
from haulwatch.trip.records import Alignment, GapEnd, GapStart, Setup, Video
from haulwatch.trip.spans import Spans

# What another file leaves of a gap is only rounding, up to this.
LEAST_LEFT_S = 0.5


@dataclass(frozen=True, kw_only=True)
class Gap:
    """One with no end is still open, or of unknown length. The time between two files has no `id`."""

    id: int | None = None
    camera: str
    source: str
    start_s: float | None = None
    end_s: float | None = None
    cause: Cause
    detail: str | None
    seconds: float | None
    start_utc: datetime | None
    end_utc: datetime | None
    start_utc_trust: str | None
    end_utc_trust: str | None
    start_boot_id: str | None = None
    end_boot_id: str | None = None
    start_trip_s: float | None = field(metadata=UNLISTED)
    end_trip_s: float | None = field(metadata=UNLISTED)

    @property
    def is_open(self) -> bool:
        return bool(self.start_boot_id) and not self.end_boot_id


def cameras_of(log: Log) -> list[str]:
    """Those of the videos and the configs."""
    filmed = dict.fromkeys(video.camera for video in current_videos(log))
    configured = [camera["name"] for setup in log.find(Setup) for camera in setup.read_settings()["cameras"]]
    # The daemon has a gap for each camera before it has a setup.
    configured += [gap.camera for gap in log.find(GapStart, video=None, path=None)]
    others = (name for name in configured if not any(is_view_of(each, name) for each in filmed))
    return list(filmed | dict.fromkeys(others))


def read_gaps(log: Log, clock: TripClock) -> list[Gap]:
    """Less what another file of the same pictures has filled."""
    videos, replaced = {video.id: video for video in current_videos(log)}, replaced_videos(log)
    ends, unread, relatives = {end.gap: end for end in log.find(GapEnd)}, set(unread_files(log)), defaultdict(list)
    for each in log.find(Alignment):
        relatives[each.video].append((videos[each.earlier], -each.offset_s))
        relatives[each.earlier].append((videos[each.video], each.offset_s))
    logged = []
    for start in log.find(GapStart):
        if start.video not in replaced and (start.path is None or start in unread):
            start = replace(start, camera=videos[start.video].camera) if start.video else start
            edges = start, ends.get(start.id, GapEnd(gap=start.id, seconds=None))
            pieces = _unfilled(log, *edges, videos[start.video], relatives[start.video]) if start.video else [edges]
            logged += [_logged(*each, clock) for each in pieces]
    holes = (
        _between_files(log, list(videos.values()), clock) if videos else _before_cameras_were_added(log, logged, clock)
    )
    return logged + sorted(holes, key=lambda gap: gap.start_trip_s or 0)


def _unfilled(
    log: Log, start: GapStart, end: GapEnd, video: Video, relatives: list[tuple[Video, float]]
) -> list[tuple[GapStart, GapEnd]]:
    """Each relative comes with its start on the video's clock. Where both have the gap, it is the earlier one's."""
    shown = [
        (zero_s + first_s, zero_s + last_s)
        for other, zero_s in relatives
        for first_s, last_s in ([(0, other.seconds)] if other.id < video.id else watched_in(log, other))
    ]
    whole = start.time_s or 0, end.time_s or (start.time_s or 0) + MAX_JOIN_S
    left = list(Spans([whole]) - Spans(shown))
    if not shown or left == [whole]:
        return [(start, end)]
    return [
        (
            replace(start, **moment_in(video, first_s)),
            replace(end, seconds=round(last_s - first_s, 3), **moment_in(video, last_s)),
        )
        for first_s, last_s in left
        if last_s - first_s > LEAST_LEFT_S and end.time_s is not None
    ]


def _logged(start: GapStart, end: GapEnd, clock: TripClock) -> Gap:
    def trip_s(edge: GapStart | GapEnd) -> float | None:
        source = edge.boot_id or start.video
        return clock.at(source, edge.time_s).seconds if source and edge.time_s is not None else None

    return Gap(
        id=start.id,
        camera=start.camera,
        source=start.source,
        start_s=start.time_s,
        end_s=end.time_s,
        cause=start.cause,
        detail=end.detail or start.detail,
        seconds=end.seconds,
        start_utc=datetime_of(start.utc) if start.utc else None,
        end_utc=datetime_of(end.utc) if end.utc else None,
        start_utc_trust=start.utc_trust,
        end_utc_trust=end.utc_trust,
        start_boot_id=start.boot_id,
        end_boot_id=end.boot_id,
        start_trip_s=trip_s(start),
        end_trip_s=trip_s(end),
    )


def _between_files(log: Log, videos: list[Video], clock: TripClock) -> Iterator[Gap]:
    """For each camera, all of the trip's dated time that none of its files shows."""
    by_camera = defaultdict(list)
    for video in videos:
        by_camera[video.camera].append((clock.at(video.id, 0).seconds, video))
    for camera in cameras_of(log):
        own = sorted(by_camera[camera], key=lambda each: each[0])
        own = [(start_s, video) for start_s, video in own if start_s < clock.dated_span_s[1]]
        if not (by_camera[camera] or clock.is_dated):
            yield _hole(camera, "", "none of its footage was given", None, None, clock)
        for first_s, last_s in Spans([clock.dated_span_s]) - Spans((e, e + video.seconds) for e, video in own):
            place = bisect_left(own, last_s - 1e-3, key=lambda each: each[0])
            if last_s - first_s > (MAX_ROUNDING_S if 0 < place < len(own) else MAX_JOIN_S) and own:
                detail, (_, video) = (
                    ("before this file", own[place]) if place < len(own) else ("after this file", own[-1])
                )
                yield _hole(camera, video.source, detail, (first_s, last_s), video.utc_trust, clock)
            elif not own:
                detail = "its files have no times" if by_camera[camera] else "none of its footage was given"
                yield _hole(camera, "", detail, (first_s, last_s), None, clock)


def _before_cameras_were_added(log: Log, logged: list[Gap], clock: TripClock) -> Iterator[Gap]:
    """Aboard, to the config, in the middle of the trip."""
    setups, firsts = log.find(Setup), {gap.camera: gap for gap in reversed(logged) if gap.start_boot_id}
    from_the_start = {camera["name"] for camera in setups[0].read_settings()["cameras"]} if setups else firsts
    for camera, gap in firsts.items():
        if camera not in from_the_start and (gap.start_trip_s or 0) > MAX_JOIN_S:
            span_s = 0, gap.start_trip_s or 0
            yield _hole(camera, gap.source, "not yet in the config", span_s, gap.start_utc_trust, clock)


def _hole(
    camera: str, source: str, detail: str, span_s: tuple[float, float] | None, trust: str | None, clock: TripClock
) -> Gap:
    def utc_at(trip_s: float | None) -> datetime | None:
        unix_s = None if trip_s is None else clock.unix_s_at(TripTime(trip_s, FIRST_ERA))
        return None if unix_s is None else datetime.fromtimestamp(round(unix_s, 3), timezone.utc)

    first_s, last_s = (round(each, 3) for each in span_s) if span_s else (None, None)
    return Gap(
        camera=camera,
        source=source,
        cause=Cause.NO_FOOTAGE,
        detail=detail,
        seconds=round(span_s[1] - span_s[0], 3) if span_s else None,
        start_utc=utc_at(first_s),
        end_utc=utc_at(last_s),
        start_utc_trust=trust,
        end_utc_trust=trust,
        start_trip_s=first_s,
        end_trip_s=last_s,
    )
