"""The daemon's open trip, with the files that are kept in step with it."""

from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace

from haulwatch.counting.observations import Finding
from haulwatch.counting.paths import rounded
from haulwatch.errors import HaulwatchError
from haulwatch.formats.config import Config
from haulwatch.position.clock import Clock, Moment
from haulwatch.position.track import Place
from haulwatch.reports.catch_sheet import CatchSheet
from haulwatch.reports.spreadsheets import write_gaps
from haulwatch.system.progress import say
from haulwatch.trip.current import Follower
from haulwatch.trip.disk_budget import DiskBudget
from haulwatch.trip.keys import SigningKey
from haulwatch.trip.log import Log
from haulwatch.trip.media import store_media
from haulwatch.trip.records import Count, Event, LoggedObservation, Setup, StoredFile
from haulwatch.trip.summary import add_daily_summary, day_began, write_last_summary
from haulwatch.trip.writing import LOSSES, TripWriter, add_fish
from haulwatch.video.clips import ClipCutter, Piece

DAY_S = 86400


@dataclass(frozen=True)
class LiveFinding:
    """`start` is when it was first seen, and `footage` is what its clip is to be cut from."""

    finding: Finding
    setup: Setup
    start: Moment
    place: Place | None
    footage: Piece | None


class LiveTrip:
    """Belongs to one thread. A method that meets a disk fault may be called again.

    `loss` is what the log last had to say of its own damage or removal.
    """

    def __init__(self, config: Config, clock: Clock) -> None:
        self._config, self._trip, self._clock = config, config.data_dir, clock
        self.writer = TripWriter(self._trip, clock)
        with ExitStack() as on_failure:
            on_failure.callback(self.writer.close)
            self.opened = clock.now()
            self.budget = DiskBudget(self.writer, config.storage)
            self._day_began = day_began(self.writer.log) or self.opened
            self.loss = next(
                (f"{kind}: {e.detail}" for kind in LOSSES if (e := self.writer.log.last(Event, kind=kind))), ""
            )
            on_failure.pop_all()
        self.catch = Counter[str]()
        self.last_fish = ""
        self._sheet = CatchSheet(self._trip)
        self._follower: Follower | None = None
        self._media_fault = False
        self._has_summary_file = False

    def write(self, job: Callable[[Log], object]) -> None:
        with self.writer.transaction() as log:
            job(log)

    def add(self, live: LiveFinding) -> str | None:
        """Returns a fish's announcement."""
        seen, verdict, start = live.finding.observation, live.finding.verdict, live.start
        with self.writer.transaction() as log:
            observation = replace(
                LoggedObservation(**vars(seen), setup=log.add_setup(live.setup), boot_id=start.boot_id),
                start_s=start.time_s,
                end_s=round(seen.end_s, 3),
                utc=start.utc,
                utc_trust=start.utc_trust,
                latitude=live.place.latitude if live.place else None,
                longitude=live.place.longitude if live.place else None,
                boxes=rounded(seen.boxes),
                running=seen.running.round(3),
            )
            if verdict is None:
                log.add(observation)
                return None
            files = self._store_pictures(log, live)
            number = add_fish(log, observation, verdict, files)
        self.budget.media_bytes += sum(file.bytes for file in files)
        self.last_fish = f"{verdict.label}, {verdict.outcome}"
        return f"fish {number}: {seen.camera}, {self.last_fish}, {start.utc or 'time unknown'}"

    def _store_pictures(self, log: Log, live: LiveFinding) -> list[StoredFile]:
        """A fish whose pictures cannot be stored is logged without them."""
        with ClipCutter() as cutter:
            footage = live.footage
            clip = cutter.cut([footage], footage.start_s, live.finding.observation.end_s) if footage else b""
        try:
            files = store_media(self._trip, log.last_id(Count) + 1, live.finding.stills, clip)
        except OSError as error:
            if not self._media_fault:
                log.add(Event(kind="pictures not stored", detail=error.strerror or "", **vars(self._clock.now())))
            self._media_fault = True
            return []
        self._media_fault = False
        return files

    def update_spreadsheets(self) -> None:
        with self.writer.turn() as log:
            follower = self._follower if self._follower and self._sheet.is_as_left else Follower(log)
            # If this fails half way, the next time starts afresh.
            self._follower = None
            if news := follower.news():
                if news.is_whole:
                    self._sheet.write(news.catch, log)
                else:
                    self._sheet.extend(news.catch)
                caught = Counter(fish.label for fish in news.catch.fish if fish.catch)
                self.catch = caught if news.is_whole else self.catch + caught
                if news.gaps is not None:
                    write_gaps(news.gaps, self._trip)
            self._follower = follower

    def close_the_day(self) -> None:
        """Write the daily summary, if the UTC date has moved on or, with no date to go by, a day has passed."""
        now, began = self._clock.now(), self._day_began
        new_date = now.utc and began.utc and now.utc[:10] > began.utc[:10]
        if new_date or (now.seconds_since(began) or 0) >= DAY_S:
            key, day = signing_key(self._config), began.utc[:10] if began.utc else "undated"
            self.write(lambda log: add_daily_summary(log, self._config.vessel, day, now, key))
            self._day_began, self._has_summary_file = now, False
        elif now.seconds_since(began) is None or (now.utc and not began.utc):
            self._day_began = now
        if not self._has_summary_file:
            with self.writer.turn() as log:
                write_last_summary(log, self._trip)
            self._has_summary_file = True


def signing_key(config: Config) -> SigningKey | None:
    """The counting must go on without one."""
    try:
        return SigningKey(config.key_dir)
    except HaulwatchError as error:
        say(f"Nothing can be signed: {error}")
        return None
