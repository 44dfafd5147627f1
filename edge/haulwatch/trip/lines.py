"""Which cameras the count has found to be on one line."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import combinations
from statistics import median

from haulwatch.trip.log import Log
from haulwatch.trip.members import fish_of
from haulwatch.trip.sightings import Sighting

# So many of the last observations are asked, and so many of their fish must have been on both cameras.
RECENT_OBSERVATIONS, LEAST_SHARED = 200, 6


def _sharing(views: Sequence[Collection[str]]) -> dict[frozenset[str], int]:
    """From each fish's cameras: the pairs that share most of the fish of one of them, and how many."""
    counts = Counter(camera for own in views for camera in own)
    shared = Counter(frozenset(pair) for own in views for pair in combinations(sorted(own), 2))
    return {pair: count for pair, count in shared.items() if 2 * count >= min(counts[camera] for camera in pair)}


def lately_on_one_line(log: Log, names: Mapping[str, str]) -> set[frozenset[str]]:
    """A pause in the hauling does not part them. `names` are as `first_names` gives them."""
    rows = log.sql.execute(
        "SELECT id, camera FROM observations ORDER BY id DESC LIMIT ?", (RECENT_OBSERVATIONS,)
    ).fetchall()
    views = defaultdict[int | None, set[str]](set)
    for number, camera in rows if len({camera for _, camera in rows}) > 1 else ():
        views[fish_of(log, number)].add(names.get(camera, camera))
    shared = _sharing([own for fish, own in views.items() if fish])
    return {pair for pair, count in shared.items() if count >= LEAST_SHARED}


def lines_of(
    cameras: Sequence[str], fish: Iterable[list[Sighting]], preferred: Collection[str] = ()
) -> Mapping[str, str]:
    """For each camera, the one that stands for its line, which is `preferred` if any is, and then has seen most."""
    views = [sorted({each.camera for each in own}) for own in fish]
    counts = Counter(camera for own in views for camera in own)
    lines = {camera: camera for camera in (*cameras, *counts)}
    for pair in map(sorted, _sharing(views)):
        other, best = sorted((lines[camera] for camera in pair), key=lambda each: (each in preferred, counts[each]))
        lines = {camera: best if line == other else line for camera, line in lines.items()}
    return lines


def shift_s(camera: str, other: str, fish: Iterable[list[Sighting]]) -> float:
    """How much later the other camera has the fish that both saw."""
    firsts = ({each.camera: each.start_s for each in sorted(own, reverse=True)} for own in fish)
    return median([each[other] - each[camera] for each in firsts if camera in each and other in each] or [0])
