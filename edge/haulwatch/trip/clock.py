"""The trip's one clock, on which every video and every boot has a place.

It is worked out from the log and never stored in a record, since a file that is found later, or a first GPS fix,
says more about when the earlier records were.
"""

from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence

from haulwatch.counting.hauls import TripTime
from haulwatch.formats.times import unix_s_of
from haulwatch.trip.log import Log
from haulwatch.trip.records import Alignment, Event, GapEnd, GapStart, Position, Record, Video

# The records that it is worked out from, besides the videos.
MADE_ABOARD: tuple[type[Record], ...] = (Event, Position, GapStart, GapEnd)
# That of every dated video, and else of whatever came first.
FIRST_ERA = 1
_BEST_TRUST_FIRST = ("gps", "gps-held", "system", "system-held")


class TripClock:
    """It starts at 0, and keeps true time wherever UTC is known. Elsewhere it goes straight on, in a new era."""

    def __init__(self, log: Log) -> None:
        # Where 0 seconds of each video, by id, and of each boot falls.
        self._zeros: dict[int | str, TripTime] = {}
        # When each of those began, on its own clock.
        self._firsts_s: dict[int | str, float] = {}
        # From each of these Unix times on, where 0 seconds of Unix time falls.
        self._dates: list[tuple[float, TripTime]] = []
        self._end = TripTime(0.0, FIRST_ERA - 1)
        # From the first dated video's start to the last one's end.
        self.dated_span_s = 0.0, 0.0
        videos = log.find(Video)
        for video in sorted(videos, key=lambda each: each.unix_s or 0):
            if video.unix_s is not None:
                self._lay(video.id, 0, video.seconds, video.unix_s, may_overlap=True)
        self._lay_undated(videos, log.find(Alignment))
        self._lay_boots(log)

    @property
    def is_dated(self) -> bool:
        return bool(self._dates)

    @property
    def end_s(self) -> float:
        return self._end.seconds

    def unix_s_at(self, time: TripTime) -> float | None:
        return next((time.seconds - zero.seconds for _, zero in self._dates if zero.era == time.era), None)

    def at(self, source: int | str, time_s: float) -> TripTime:
        """`source` is a video's id or a boot's."""
        zero_s, era = self._zeros.setdefault(source, TripTime(self._end.seconds, self._end.era + 1))
        return TripTime(round(zero_s + time_s, 3), era)

    def at_unix(self, unix_s: float) -> TripTime | None:
        if not self._dates:
            return None
        dates = sorted(self._dates)
        zero_s, era = dates[max(bisect(dates, unix_s, key=lambda each: each[0]) - 1, 0)][1]
        return TripTime(round(zero_s + unix_s, 3), era)

    @property
    def beginnings(self) -> list[tuple[float, int | str]]:
        """When each video and boot began, in order."""
        began = ((zero.seconds + self._firsts_s.get(source, 0), source) for source, zero in self._zeros.items())
        return sorted(began, key=lambda each: each[0])

    def anchor(self, seconds: float) -> tuple[int | str, float]:
        """That moment as a source and a time on its clock, which no file that is found later can move."""
        began = self.beginnings
        source = began[max(bisect(began, seconds, key=lambda each: each[0]) - 1, 0)][1]
        return source, round(seconds - self._zeros[source].seconds, 3)

    def keeps_the_times_of(self, earlier: "TripClock") -> bool:
        return earlier._zeros.items() <= self._zeros.items() and earlier._dates == self._dates

    def _lay(self, source: int | str, first_s: float, last_s: float, unix_s: float | None, may_overlap: bool) -> None:
        """Its own seconds run from `first_s` to `last_s`, and its 0 is at `unix_s`."""
        zero = TripTime(self._end.seconds - first_s, self._end.era + 1)
        if unix_s is not None:
            epoch = self._dates[-1][1] if self._dates else None
            # A boot that seems to begin before the last one ended has had a wrong date, or the last one has.
            if epoch and (may_overlap or epoch.seconds + unix_s + first_s >= self._end.seconds):
                zero = TripTime(epoch.seconds + unix_s, epoch.era)
            if epoch is None or zero.era != epoch.era:
                self._dates.append((unix_s + first_s, TripTime(zero.seconds - unix_s, zero.era)))
        self._zeros[source], self._firsts_s[source] = zero, first_s
        self._end = TripTime(max(self._end.seconds, zero.seconds + last_s), max(self._end.era, zero.era))

    def _lay_undated(self, videos: Sequence[Video], alignments: Sequence[Alignment]) -> None:
        """Those that follow or overlap one another share an era, which is the dated one if any of them has a time."""
        lengths_s, beside = {video.id: video.seconds for video in videos}, defaultdict(list)
        follow = [(video.id, video.continues, lengths_s[video.continues]) for video in videos if video.continues]
        for later, earlier, offset_s in [*follow, *((each.video, each.earlier, each.offset_s) for each in alignments)]:
            beside[earlier].append((later, offset_s))
            beside[later].append((earlier, -offset_s))

        def spread(starts_s: dict[int, float]) -> tuple[float, float]:
            """Adds all that lie beside those, and returns the span of them all."""
            for number in (waiting := list(starts_s)):
                for other, offset_s in beside[number]:
                    if other not in starts_s:
                        starts_s[other] = starts_s[number] + offset_s
                        waiting.append(other)
            return min(starts_s.values()), max(start_s + lengths_s[number] for number, start_s in starts_s.items())

        if starts_s := {video.id: self._zeros[video.id].seconds for video in videos if video.id in self._zeros}:
            self.dated_span_s = spread(starts_s)
            self._zeros |= {number: TripTime(start_s, self._end.era) for number, start_s in starts_s.items()}
            self._end = TripTime(self.dated_span_s[1], self._end.era)
        for video in videos:
            if video.id not in self._zeros:
                self._lay(video.id, *spread(starts_s := {video.id: 0.0}), None, may_overlap=False)
                zero_s, era = self._zeros[video.id]
                self._zeros |= {number: TripTime(zero_s + start_s, era) for number, start_s in starts_s.items()}

    def _lay_boots(self, log: Log) -> None:
        moments = " UNION ALL ".join(
            f"SELECT boot_id, time_s, utc, utc_trust FROM {kind.table} WHERE boot_id IS NOT NULL AND {log.within(kind)}"
            for kind in MADE_ABOARD
        )
        query = f"SELECT boot_id, min(time_s), max(time_s) FROM ({moments}) GROUP BY boot_id"
        spans = {boot: span for boot, *span in log.sql.execute(query)}
        # With one min(), SQLite takes the other columns from the row that has it.
        query = f"SELECT boot_id, utc_trust, min(time_s), utc FROM ({moments}) WHERE utc IS NOT NULL GROUP BY 1, 2"
        dates = {(boot, trust): unix_s_of(utc) - time_s for boot, trust, time_s, utc in log.sql.execute(query)}
        query = f"SELECT boot_id FROM events WHERE {log.within(Event)} GROUP BY boot_id ORDER BY min(id)"
        for boot in dict.fromkeys([*(row[0] for row in log.sql.execute(query)), *spans]):
            unix_s = next((dates[boot, trust] for trust in _BEST_TRUST_FIRST if (boot, trust) in dates), None)
            self._lay(boot, spans[boot][0], spans[boot][1], unix_s, may_overlap=False)
