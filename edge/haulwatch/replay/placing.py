"""A played stretch's place in the trip: its videos, and where the logged ones lie beside it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from haulwatch.replay.archive import NAME_ERROR_S, Relative
from haulwatch.replay.stretches import Stretch
from haulwatch.replay.survey import Survey
from haulwatch.system.disk import storable
from haulwatch.system.progress import say
from haulwatch.trip.clock import TripClock
from haulwatch.trip.footage import MAX_JOIN_S, current_videos, free_stem, video_beside
from haulwatch.trip.log import Log
from haulwatch.trip.records import Alignment, Video
from haulwatch.video.signature import STEP_S

# What the log has of this much time on either side is taken into account.
REACH_S = 300.0
# A track this near to the edge of what another file showed may have been cut short there.
EDGE_S = 1.0


class Placing:
    """It adds the videos to the log. `stretch` has the camera and the times that its relatives' pictures show."""

    def __init__(self, log: Log, stretch: Stretch, relatives: Sequence[Sequence[Relative]], setup: int) -> None:
        self._log, self._setup = log, setup
        # Where each relative and each file begins, on the stretch's clock. Pictures are more exact than names.
        self._related: dict[Video, float] = {}
        self.offsets_s, offset_s = list[float](), 0.0
        for file, some in zip(stretch.files, relatives or [()] * len(stretch.files), strict=True):
            offset_s = next((self._related[e.video] + e.offset_s for e in some if e.video in self._related), offset_s)
            self._related = {each.video: offset_s - each.offset_s for each in some} | self._related
            self.offsets_s.append(offset_s)
            offset_s += file.seconds
        self.stretch = self._as_its_relatives_have_it(stretch)
        self._before, self._after = self._neighbour(earlier=True), self._neighbour(earlier=False)
        self.videos: list[Video] = []
        for file in self.stretch.files:
            self.videos.append(self._add_video(file, continues=self.videos[-1] if self.videos else self._before))
        self._watched = np.zeros(round(stretch.seconds / STEP_S) if self._related else 0, bool)
        for file, video, offset_s, some in zip(stretch.files, self.videos, stretch.offsets_s, relatives, strict=False):
            for each in some:
                log.add(Alignment(video=video.id, earlier=each.video.id, offset_s=each.offset_s))
                own = self._watched[round(offset_s / STEP_S) :][: len(each.watched)]
                own |= each.watched[: len(own)]
                if (shared_s := STEP_S * each.watched.sum()) > MAX_JOIN_S:
                    say(f"{file.path}: {shared_s:.0f} s of it are in {each.video.source}, and are not counted again")

    def was_watched(self, start_s: float, end_s: float) -> bool:
        """Whether logged videos showed all of that time, on the stretch's clock."""
        steps = self._watched[max(round((start_s - EDGE_S) / STEP_S), 0) : round((end_s + EDGE_S) / STEP_S)]
        return len(steps) > 0 and bool(steps.all())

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

    def _as_its_relatives_have_it(self, stretch: Stretch) -> Stretch:
        if not self._related:
            return stretch
        files = [replace(each, camera=next(iter(self._related)).camera) for each in stretch.files]
        starts_s = [
            (video.unix_s - zero_s, video) for video, zero_s in self._related.items() if video.unix_s is not None
        ]
        own_s = files[0].unix_s
        if starts_s and (own_s is None or all(abs(own_s - start_s) > MAX_JOIN_S for start_s, _ in starts_s)):
            start_s, video = starts_s[0]
            if own_s is not None:
                say(f"{files[0].path}: by {video.source}, its time is out by {own_s - start_s:.0f} s, and is put right")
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
