"""A played stretch's place in the trip: its videos, and where the logged ones lie beside it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, count
from pathlib import Path

import numpy as np

from haulwatch.replay.archive import NAME_ERROR_S, Relative
from haulwatch.replay.names import read_name
from haulwatch.replay.stretches import Stretch
from haulwatch.replay.survey import Survey
from haulwatch.system.disk import storable
from haulwatch.system.progress import say
from haulwatch.trip.clock import TripClock
from haulwatch.trip.footage import MAX_JOIN_S, current_videos, first_names, free_stem, video_beside, videos_between
from haulwatch.trip.log import Log
from haulwatch.trip.records import Alignment, Video
from haulwatch.video.signature import STEP_S

# What the log has of this much time on either side is taken into account.
REACH_S = 300.0
# A track this near to the edge of what another file showed may have been cut short there.
EDGE_S = 1.0
A_COPY, MOVED_SHARE = 0.9, 0.3


class Placing:
    """It adds the videos to the log. `stretch` has the camera and the times that its relatives' pictures show."""

    def __init__(self, log: Log, stretch: Stretch, relatives: Sequence[Sequence[Relative]], setup: int) -> None:
        self._log, self._setup = log, setup
        if name := self._name_of_another_view(stretch, relatives):
            stretch, relatives = replace(stretch, files=[replace(each, camera=name) for each in stretch.files]), ()
        # Where each relative and each file begins, on the stretch's clock. Pictures are more exact than names.
        self._related: dict[Video, float] = {}
        self.offsets_s, offset_s = list[float](), 0.0
        for file, some in zip(stretch.files, relatives or [()] * len(stretch.files), strict=True):
            offset_s = next((self._related[e.video] + e.offset_s for e in some if e.video in self._related), offset_s)
            self._related = {each.video: offset_s - each.offset_s for each in some} | self._related
            self.offsets_s.append(offset_s)
            offset_s += file.seconds
        shown = sum(max((int(each.watched.sum()) for each in some), default=0) for some in relatives)
        self.stretch = self._as_its_relatives_have_it(stretch, STEP_S * shown / stretch.seconds)
        self._before, self._after = self._neighbour(earlier=True), self._neighbour(earlier=False)
        self.videos: list[Video] = []
        for file in self.stretch.files:
            self.videos.append(self._add_video(file, continues=self.videos[-1] if self.videos else self._before))
        self._watched, self._moved = np.zeros((2, round(stretch.seconds / STEP_S) if self._related else 0), bool)
        for file, video, offset_s, some in zip(stretch.files, self.videos, stretch.offsets_s, relatives, strict=False):
            for each in some:
                log.add(Alignment(video=video.id, earlier=each.video.id, offset_s=each.offset_s))
                for whole, part in ((self._watched, each.watched), (self._moved, each.moved)):
                    own = whole[round(offset_s / STEP_S) :][: len(part)]
                    own |= part[: len(own)]
                if (shared_s := STEP_S * each.watched.sum()) > MAX_JOIN_S:
                    say(f"{file.path}: {shared_s:.0f} s of it are in {each.video.source}, and are not counted again")

    @property
    def newly_dated(self) -> set[int]:
        """The logged videos that had no time until now."""
        is_dated = self.stretch.files[0].unix_s is not None
        return {video.id for video in self._related if is_dated and video.unix_s is None}

    def was_watched(self, start_s: float, end_s: float) -> bool:
        """Whether logged videos showed all of that time, on the stretch's clock.

        A part is enough where they have it at another time, since their fish could not be linked to this one.
        """
        steps = slice(max(round((start_s - EDGE_S) / STEP_S), 0), round((end_s + EDGE_S) / STEP_S))
        watched, moved = self._watched[steps], self._moved[steps]
        return len(watched) > 0 and bool(watched.all() or moved.mean() > MOVED_SHARE)

    def zeros(self) -> dict[int, float]:
        """Where each video near the stretch begins, on its clock. Names give whole seconds, and a join is exact."""
        clock, seconds, zeros = TripClock(self._log), self.offsets_s[-1] + self.videos[-1].seconds, {}
        origin, related = clock.at(self.videos[0].id, 0), {video.id: zero_s for video, zero_s in self._related.items()}
        videos = current_videos(self._log)
        for video in videos:
            start = clock.at(video.id, 0)
            zero_s = start.seconds - origin.seconds
            if start.era != origin.era or not -REACH_S - video.seconds < zero_s < seconds + REACH_S:
                continue
            overlap_s = min(seconds, zero_s + video.seconds) - max(zero_s, 0)
            if video.camera != videos[-1].camera or overlap_s <= MAX_JOIN_S or video.id in related:
                zeros[video.id] = zero_s
            elif video.id < self.videos[0].id:
                say(f"{self.videos[0].source}: its time overlaps that of {video.source}, but its pictures do not")
                if overlap_s < NAME_ERROR_S:
                    zeros[video.id] = -video.seconds if zero_s <= 0 else seconds
        joins = {self._before.id: -self._before.seconds} if self._before else {}
        joins |= {self._after.id: seconds} if self._after else {}
        own = {video.id: offset_s for video, offset_s in zip(self.videos, self.offsets_s, strict=True)}
        return zeros | joins | related | own

    def _name_of_another_view(self, stretch: Stretch, relatives: Sequence[Sequence[Relative]]) -> str | None:
        """Other pictures of the same time, from another folder or series, are another camera's."""
        first, related = stretch.files[0], [each for some in relatives for each in some]
        if first.unix_s is None or any(each.watched.any() for each in related):
            return None
        span_s = first.unix_s + 2 * MAX_JOIN_S, first.unix_s + stretch.seconds - 2 * MAX_JOIN_S
        names, same = first_names(self._log), {each.video.id for each in related}
        series = read_name(first.path.resolve(), first.time_pattern).series
        taken = {
            names.get(video.camera, video.camera)
            for video in videos_between(self._log, *span_s)
            if video.id not in same and read_name(Path(video.path), first.time_pattern).series != series
        }
        if (related[0].video.camera if related else first.camera) not in taken:
            return None
        others = (f"{first.configured_camera} {number}" for number in count(2))
        return next(name for name in chain([first.camera], others) if name not in taken)

    def _as_its_relatives_have_it(self, stretch: Stretch, shares: float) -> Stretch:
        """`shares` is how much of it they show. A file that has more to show keeps a time that is far from theirs."""
        if not self._related:
            return stretch
        files = [replace(each, camera=next(iter(self._related)).camera) for each in stretch.files]
        starts_s = [
            (video.unix_s - zero_s, video) for video, zero_s in self._related.items() if video.unix_s is not None
        ]
        own_s = files[0].unix_s
        if starts_s and (own_s is None or all(abs(own_s - start_s) > MAX_JOIN_S for start_s, _ in starts_s)):
            start_s, video = starts_s[0]
            if own_s is not None and abs(own_s - start_s) > NAME_ERROR_S:
                conflict = (
                    f"{files[0].path}: its time and that of {video.source} are {abs(own_s - start_s):.0f} s apart"
                )
                say(f"{conflict} for the same pictures. If that one's is wrong, leave it out, and give a new --out")
                if shares < A_COPY:
                    return replace(stretch, files=files)
            files = [
                replace(each, unix_s=start_s + offset_s, utc_trust=video.utc_trust)
                for each, offset_s in zip(files, self.offsets_s, strict=True)
            ]
        return replace(stretch, files=files)

    def _neighbour(self, earlier: bool) -> Video | None:
        """The logged video that adjoins the stretch, whether or not this command was given it."""
        stretch = self.stretch
        given, edge = (stretch.before, stretch.files[0]) if earlier else (stretch.after, stretch.files[-1])
        if given:
            same = current_videos(self._log, head=given.fingerprint.head, fingerprint=given.fingerprint.marks)
            return next(iter(same), None)
        if edge.unix_s is None or edge.recording.track_file:
            return None
        unix_s = edge.unix_s if earlier else edge.end_unix_s
        return video_beside(self._log, edge.camera, unix_s, earlier, other_than=edge.fingerprint.head)

    def _add_video(self, file: Survey, continues: Video | None) -> Video:
        path = file.path.resolve() if file.path.is_dir() else file.path
        video = Video(
            head=file.fingerprint.head,
            fingerprint=file.fingerprint.marks,
            replaces=None,
            path=storable(path.resolve()),
            source=storable(path.name),
            stem=free_stem(self._log, storable(path.name if path.is_dir() else path.stem)),
            camera=storable(file.camera),
            fps=file.fps,
            seconds=round(file.seconds, 3),
            unix_s=file.unix_s,
            utc_trust=file.utc_trust,
            continues=continues.id if continues else None,
            setup=self._setup,
        )
        return replace(video, id=self._log.add(video))
