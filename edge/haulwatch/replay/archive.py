"""Finding the logged videos whose pictures a new one shares or continues. Names and clocks only say where to look."""

from bisect import bisect, insort
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from haulwatch.formats.config import is_view_of
from haulwatch.replay.survey import Survey
from haulwatch.trip.footage import (
    MAX_JOIN_S,
    current_videos,
    landmarks_after,
    replaced_videos,
    videos_between,
    watched_in,
)
from haulwatch.trip.log import Log
from haulwatch.trip.records import StoredSignature, Video
from haulwatch.video.fingerprint import Fingerprint
from haulwatch.video.images import by_number
from haulwatch.video.matching import KEY_EVERY_STEPS, agreement, keys_of, match, offsets_of_parts
from haulwatch.video.signature import STEP_S, Signature

# So many are compared on either side in name order, and as many again by their keys.
CANDIDATES = 12
# A name that gives only the minute is out by up to this.
NAME_ERROR_S = 62.0
# Against what two files' times say, it takes this much of the same pictures.
SURE_OVERLAP_S = 4.0


@dataclass(frozen=True)
class Relative:
    """The new file begins at `offset_s` on this video's clock. `watched` says, for each step of the file's signature,
    whether this video showed the same and was watched then. `moved` are the steps that it has at another offset.
    """

    video: Video
    offset_s: float
    watched: np.ndarray
    moved: np.ndarray


def landmarks_of(signature: Signature) -> bytes:
    return keys_of(signature)[::KEY_EVERY_STEPS].tobytes()


class Archive:
    """It follows one growing log."""

    def __init__(self) -> None:
        self._videos: list[int] = []
        self._landmarks: list[np.ndarray] = []
        self._by_name: list[tuple[list[str | int], int]] = []

    def relatives(self, log: Log, file: Survey, signature: Signature | None) -> list[Relative]:
        """Those that share the most come first."""
        if signature is None or file.recording.track_file:
            return []
        steps_s = np.arange(len(signature.changes)) * STEP_S

        def relative(video: Video, offset_s: float, agrees: np.ndarray | bool) -> Relative:
            watched = agrees & watched_in(log, video).holds(steps_s + offset_s, 2 * STEP_S)
            return Relative(video, offset_s, watched, np.zeros_like(watched))

        alike = current_videos(log, head=file.fingerprint.head)
        found = {e.id: relative(e, 0, True) for e in alike if file.fingerprint.is_a_copy_of(Fingerprint(e.fingerprint))}
        candidates = self._candidates(log, file, signature) | {each.id for each in alike}
        for number in sorted(candidates - found.keys() - replaced_videos(log)):
            [video], stored = log.find(Video, id=number), log.last(StoredSignature, video=number)
            if not stored or not is_view_of(video.camera, file.configured_camera):
                continue
            other = Signature.from_bytes(stored.content)
            if video.head == file.fingerprint.head and (offsets_s := offsets_of_parts(other, signature)):
                parts = [relative(video, each, agreement(other, signature, each)).watched for each in offsets_s]
                found[number] = Relative(video, offsets_s[0], watched := np.any(parts, axis=0), watched & ~parts[0])
            if number in found or not (same := match(other, signature)):
                continue
            apart_s = 0 if video.unix_s is None or file.unix_s is None else file.unix_s - video.unix_s - same.offset_s
            # A join rests on one picture, which is too little to move a time that is stated to the second.
            to_the_second = all((each.unix_s or 0) % 60 for each in (video, file))
            slack_s = 2 * MAX_JOIN_S if to_the_second and not same.shared_s else NAME_ERROR_S
            if abs(apart_s) <= slack_s or same.shared_s >= SURE_OVERLAP_S:
                found[number] = relative(video, same.offset_s, agreement(other, signature, same.offset_s))
        return sorted(found.values(), key=lambda each: -int(each.watched.sum()))

    def _candidates(self, log: Log, file: Survey, signature: Signature) -> set[int]:
        for video, path, landmarks in landmarks_after(log, self._videos[-1] if self._videos else 0):
            self._videos.append(video)
            self._landmarks.append(np.frombuffer(landmarks, "<u2"))
            insort(self._by_name, (by_number(Path(path)), video))
        place = bisect(self._by_name, (by_number(file.path.resolve()), 0))
        near = {video for _, video in self._by_name[max(place - CANDIDATES, 0) : place + CANDIDATES]}
        if file.unix_s is not None:
            near |= {e.id for e in videos_between(log, file.unix_s - NAME_ERROR_S, file.end_unix_s + NAME_ERROR_S)}
        return near | self._with_the_same_keys(keys_of(signature))

    def _with_the_same_keys(self, keys: np.ndarray) -> set[int]:
        """Each key that is met votes for its video, at the offset that it implies."""
        if len(self._videos) <= CANDIDATES:
            return set(self._videos)
        step_of = np.full(1 << 16, -1, np.int32)
        step_of[keys], step_of[0] = np.arange(len(keys)), -1
        steps = step_of[np.concatenate(self._landmarks)]
        hits, starts = np.flatnonzero(steps >= 0), np.cumsum([0, *map(len, self._landmarks)])
        owners = starts.searchsorted(hits, "right") - 1
        offsets = ((hits - starts[owners]) * KEY_EVERY_STEPS - steps[hits] + len(keys)) // 2
        choices, votes = np.unique(owners << 32 | offsets, return_counts=True)
        return {self._videos[each >> 32] for each in choices[np.argsort(-votes)[:CANDIDATES]].tolist()}
