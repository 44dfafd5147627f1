"""Which haul each replayed or missed fish belongs to."""

import json
import sqlite3
from bisect import bisect
from collections.abc import Sequence

from haulwatch.formats.times import unix_s_of
from haulwatch.review.record import Record

# The number of an unbroken run of undated footage, or 0 for UTC, and a time on that clock.
_Moment = tuple[int, float]


def number_hauls(connection: sqlite3.Connection, records: Sequence[Record]) -> None:
    """A haul ends at a long pause in the model's catch, or where undated footage does. Reviews renumber nothing."""
    beginnings: dict[int, _Moment] = {}
    ends: dict[int, _Moment] = {}
    for video, continues, seconds in connection.execute("SELECT id, continues, seconds FROM videos ORDER BY id"):
        clock, time_s = beginnings[video] = ends.get(continues, (video, 0))
        ends[video] = clock, time_s + seconds
    settings = connection.execute("SELECT settings FROM setups ORDER BY id DESC LIMIT 1").fetchone()
    pause_s = json.loads(settings[0])["haul_pause_s"] if settings else 0
    caught = {str(number) for (number,) in connection.execute("SELECT id FROM current_fish WHERE catch")}

    def moment_of(record: Record) -> _Moment | None:
        if record.utc or record.video is None:
            return (0, unix_s_of(record.utc)) if record.utc else None
        clock, time_s = beginnings[record.video]
        return clock, time_s + (record.start_s or 0)

    def is_near(first: _Moment, second: _Moment) -> bool:
        return first[0] == second[0] and abs(first[1] - second[1]) <= pause_s

    placed = sorted(((moment, r) for r in records if (moment := moment_of(r))), key=lambda pair: pair[0])
    haul, last = max((record.haul or 0 for record in records if record.boot_id), default=0), (-1, 0.0)
    for moment, record in placed:
        if record.id in caught and not record.boot_id:
            haul += not is_near(last, moment)
            record.haul, last = haul, moment
    anchors = [(moment, record.haul or 0) for moment, record in placed if record.id in caught]
    for moment, record in placed:
        if record.haul is None and record.is_catch:
            place = bisect(anchors, (moment, 0))
            near = [
                (abs(at[1] - moment[1]), n) for at, n in anchors[max(place - 1, 0) : place + 1] if is_near(at, moment)
            ]
            record.haul = min(near)[1] if near else None
