"""Where and when a fish was, that a reviewer adds. Each function raises ValueError with a message for the user."""

from collections.abc import Mapping, Sequence
from datetime import timezone
from functools import cached_property
from typing import Any

from haulwatch.errors import did_you_mean
from haulwatch.formats.sheets import seconds_in, whole_number_in
from haulwatch.formats.times import typed_time, utc_text
from haulwatch.trip.fish import by_haul
from haulwatch.trip.footage import current_videos
from haulwatch.trip.gaps import cameras_of
from haulwatch.trip.records import LoggedObservation, Video
from haulwatch.trip.standing import Standing

# A fish from a logbook may have come aboard while no camera was recording.
OUTSIDE_THE_TRIP_S = 86400.0
Whereabouts = dict[str, Any]


class Locator:
    def __init__(self, standing: Standing) -> None:
        self._standing = standing

    @cached_property
    def _videos(self) -> list[Video]:
        return current_videos(self._standing.log)

    def as_seen(self, seen: Sequence[LoggedObservation]) -> Whereabouts:
        first, clock = seen[0], self._standing.clock
        start_s, source = first.start_s, first.video or first.boot_id or ""
        last_s = max(clock.at(each.video or each.boot_id or "", each.end_s).seconds for each in seen)
        return self.at(source, start_s, first.camera) | {
            "end_s": round(start_s + last_s - clock.at(source, start_s).seconds, 3),
            "observations": [each.id for each in seen],
        }

    def at(self, source: int | str, start_s: float, camera: str | None) -> Whereabouts:
        found: Whereabouts = {"boot_id": source, "camera": camera, "utc_trust": "reviewer"}
        for video in (each for each in self._videos if each.id == source):
            trust = video.utc_trust or "another file"
            found = {"video": source, "camera": video.camera, "source": video.source, "utc_trust": trust}
        unix_s = self._standing.clock.unix_s_at(self._standing.clock.at(source, start_s))
        return found | {"start_s": start_s} | ({"utc_trust": None} if unix_s is None else {"utc": utc_text(unix_s)})

    def on_the_timeline(self, camera: str, trip_s: float) -> Whereabouts:
        clock, camera = self._standing.clock, self._camera(camera)
        for video in self._videos:
            if video.camera == camera and 0 <= (start_s := trip_s - clock.at(video.id, 0).seconds) <= video.seconds:
                return self.at(video.id, round(start_s, 3), camera)
        if self._videos or not 0 <= trip_s <= self.last_s:
            raise ValueError(f"{camera} has no footage at that time")
        return self.at(*clock.anchor(trip_s), camera)

    @property
    def last_s(self) -> float:
        """A daemon's trip goes on after its last record."""
        return self._standing.clock.end_s + (0 if self._videos else OUTSIDE_THE_TRIP_S)

    def as_typed(self, row: Mapping[str, str]) -> Whereabouts:
        found: Whereabouts = {"camera": self._camera(row["camera"])} if row.get("camera") else {}
        if row.get("source") or row.get("start_s"):
            video = self._video(row.get("source", ""), found.get("camera"))
            found |= {"video": video.id, "camera": video.camera, "source": video.source}
            if row.get("start_s"):
                if not 0 <= (start_s := seconds_in(row["start_s"], "start_s")) <= video.seconds:
                    raise ValueError(f"start_s is {row['start_s']}, but {video.source} lasts {video.seconds:.0f} s")
                found |= self.at(video.id, start_s, video.camera)
        if row.get("utc") and "utc" not in found:
            found |= {"utc": utc_text(self._unix_s(row["utc"])), "utc_trust": "reviewer"}
        if row.get("haul"):
            found |= self._in_haul(whole_number_in(row["haul"], "haul"), self._standing.time_of(found))
        return found

    def _camera(self, name: str) -> str:
        cameras = cameras_of(self._standing.log)
        for each in (each for each in cameras if each.casefold() == name.casefold()):
            return each
        raise ValueError(f"this trip has no camera {name!r}{did_you_mean(name, list(cameras))}")

    def _video(self, source: str, camera: str | None) -> Video:
        own = [each for each in self._videos if camera in (None, each.camera)]
        named = [each for each in own if source.casefold() in ("", each.source.casefold(), each.stem.casefold())]
        if len(named) == 1:
            return named[0]
        if not self._videos:
            raise ValueError("this trip was not counted from files, so give utc in the place of source and start_s")
        if named:
            raise ValueError(f"{len(named)} videos could be meant; give its source and its camera")
        raise ValueError(f"this trip has no video {source!r}{did_you_mean(source, [each.source for each in own])}")

    def _unix_s(self, cell: str) -> float:
        clock, unix_s = self._standing.clock, typed_time(cell, timezone.utc)
        time = clock.at_unix(unix_s)
        if time and not -OUTSIDE_THE_TRIP_S <= time.seconds <= clock.end_s + OUTSIDE_THE_TRIP_S:
            raise ValueError(f"the utc {cell!r} is more than a day outside this trip")
        return unix_s

    def _in_haul(self, number: int, time_s: float | None) -> Whereabouts:
        """With a moment of it, since its number changes if an earlier haul is added."""
        catch = self._standing.catch
        hauls = {haul.haul: haul for haul, _ in by_haul(catch.fish, catch.bounds) if haul.haul}
        if number not in hauls:
            raise ValueError(f"this trip has no haul {number}" + f"; its last is {max(hauls, default=0)}" * bool(hauls))
        for other in hauls.values() if time_s is not None else ():
            if other.haul != number and (other.start_trip_s or 0) <= (time_s or 0) < (other.end_trip_s or 0):
                raise ValueError(f"that time is in haul {other.haul}, and not in haul {number}")
        if (start_s := hauls[number].start_trip_s) is None:
            return {"haul": number}
        return {"haul": number, "in_haul_at": self._standing.clock.anchor(start_s)}
