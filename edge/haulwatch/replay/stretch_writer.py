"""Adding a played stretch to the log."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from haulwatch.counting.counter import Counter
from haulwatch.counting.passages import Seen
from haulwatch.counting.paths import rounded
from haulwatch.formats.terms import Cause
from haulwatch.formats.times import utc_text
from haulwatch.replay.playing import Ending, Placed
from haulwatch.replay.stretches import Stretch
from haulwatch.replay.survey import Survey
from haulwatch.system.progress import say
from haulwatch.trip.fish_writer import FishWriter
from haulwatch.trip.footage import (
    add_gap_in_video,
    current_videos,
    free_stem,
    observations_between,
    video_beside,
    videos_between,
)
from haulwatch.trip.log import Log
from haulwatch.trip.records import LoggedObservation, Setup, Video
from haulwatch.trip.tally import Source, Tally
from haulwatch.video.clips import ClipCutter, Piece
from haulwatch.video.fingerprint import Fingerprint

# Fish are logged after each so much footage, all but those that may yet be seen again.
SETTLE_INTERVAL_S = 30.0
# What the log has of this much time on either side is taken into account.
REACH_S = 300.0


class StretchWriter:
    """Lives inside one transaction. Pictures are stored in `trip`, if there is one, and clips only with a `cutter`."""

    def __init__(
        self,
        log: Log,
        stretch: Stretch,
        setup: Setup,
        counter: Counter,
        trip: Path | None = None,
        cutter: ClipCutter | None = None,
    ) -> None:
        self._log, self._stretch, self._cutter = log, stretch, cutter
        before, after = self._neighbour(earlier=True), self._neighbour(earlier=False)
        self._setup, self._videos = log.add_setup(setup), list[Video]()
        for file in stretch.files:
            self._videos.append(self._add_video(file, continues=self._videos[-1] if self._videos else before))
        zeros = self._zeros(before, after)
        self._others = {video: zero_s for video, zero_s in zeros.items() if video < self._videos[0].id}
        self._tally = Tally(FishWriter(log, trip, self._clip), counter, dict[Source, float](zeros.items()))
        self._settled_s, self._recalled_s = 0.0, -REACH_S

    def add(self, placed: Placed) -> None:
        self._tally.add(self._observation(placed), placed.finding.stills)
        if (now_s := placed.finding.observation.end_s) >= self._settled_s + SETTLE_INTERVAL_S:
            complete_to_s = max(placed.finding.complete_to_s, now_s - REACH_S)
            self._settle(now_s, complete_to_s - self._tally.counter.max_hidden_s)

    def end(self, ending: Ending) -> int:
        """Returns the number of files that could not be read in full."""
        self._settle(self._stretch.seconds, math.inf)
        damaged = 0
        for file, video, gaps in zip(self._stretch.files, self._videos, ending.gaps, strict=True):
            for gap in gaps:
                add_gap_in_video(self._log, video, gap.cause, gap.start_s, gap.end_s)
            if damage := [gap for gap in gaps if gap.cause == Cause.DAMAGED_FILE]:
                say(f"{file.path}: damaged from {damage[0].start_s:.1f} s. What could be read was counted.")
            elif gaps:
                say(f"{file.path}: {gaps[0].cause} from {gaps[0].start_s:.1f} s, which is logged as a gap.")
            damaged += bool(damage)
        if ending.unseen_tracks:
            track_file = self._stretch.files[0].recording.track_file
            say(f"{track_file}: {ending.unseen_tracks} track(s) lie past the footage's end")
        return max(damaged, bool(ending.unseen_tracks))

    def _settle(self, now_s: float, until_s: float) -> None:
        for video, zero_s in self._others.items():
            span_s = self._recalled_s - zero_s, now_s + REACH_S - zero_s
            self._tally.recall(observations_between(self._log, video, *span_s))
        self._settled_s, self._recalled_s = now_s, now_s + REACH_S
        self._tally.settle(self._setup, until_s)

    def _neighbour(self, earlier: bool) -> Video | None:
        """The logged video that adjoins the stretch, whether or not this command was given it."""
        stretch = self._stretch
        given, edge = (stretch.before, stretch.files[0]) if earlier else (stretch.after, stretch.files[-1])
        if given:
            same = current_videos(self._log, head=given.fingerprint.head, fingerprint=given.fingerprint.marks)
            return next(iter(same), None)
        if edge.unix_s is None or edge.recording.track_file:
            return None
        unix_s = edge.unix_s if earlier else edge.end_unix_s
        return video_beside(self._log, edge.camera, unix_s, earlier, other_than=edge.fingerprint.head)

    def _zeros(self, before: Video | None, after: Video | None) -> dict[int, float]:
        """Where each video near the stretch begins, on its clock. Names give whole seconds, and a join is exact."""
        stretch, unix_s = self._stretch, self._stretch.files[0].unix_s
        zeros: dict[int, float] = {}
        if unix_s is not None:
            near = videos_between(self._log, unix_s - REACH_S, unix_s + stretch.seconds + REACH_S)
            zeros = {video.id: (video.unix_s or 0) - unix_s for video in near}
        end_s = stretch.files[0].repeated_s
        while before and end_s > -REACH_S:
            zeros[before.id] = end_s = end_s - before.seconds
            before = self._log.last(Video, id=before.continues) if before.unix_s is None else None
        if after:
            zeros[after.id] = min(zeros.get(after.id, stretch.seconds), stretch.seconds)
        replaced = {video.replaces for video in self._videos}
        own = {video.id: offset_s for video, offset_s in zip(self._videos, stretch.offsets_s, strict=True)}
        return {number: zero_s for number, zero_s in zeros.items() if number not in replaced} | own

    def _add_video(self, file: Survey, continues: Video | None) -> Video:
        alike = current_videos(self._log, head=file.fingerprint.head)
        shorter = next((each for each in alike if Fingerprint(each.fingerprint).is_within(file.fingerprint)), None)
        if shorter:
            say(f"{file.path}: replaces {shorter.source}, which was a copy cut short")
        path, replaces = file.path.resolve() if file.path.is_dir() else file.path, shorter.id if shorter else None
        video = Video(
            head=file.fingerprint.head,
            fingerprint=file.fingerprint.marks,
            replaces=replaces,
            path=str(path.resolve()),
            source=path.name,
            stem=free_stem(self._log, path.name if path.is_dir() else path.stem, replaces),
            camera=file.camera,
            fps=file.fps,
            seconds=round(file.seconds, 3),
            unix_s=file.unix_s,
            utc_trust=file.utc_trust,
            continues=continues.id if continues else None,
            setup=self._setup,
        )
        return replace(video, id=self._log.add(video))

    def _observation(self, placed: Placed) -> LoggedObservation:
        """On the clock of the video that it began in."""
        seen, video, offset_s = (
            placed.finding.observation,
            self._videos[placed.file],
            self._stretch.offsets_s[placed.file],
        )
        return replace(
            LoggedObservation(**vars(seen), setup=self._setup, video=video.id, utc_trust=video.utc_trust),
            camera=video.camera,
            start_s=round(seen.start_s - offset_s, 3),
            end_s=round(seen.end_s - offset_s, 3),
            utc=None if video.unix_s is None else utc_text(video.unix_s + seen.start_s - offset_s),
            running=(seen.running - (offset_s, 0, 0)).round(3),
            boxes=rounded(placed.parts[0]),
            later_boxes=list(map(rounded, placed.parts[1:])) or None,
        )

    def _clip(self, seen: Sequence[Seen]) -> bytes:
        start_s, end_s = min(each.start_s for each in seen), max(each.end_s for each in seen)
        pieces = [
            Piece(file.path, offset_s)
            for file, offset_s in zip(self._stretch.files, self._stretch.offsets_s, strict=True)
            if offset_s <= end_s and offset_s + file.seconds > start_s and file.path.is_file()
        ]
        return self._cutter.cut(pieces, start_s, end_s) if self._cutter and pieces else b""
