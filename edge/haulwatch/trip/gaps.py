"""Every period that a camera was not watched."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timezone
from itertools import groupby

from haulwatch.formats.terms import Cause
from haulwatch.formats.times import datetime_of
from haulwatch.trip.clock import TripClock
from haulwatch.trip.fish import UNLISTED
from haulwatch.trip.footage import MAX_JOIN_S, replaced_videos
from haulwatch.trip.log import Log
from haulwatch.trip.records import GapEnd, GapStart, Video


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


def read_gaps(log: Log, clock: TripClock) -> list[Gap]:
    """Less those that a later replay has filled."""
    videos, replaced, ends = log.find(Video), replaced_videos(log), {end.gap: end for end in log.find(GapEnd)}
    read_since = {video.path for video in videos}
    logged = [
        _logged(start, ends.get(start.id, GapEnd(gap=start.id, seconds=None)), clock)
        for start in log.find(GapStart)
        if start.video not in replaced and start.path not in read_since
    ]
    holes = _holes([video for video in videos if video.id not in replaced], clock)
    return logged + sorted(holes, key=lambda gap: gap.start_trip_s or 0)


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


def _holes(videos: list[Video], clock: TripClock) -> Iterator[Gap]:
    """The time between a camera's dated files."""
    dated = sorted(((video.camera, video.unix_s, video) for video in videos if video.unix_s), key=lambda each: each[:2])
    for camera, files in groupby(dated, lambda each: each[0]):
        until_s = None
        for _, start_s, video in files:
            if until_s and start_s - until_s > MAX_JOIN_S:
                yield Gap(
                    camera=camera,
                    source=video.source,
                    cause=Cause.NO_FOOTAGE,
                    detail="before this file",
                    seconds=round(start_s - until_s, 3),
                    start_utc=datetime.fromtimestamp(round(until_s, 3), timezone.utc),
                    end_utc=datetime.fromtimestamp(round(start_s, 3), timezone.utc),
                    start_utc_trust=video.utc_trust,
                    end_utc_trust=video.utc_trust,
                    start_trip_s=clock.at(video.id, until_s - start_s).seconds,
                    end_trip_s=clock.at(video.id, 0).seconds,
                )
            until_s = max(until_s or 0, start_s + video.seconds)
