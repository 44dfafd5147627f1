"""The daemon's open trip, with the files that are kept in step with it."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace

from haulwatch.counting.counter import Counter
from haulwatch.counting.deck import ON_THE_SEA
from haulwatch.counting.observations import Finding
from haulwatch.counting.passages import Passage, Seen
from haulwatch.counting.paths import rounded
from haulwatch.daemon.totals import Totals
from haulwatch.errors import HaulwatchError
from haulwatch.formats.config import Config
from haulwatch.formats.terms import Measuring
from haulwatch.position.clock import Clock, Moment
from haulwatch.position.track import Place
from haulwatch.reports.catch_sheet import CatchSheet
from haulwatch.reports.spreadsheets import write_gaps
from haulwatch.system.progress import say
from haulwatch.trip.current import Follower
from haulwatch.trip.disk_budget import DiskBudget
from haulwatch.trip.fish_writer import Change, FishWriter
from haulwatch.trip.keys import SigningKey
from haulwatch.trip.log import Log
from haulwatch.trip.records import Amendment, Event, LoggedObservation, Revision, Setup
from haulwatch.trip.reels import log_closed_reels
from haulwatch.trip.summary import add_daily_summary, day_began, write_last_summary
from haulwatch.trip.tally import Tally, last_boots
from haulwatch.trip.writing import LOSSES, TripWriter
from haulwatch.video.clips import ClipCutter, Piece

DAY_S = 86400
WRONG_DECK = "wrong deck"


@dataclass(frozen=True)
class LiveFinding:
    """`start` is when it was first seen, and `footage` is what its clip is to be cut from."""

    finding: Finding
    setup: Setup
    counter: Counter
    start: Moment
    place: Place | None
    footage: Piece | None


class LiveTrip:
    """Belongs to one thread. A method that meets a disk fault may be called again.

    `loss` is what the log last had to say of its own damage or removal. `unfamiliar` says of each camera whether
    its picture was, at its last fish, and `moved` whether it had left its calibration.
    """

    def __init__(self, config: Config, clock: Clock, inherited: Sequence[Passage] = ()) -> None:
        self._inherited = list(inherited)
        self._config, self._trip, self._clock = config, config.data_dir, clock
        self.writer = TripWriter(self._trip, clock)
        with ExitStack() as on_failure:
            on_failure.callback(self.writer.close)
            self.opened = clock.now()
            self.budget = DiskBudget(self.writer, config)
            self._day_began = day_began(self.writer.log) or self.opened
            self.loss = next(
                (f"{kind}: {e.detail}" for kind in LOSSES if (e := self.writer.log.last(Event, kind=kind))), ""
            )
            on_failure.pop_all()
        self.totals = Totals()
        self.unfamiliar: dict[str, bool] = {}
        self.moved: dict[str, bool] = {}
        self._tally: Tally | None = None
        self._tallied_revision = 0
        self._latest: tuple[int, Piece | None] = 0, None
        self.last_fish = ""
        self._sheet = CatchSheet(self._trip)
        self._follower: Follower | None = None
        self._media_fault = False
        self._has_summary_file = False

    @property
    def last_passages(self) -> list[Passage]:
        """For the next trip to inherit, since a fish may be on the line as this one ends."""
        return self._tally.sealed if self._tally else self._inherited

    def write(self, job: Callable[[Log], object]) -> None:
        with self.writer.transaction() as log:
            job(log)

    def add(self, live: LiveFinding) -> list[str]:
        """Returns what there is to announce."""
        seen, start = live.finding.observation, live.start
        with self.writer.transaction() as log:
            tally = self._take_tally(log, live.counter)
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
            self._latest = tally.add(observation, live.finding.stills), live.footage
            tally.writer.picture_fault = None
            changes = tally.settle(observation.setup)
            if (fault := tally.writer.picture_fault) and not self._media_fault:
                log.add_event("pictures not stored", fault.strerror or "", self._clock.now())
            for camera in tally.decks_on_the_sea:
                if not log.last(Event, kind=WRONG_DECK, detail=(detail := f"{camera}: {ON_THE_SEA}")):
                    log.add_event(WRONG_DECK, detail, self._clock.now())
                    say(detail)
            announcements = [line for change in changes for line in self._announcements(log, change)]
        self._tally, self._latest = tally, (0, None)
        for change in changes:
            self._media_fault = fault is not None
            self.budget.count(sum(file.bytes for file in change.files))
            self.last_fish = f"{change.record.label}, {change.record.outcome}"
            self.unfamiliar[seen.camera] = bool(change.record.is_unfamiliar)
            self.moved[seen.camera] = change.record.length_method == Measuring.MOVED
        return announcements

    def _take_tally(self, log: Log, counter: Counter) -> Tally:
        """It is put back only after a commit, so that one which is ahead of the log is never used again."""
        tally, self._tally, revision = self._tally, None, log.last_id(Revision)
        if tally is None or tally.counter is not counter or revision != self._tallied_revision:
            self._tallied_revision = revision
            zeros, earlier = last_boots(log, self._clock.now())
            tally = Tally(FishWriter(log, self._trip, self._clip, may_fail=True), counter, zeros)
            tally.recall(earlier)
            tally.inherit(self._inherited)
        return tally

    def _clip(self, seen: Sequence[Seen]) -> tuple[bytes, float]:
        """Only the footage of the latest observation is at hand."""
        number, footage = self._latest
        latest = next((each for each in seen if each.id == number), None)
        with ClipCutter() as cutter:
            return cutter.cut([footage], footage.start_s, latest.end_s) if footage and latest else (b"", 0)

    def _announcements(self, log: Log, change: Change) -> list[str]:
        said, [first] = change.record, log.find(LoggedObservation, id=change.record.observation)
        opening = "amended fish" if isinstance(said, Amendment) else "fish"
        return [
            *(f"merged fish {number} into {change.fish}" for number in change.merged),
            f"{opening} {change.fish}: {first.camera}, {said.label}, {said.outcome}, {first.utc or 'time unknown'}",
        ]

    def log_reels(self) -> None:
        log_closed_reels(self.writer, self.budget.count)

    def update_spreadsheets(self) -> None:
        with self.writer.turn() as log:
            follower = self._follower if self._follower and self._sheet.is_as_left else Follower(log)
            # If this fails half way, the next time starts afresh.
            self._follower = None
            if news := follower.news():
                if not (news.is_whole or self._sheet.can_take(news.catch)):
                    news = (follower := Follower(log)).news() or news
                if news.is_whole:
                    self._sheet.write(news.catch, log)
                else:
                    self._sheet.extend(news.catch)
                self.totals.add(news)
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
