"""Adding a played stretch to the log."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from haulwatch.counting.counter import Counter
from haulwatch.counting.deck import ON_THE_SEA
from haulwatch.counting.passages import Seen
from haulwatch.counting.paths import rounded
from haulwatch.formats.terms import Cause
from haulwatch.formats.times import utc_text
from haulwatch.replay.archive import Archive, Relative, landmarks_of
from haulwatch.replay.placing import REACH_S, Placing
from haulwatch.replay.playing import Ending, Placed
from haulwatch.replay.stretches import Stretch
from haulwatch.system.progress import say
from haulwatch.trip.computing import note_computing
from haulwatch.trip.fish_writer import FishWriter
from haulwatch.trip.footage import add_gap_in_video, observations_between
from haulwatch.trip.log import Log
from haulwatch.trip.records import Computing, LoggedObservation, Setup, Skim, StoredSignature, Video
from haulwatch.trip.spans import Spans
from haulwatch.trip.superseding import remove_those_now_counted, remove_those_outdone, seen_too_seldom
from haulwatch.trip.tally import Source, Tally
from haulwatch.video.clips import ClipCutter, Piece
from haulwatch.video.frames import Unwatched

# Fish are logged after each so much footage, all but those that may yet be seen again.
SETTLE_INTERVAL_S = 30.0


class StretchWriter:
    """Lives inside one transaction. Pictures are stored in `trip`, if there is one, and clips only with a `cutter`.

    `relatives` and `gaps` have an entry for each file. What relatives were seen to show is not logged again.
    """

    def __init__(
        self,
        log: Log,
        stretch: Stretch,
        setup: Setup,
        counter: Counter,
        trip: Path | None = None,
        cutter: ClipCutter | None = None,
        relatives: Sequence[Sequence[Relative]] = (),
        gaps: Sequence[Sequence[Unwatched]] = (),
    ) -> None:
        self._log, self._cutter, self._setup = log, cutter, log.add_setup(setup)
        self._placing = Placing(log, stretch, relatives, self._setup)
        self._stretch, self._videos, zeros = self._placing.stretch, self._placing.videos, self._placing.zeros()
        self._others = {video: zero_s for video, zero_s in zeros.items() if video < self._videos[0].id}
        self._outdone = {
            number
            for video, some, its_gaps in zip(self._videos, relatives, gaps, strict=False)
            for each in some
            for number in seen_too_seldom(log, each.video, _watched(video, its_gaps, each.offset_s))
        }
        if revisions := remove_those_outdone(log, self._outdone, self._videos[0].source):
            say(f"{self._videos[0].source}: takes the place of {len(revisions)} fish from a copy with too few frames")
        self._tally = Tally(FishWriter(log, trip, self._clip), counter, dict[Source, float](zeros.items()))
        self._tally.reconsider(self._placing.newly_dated)
        self._settled_s, self._recalled_s = 0.0, -REACH_S

    def add(self, placed: Placed) -> None:
        seen = placed.finding.observation
        if not self._placing.was_watched(seen.start_s, seen.end_s):
            self._tally.add(self._observation(placed), placed.finding.stills)
        if seen.end_s >= self._settled_s + SETTLE_INTERVAL_S:
            complete_to_s = max(placed.finding.complete_to_s, seen.end_s - REACH_S)
            self._settle(seen.end_s, complete_to_s - self._tally.counter.max_hidden_s)

    def end(self, ending: Ending) -> int:
        """Returns the number of files that could not be counted in full."""
        self._settle(self._stretch.seconds, math.inf)
        for revision in remove_those_now_counted(self._log, [video.id for video in self._videos]):
            say(f"The missed fish {revision.fish} is removed, since it is now {revision.note}")
        for fish in sorted(self._tally.reviewed_and_parted):
            say(f"Fish {fish} was two, as the footage between them now shows. The first keeps its review")
        for video, signature in zip(self._videos, ending.signatures, strict=True):
            if signature:
                self._log.add(
                    StoredSignature(video=video.id, landmarks=landmarks_of(signature), content=signature.as_bytes())
                )
        for video, decoding in zip(self._videos, ending.decodings, strict=True):
            used = Computing(
                video=video.id,
                camera=video.camera,
                runtime=ending.runtime,
                decoder=decoding.decoder,
                reason=decoding.reason,
            )
            if note_computing(self._log, used) and decoding.is_a_fallback:
                say(f"{video.source}: decoded by {decoding}")
        for video, spans_s in zip(self._videos, ending.skimmed, strict=True):
            for start_s, end_s in spans_s:
                self._log.add(Skim(video=video.id, start_s=round(start_s, 3), end_s=round(end_s, 3)))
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
        for camera in self._tally.decks_on_the_sea:
            say(f"{self._videos[0].source}, {camera}: {ON_THE_SEA}")
        return max(damaged, bool(ending.unseen_tracks or self._tally.decks_on_the_sea))

    def _settle(self, now_s: float, until_s: float) -> None:
        for video, zero_s in self._others.items():
            span_s = self._recalled_s - zero_s, now_s + REACH_S - zero_s
            self._tally.recall(set(observations_between(self._log, video, *span_s)) - self._outdone)
        self._settled_s, self._recalled_s = now_s, now_s + REACH_S
        self._tally.settle(self._setup, until_s)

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
            source=video.source,
            start_s=round(seen.start_s - offset_s, 3),
            end_s=round(seen.end_s - offset_s, 3),
            utc=None if video.unix_s is None else utc_text(video.unix_s + seen.start_s - offset_s),
            running=(seen.running - (offset_s, 0, 0)).round(3),
            boxes=rounded(placed.parts[0]),
            later_boxes=list(map(rounded, placed.parts[1:])) or None,
        )

    def _clip(self, seen: Sequence[Seen]) -> tuple[bytes, float]:
        start_s, end_s = min(each.start_s for each in seen), max(each.end_s for each in seen)
        pieces = [
            Piece(file.path, offset_s, file.fps if file.is_restamped or file.recording.closes_jumps else None)
            for file, offset_s in zip(self._stretch.files, self._placing.offsets_s, strict=True)
            if offset_s <= end_s and offset_s + file.seconds > start_s and file.path.is_file()
        ]
        return self._cutter.cut(pieces, start_s, end_s) if self._cutter and pieces else (b"", 0)


def log_played(
    log: Log,
    archive: Archive,
    stretch: Stretch,
    setup: Setup,
    counter: Counter,
    played: tuple[Iterable[Placed], Ending],
    trip: Path | None = None,
    cutter: ClipCutter | None = None,
) -> int:
    """Returns the number of files that could not be counted in full.

    Only once it has all been played can its pictures be compared with the log's.
    """
    tracks, ending = played
    relatives = [archive.relatives(log, *each) for each in zip(stretch.files, ending.signatures, strict=True)]
    writer = StretchWriter(log, stretch, setup, counter, trip, cutter, relatives, ending.gaps)
    for placed in tracks:
        writer.add(placed)
    return writer.end(ending)


def _watched(video: Video, gaps: Sequence[Unwatched], offset_s: float) -> Spans:
    """On a clock on which it begins at `offset_s`."""
    lost = Spans((offset_s + gap.start_s, offset_s + (gap.end_s or video.seconds)) for gap in gaps)
    return Spans([(offset_s, offset_s + video.seconds)]) - lost
