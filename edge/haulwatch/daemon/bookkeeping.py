"""The daemon's open log, with everything that is kept in step with it."""

import sqlite3
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from haulwatch.formats.config import Config
from haulwatch.pipeline import Fish
from haulwatch.position.clock import Clock
from haulwatch.reports.spreadsheets import CATCH, extend_catch, write_catch, write_gaps
from haulwatch.review.catch import read_catch
from haulwatch.system.disk import replacing
from haulwatch.trip.catch_log import Circumstances, Setup, add_fish, live_columns, next_fish_id, setup_id
from haulwatch.trip.chain import head_of
from haulwatch.trip.database import open_connection, transaction
from haulwatch.trip.disk_budget import DiskBudget
from haulwatch.trip.health import add_event, last_summary_moment
from haulwatch.trip.media import store_media
from haulwatch.trip.summary import last_summary, summarise
from haulwatch.video.recent import as_mp4

DAY_S = 86400


def _stamp_of(path: Path) -> tuple[int, int] | None:
    try:
        return path.stat().st_ino, path.stat().st_size
    except FileNotFoundError:
        return None


class Books:
    """Belongs to one thread. Any method may raise sqlite3.Error or OSError, and may then be called again."""

    def __init__(self, config: Config, clock: Clock) -> None:
        self._config, self._trip, self._clock = config, config.data_dir, clock
        self.connection = open_connection(self._trip, write=True)
        self.budget = DiskBudget(self.connection, self._trip, config.storage)
        self.catch = Counter(each.naming.label for each in read_catch(self.connection).records if each.is_catch)
        self.last_fish = ""
        self._unlisted_from: int | None = None
        self._listed_as: tuple[int, int] | None = None
        self._listed_gaps: tuple[int, int] | None = None
        self._media_fault = False
        self._day_began = last_summary_moment(self.connection) or clock.now()

    def write(self, job: Callable[[sqlite3.Connection], object]) -> None:
        with transaction(self.connection):
            job(self.connection)

    def add_fish(self, fish: Fish, setup: Setup, live: Circumstances, footage: bytes) -> str:
        """Returns its announcement. A fish whose pictures cannot be stored is logged without them."""
        clip = as_mp4(footage) if footage else b""
        with transaction(self.connection):
            try:
                files = store_media(self._trip, next_fish_id(self.connection), fish.stills, clip)
                self._media_fault = False
            except OSError as error:
                if not self._media_fault:
                    add_event(self.connection, "pictures not stored", error.strerror or "", self._clock.now())
                files, self._media_fault = [], True
            placing = live_columns(self.connection, live, fish.decision.catch)
            number = add_fish(self.connection, fish, setup_id(self.connection, setup), files, **placing)
        self.budget.media_bytes += sum(file.bytes for file in files)
        self.catch = self.catch + Counter({fish.decision.label: int(fish.decision.catch)})
        self.last_fish = f"{fish.decision.label}, {fish.outcome}"
        return (
            f"fish {number}: {fish.camera}, {fish.decision.label}, {fish.outcome}, {live.start.utc or 'time unknown'}"
        )

    def update_spreadsheets(self) -> None:
        first, self._unlisted_from, following = self._unlisted_from, None, next_fish_id(self.connection)
        # A start or a failed write may find the last row missing or torn, and `report` may have replaced the file.
        if first is None or self._listed_as != _stamp_of(self._trip / CATCH):
            write_catch(read_catch(self.connection), self._trip)
        elif first < following:
            extend_catch(read_catch(self.connection, first_fish=first), self._trip)
        self._unlisted_from, self._listed_as = following, _stamp_of(self._trip / CATCH)
        gaps = tuple(
            self.connection.execute("SELECT (SELECT max(id) FROM gaps), (SELECT max(id) FROM gap_ends)").fetchone()
        )
        if gaps != self._listed_gaps:
            write_gaps(self.connection, self._trip)
            self._listed_gaps = gaps

    def close_the_day(self) -> None:
        """Write the daily summary, if the UTC date has moved on or, with no date to go by, a day has passed."""
        now, began = self._clock.now(), self._day_began
        new_date = now.utc and began.utc and now.utc[:10] > began.utc[:10]
        if not new_date and (now.seconds_since(began) or 0) < DAY_S:
            if now.seconds_since(began) is None or (now.utc and not began.utc):
                self._day_began = now
            return
        day = began.utc[:10] if began.utc else "undated"
        with transaction(self.connection):
            after, last = last_summary(self.connection).get("last_link", 0), head_of(self.connection).link
            text = summarise(self.connection, self._config.vessel, day, after, last)
            with replacing(self._trip / "summaries" / f"{day}-{last}.json") as scratch:
                scratch.write_text(text, encoding="ascii")
            add_event(self.connection, "summary", text, now)
        self._day_began = now
