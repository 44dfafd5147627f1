"""Videos that were replayed into several trips, and which trip counts each."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from haulwatch.trip.catch import CatchReader
from haulwatch.trip.digest import Digest
from haulwatch.trip.fish import Fish
from haulwatch.trip.footage import current_videos
from haulwatch.trip.reading import read_counts
from haulwatch.video.fingerprint import MARK_BYTES, Fingerprint

# A fish from another file that is in view for this long in a video has been counted with that video.
LEAST_SEEN_S = 1.0
LONGEST_SEEN_S = 600.0


@dataclass(frozen=True)
class _Replayed:
    """One trip's video, with the ids of its fish, and how many of those a reviewer has spoken of."""

    trip: Path
    fingerprint: Fingerprint
    fish: list[str]
    reviewed: int


@dataclass
class Elsewhere:
    """A trip's `fish` whose videos are counted in other `trips`."""

    fish: set[str] = field(default_factory=set)
    trips: set[Path] = field(default_factory=set)
    heads: set[bytes] = field(default_factory=set)
    is_reviewed: bool = False


def counted_elsewhere(digests: Mapping[Path, Digest]) -> dict[Path, Elsewhere]:
    """A video is counted where its trip is sound, then where it is longest, and then where it is best reviewed."""
    alike = defaultdict(list)
    for trip, heads in _shared_heads(digests):
        for each in _replayed(trip, heads):
            alike[each.fingerprint.head].append(each)
    found = defaultdict[Path, Elsewhere](Elsewhere)
    for head, copies in alike.items():
        copies.sort(key=lambda e: (bool(digests[e.trip].fault), -len(e.fingerprint.marks), -e.reviewed, e.trip))
        for each in copies:
            if (keeper := next(e.trip for e in copies if each.fingerprint.is_a_copy_of(e.fingerprint))) != each.trip:
                own = found[each.trip]
                own.fish.update(each.fish)
                own.trips.add(keeper)
                own.heads.add(head)
                own.is_reviewed |= bool(each.reviewed)
    return found


def _shared_heads(digests: Mapping[Path, Digest]) -> Iterator[tuple[Path, set[bytes]]]:
    """A season has a million videos, which as Python's objects would take most of its memory."""
    heads, counts = np.unique(_heads(b"".join(each.footage for each in digests.values())), return_counts=True)
    shared = set(heads[counts > 1].tolist())
    for trip, digest in digests.items():
        if own := shared.intersection(_heads(digest.footage).tolist()):
            yield trip, own


def _heads(footage: bytes) -> np.ndarray:
    return np.frombuffer(footage, f"V{MARK_BYTES}")


def _replayed(trip: Path, heads: Collection[bytes]) -> Iterator[_Replayed]:
    with read_counts(trip) as log:
        reader, videos = CatchReader(log), [each for each in current_videos(log) if each.head in heads]
        fish = reader.read_all().with_removed
        starts_s = [reader.clock.at(each.id, 0).seconds for each in videos]
    times_s = np.array([each.trip_s or 0 for each in fish])
    for video, start_s in zip(videos, starts_s, strict=True):
        span_s = start_s, start_s + video.seconds
        near = (fish[n] for n in np.flatnonzero((times_s >= start_s - LONGEST_SEEN_S) & (times_s <= span_s[1])))
        own = [each for each in near if each.video == video.id or _is_within(each, video.camera, *span_s)]
        yield _Replayed(trip, Fingerprint(video.fingerprint), [e.id for e in own], sum(bool(e.review) for e in own))


def _is_within(fish: Fish, camera: str, start_s: float, end_s: float) -> bool:
    """One that a reviewer added may have only a time."""
    if fish.trip_s is None or fish.camera not in (camera, None):
        return False
    if fish.video is None:
        return start_s <= fish.trip_s <= end_s
    last_s = fish.trip_s + (fish.end_s or 0) - (fish.start_s or 0)
    return min(last_s, end_s) - max(fish.trip_s, start_s) >= LEAST_SEEN_S
