"""Each camera's time, from the trip's start to its end: what was watched, and the cause of all the rest."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

from haulwatch.formats.terms import Cause
from haulwatch.trip.catch import Catch, CatchReader
from haulwatch.trip.clock import TripClock
from haulwatch.trip.fish import Fish, Haul, by_haul
from haulwatch.trip.footage import current_videos
from haulwatch.trip.gaps import Gap, cameras_of, read_gaps
from haulwatch.trip.log import Log
from haulwatch.trip.records import Skim
from haulwatch.trip.spans import Spans


@dataclass(frozen=True)
class CameraTime:
    """`watched_s` and the seconds in `unwatched` add up to `seconds`. `unmeasured` counts gaps of unknown length.

    `skimmed_s` is the part of `watched_s` in which only key frames were looked at.
    """

    camera: str
    seconds: float
    watched_s: float
    unwatched: dict[Cause, float]
    unmeasured: int
    skimmed_s: float


class Watching:
    """Where two gaps overlap, the first one's cause stands. One that is still open runs to the last record."""

    def __init__(self, log: Log, clock: TripClock, gaps: list[Gap], catch: Catch) -> None:
        self.clock, self.gaps, self.catch = clock, gaps, catch
        self.end_s = end_s = max([clock.end_s, *(each.trip_s or 0 for each in catch.fish if each.boot_id)])
        videos, own_gaps = defaultdict(list), defaultdict(list)
        skims, decoded = defaultdict(list), defaultdict[str, list[tuple[float, float]]](list)
        for skim in log.find(Skim):
            skims[skim.video].append((skim.start_s, skim.end_s))
        for video in current_videos(log):
            videos[video.camera].append((start_s := clock.at(video.id, 0).seconds, start_s + video.seconds))
            own = Spans([(0, video.seconds)]) - Spans(skims[video.id])
            decoded[video.camera] += [(start_s + first_s, start_s + last_s) for first_s, last_s in own]
        for gap in gaps:
            own_gaps[gap.camera].append(gap)
        # Nothing says what the other cameras were doing during a file that has no time.
        common = [clock.dated_span_s] if videos else [(0, end_s)]
        self.cameras: list[CameraTime] = []
        self.watched: dict[str, Spans] = {}
        self._wholes: list[Spans] = []
        for camera in cameras_of(log):
            whole = watched = Spans(common + videos[camera])
            by_cause, unwatched = defaultdict(list), {}
            for gap in own_gaps[camera]:
                if gap.start_trip_s is not None:
                    by_cause[gap.cause].append((gap.start_trip_s, end_s if gap.is_open else gap.end_trip_s or 0))
            for cause, spans in by_cause.items():
                before_s, watched = watched.seconds, watched - Spans(spans)
                unwatched[cause] = round(before_s - watched.seconds, 3)
            unmeasured = sum(gap.seconds is None and not gap.is_open for gap in own_gaps[camera])
            lost = {cause: seconds for cause, seconds in unwatched.items() if seconds}
            skimmed_s = round(((watched & Spans(videos[camera])) - Spans(decoded[camera])).seconds, 3)
            self.cameras.append(
                CameraTime(camera, round(whole.seconds, 3), round(watched.seconds, 3), lost, unmeasured, skimmed_s)
            )
            self.watched[camera] = watched
            self._wholes.append(whole)

    @classmethod
    def of(cls, log: Log) -> "Watching":
        reader = CatchReader(log)
        catch = reader.read_all()
        return cls(log, reader.clock, read_gaps(log, reader.clock), catch)

    @cached_property
    def hauls(self) -> list[tuple[Haul, list[Fish]]]:
        """As `by_haul` gives them, with the share of each that was watched."""
        return [
            (haul if haul.haul is None else replace(haul, watched=self._share(haul)), fish)
            for haul, fish in by_haul(self.catch.fish, self.catch.bounds)
        ]

    def _share(self, haul: Haul) -> float | None:
        span = Spans([(haul.start_trip_s or 0, haul.end_trip_s or 0)])
        whole_s, watched_s = (sum((span & e).seconds for e in some) for some in (self._wholes, self.watched.values()))
        return round(watched_s / whole_s, 4) if whole_s else None
