"""Adding a played stretch to the log."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from haulwatch.counting.paths import is_same_fish, rounded, shifted
from haulwatch.formats.terms import Cause
from haulwatch.formats.times import utc_text
from haulwatch.replay.playing import Ending, Placed
from haulwatch.replay.stretches import MAX_RUN_ON_S, Stretch
from haulwatch.replay.survey import Survey
from haulwatch.system.progress import say
from haulwatch.trip.footage import add_gap_in_video, current_videos, free_stem, video_beside
from haulwatch.trip.log import Log
from haulwatch.trip.media import store_media
from haulwatch.trip.paths import paths_begun_in
from haulwatch.trip.records import Count, LoggedObservation, Repeat, Setup, StoredFile, Video
from haulwatch.trip.writing import add_fish
from haulwatch.video.clips import ClipCutter, Piece
from haulwatch.video.fingerprint import Fingerprint


class StretchWriter:
    """Lives inside one transaction. Pictures are stored in `trip`, if there is one, and clips only with a `cutter`."""

    def __init__(
        self, log: Log, stretch: Stretch, setup: Setup, trip: Path | None = None, cutter: ClipCutter | None = None
    ) -> None:
        self._log, self._stretch, self._trip, self._cutter = log, stretch, trip, cutter
        before, after = self._neighbour(earlier=True), self._neighbour(earlier=False)
        self._counted = [*self._paths_in(before, earlier=True), *self._paths_in(after, earlier=False)]
        self._setup, self._videos = log.add_setup(setup), list[Video]()
        for file in stretch.files:
            before = self._add_video(file, continues=before)
            self._videos.append(before)

    def add(self, placed: Placed) -> None:
        observation, verdict, path = self._observation(placed), placed.finding.verdict, placed.finding.observation.boxes
        same = (n for n, other in self._counted if is_same_fish(*sorted((other, path), key=lambda rows: rows[0, 1])))
        if verdict is None:
            self._log.add(observation)
        elif fish := next(same, None):
            self._log.add(Repeat(fish=fish, observation=self._log.add(observation)))
        else:
            add_fish(self._log, observation, verdict, self._store_pictures(placed))

    def end(self, ending: Ending) -> int:
        """Returns the number of files that could not be read in full."""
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

    def _paths_in(self, video: Video | None, earlier: bool) -> Iterator[tuple[int, np.ndarray]]:
        """The logged fish that the stretch may see again, each with its path on the stretch's clock."""
        offset_s = self._stretch.files[0].repeated_s if earlier else self._stretch.seconds
        while video and offset_s > -MAX_RUN_ON_S:
            offset_s -= video.seconds * earlier
            for fish, parts, _ in paths_begun_in(self._log, video, -offset_s - 1, self._stretch.seconds - offset_s + 1):
                yield fish, shifted(_joined(parts, 1 / video.fps), 0, offset_s)
            video = self._log.last(Video, id=video.continues) if earlier else None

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

    def _store_pictures(self, placed: Placed) -> list[StoredFile]:
        if self._trip is None:
            return []
        stretch, seen, clip = self._stretch, placed.finding.observation, b""
        if self._cutter and stretch.files[placed.file].path.is_file():
            played = list(zip(stretch.files + stretch.run_on, stretch.offsets_s, strict=True))[placed.file :]
            pieces = [Piece(file.path, offset_s) for file, offset_s in played[: len(placed.parts)]]
            clip = self._cutter.cut(pieces, seen.start_s, seen.end_s)
        return store_media(self._trip, self._log.last_id(Count) + 1, placed.finding.stills, clip)


def _joined(parts: list[np.ndarray], step_s: float) -> np.ndarray:
    """On the first part's clock. A fish that crosses files has a row for every frame, so each part follows by one."""
    rows = parts[0]
    for part in parts[1:]:
        if len(part):
            rows = np.vstack([rows, shifted(part, 0, rows[-1, 1] + step_s - part[0, 1])])
    return rows
