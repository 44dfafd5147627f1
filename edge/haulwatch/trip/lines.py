"""Which cameras the count has found to be on one line."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import combinations
from statistics import median

from haulwatch.trip.sightings import Sighting


def lines_of(
    cameras: Sequence[str], fish: Iterable[list[Sighting]], preferred: Collection[str] = ()
) -> Mapping[str, str]:
    """For each camera, the one that stands for its line. Cameras are on one line if they share most of their fish.

    That one is `preferred` if any is, and then has seen most.
    """
    views = [sorted({each.camera for each in own}) for own in fish]
    counts = Counter(camera for own in views for camera in own)
    shared = Counter(pair for own in views for pair in combinations(own, 2))
    lines = {camera: camera for camera in (*cameras, *counts)}
    for pair, count in shared.items():
        if 2 * count >= min(counts[camera] for camera in pair):
            other, best = sorted((lines[camera] for camera in pair), key=lambda each: (each in preferred, counts[each]))
            lines = {camera: best if line == other else line for camera, line in lines.items()}
    return lines


def shift_s(camera: str, other: str, fish: Iterable[list[Sighting]]) -> float:
    """How much later the other camera has the fish that both saw."""
    firsts = ({each.camera: each.start_s for each in sorted(own, reverse=True)} for own in fish)
    return median([each[other] - each[camera] for each in firsts if camera in each and other in each] or [0])
