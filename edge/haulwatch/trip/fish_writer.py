"""The records and pictures of a fish that is new, or has grown."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from haulwatch.counting.counter import Counted
from haulwatch.counting.observations import Picture
from haulwatch.counting.passages import Seen
from haulwatch.trip.log import Log
from haulwatch.trip.media import Clip, store_media
from haulwatch.trip.members import latest_count, observations_of
from haulwatch.trip.records import Amendment, Count, Link, Merge, StoredFile

MAX_STILLS = 3
MARKS_A_CLIP = 12


@dataclass(frozen=True)
class Change:
    """A fish was counted or amended, and the fish in `merged` turned out to be this one."""

    fish: int
    record: Count
    merged: list[int]
    files: list[StoredFile]


@dataclass
class FishWriter:
    """Pictures are stored in `trip`, if there is one.

    `cut_clip` is given some of a fish's observations, and gives a clip with its start on their clock.

    If pictures `may_fail`, a fish is logged without them, and `picture_fault` says why. `stills` are those of the
    observations whose footage is at hand, by id.
    """

    log: Log
    trip: Path | None = None
    cut_clip: Callable[[Sequence[Seen]], tuple[bytes, float]] = lambda seen: (b"", 0)
    may_fail: bool = False
    picture_fault: OSError | None = None
    stills: dict[int, list[Picture]] = field(default_factory=dict)

    def write(
        self, counted: Counted, setup: int, reviewed: Collection[int], zeros: Mapping[int | str, float]
    ) -> Change:
        """Of several ids, one that was `reviewed` survives, or else the first."""
        log, ids = self.log, sorted(counted.fish, key=lambda number: (number not in reviewed, number))
        fish, before = (ids[0], latest_count(log, ids[0])) if ids else (log.last_id(Count) + 1, None)
        known = {number for each in ids for number in observations_of(log, each)}
        fresh = [seen for seen in counted.seen if seen.id not in known]
        main = next((p for p in counted.passages if fish in p.fish), max(counted.passages, key=lambda p: p.frames))
        had = [file for each in ids for file in log.find(StoredFile, fish=each) if not file.observation]
        for number in sorted(known | {seen.id for seen in fresh}):
            had += log.find(StoredFile, observation=number)
        has_a_clip = before and before.outcome == counted.verdict.outcome and any(e.kind == "clip" for e in had)
        files = self._store(fish, fresh, before is None, wants_a_clip=not has_a_clip)
        stills = [file for file in had + files if file.kind == "still"]
        clips = [file.path for file in sorted(had, key=lambda each: each.id) + files if file.kind == "clip"]
        best = max(stills, key=lambda file: file.merit or 0, default=None)
        first = main.seen[0]
        values: dict[str, Any] = vars(counted.verdict) | {
            "observation": first.id,
            "decided_by": setup,
            "last_s": round(main.end_s - zeros[first.source], 3),
            "sightings": sum(passage.frames for passage in counted.passages),
            "pooled_groups": counted.scores.groups.mean,
            "pooled_species": counted.scores.species.mean,
            "still": best and best.path,
            "clip": clips[-1] if clips else None,
        }
        record = Amendment(**values, fish=fish) if before else Count(**values)
        log.add(record)
        for each in [
            *(Merge(fish=number, same_as=fish) for number in ids[1:]),
            *(Link(fish=fish, observation=seen.id) for seen in fresh if before or seen is not first),
            *files,
        ]:
            log.add(each)
        return Change(fish, record, ids[1:], files)

    def _store(self, fish: int, fresh: list[Seen], is_new: bool, wants_a_clip: bool) -> list[StoredFile]:
        """A fish that has grown gets the best still of what is new, and a new clip if its outcome has changed."""
        offered = [(seen.id, still) for seen in fresh for still in self.stills.get(seen.id, [])]
        stills = sorted(offered, key=lambda each: -each[1].merit)[: MAX_STILLS if is_new else 1]
        own = [seen for seen in fresh if seen.id in self.stills]
        self.stills.update((seen.id, []) for seen in own)
        if self.trip is None:
            return []
        try:
            clips = [(own[0].id, _marked(*self.cut_clip(own), own))] if own and wants_a_clip else []
            return store_media(self.trip, self.log, fish, stills, clips)
        except OSError as error:
            if not self.may_fail:
                raise
            self.picture_fault = error
            return []


def _marked(content: bytes, start_s: float, seen: Sequence[Seen]) -> Clip:
    (width, height), path = seen[0].observation.size, np.vstack([each.path for each in seen])
    shown = path[path[:, 1] >= start_s]
    rows = shown[np.argsort(shown[:, 1])][np.linspace(0, len(shown) - 1, min(len(shown), MARKS_A_CLIP), dtype=int)]
    marks = (rows[:, 1:6] - (start_s, 0, 0, 0, 0)) * (1, 1, width / height, 1, width / height)
    return Clip(content, marks.round(2).tolist())
