"""Which of a model's fish is which of the reviewer's, and whether the model was right about each."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from haulwatch.comparing.recounting import Counts
from haulwatch.counting.paths import SAME_FISH_IOU
from haulwatch.review.truth import ReviewedFilm, Said, Thing
from haulwatch.trip.audit import SLACK_S
from haulwatch.trip.fish import Fish
from haulwatch.trip.names import Names
from haulwatch.video.boxes import iou
from haulwatch.video.numbering import Numbering

# Paths are compared at this rate, whatever the camera's.
_TICKS = Numbering(10.0)


@dataclass(frozen=True)
class Marked:
    """`logged` has the model's fish for each thing, the best match first. `others` lie on nothing that was reviewed or
    counted before."""

    logged: dict[Thing, list[Fish]]
    others: list[Fish]


def match(films: Sequence[ReviewedFilm], counts: Counts) -> Marked:
    """Each true fish first gets one of its own, the longest agreement first."""
    ticks = Counter[tuple[Thing, str]]()
    for film in films:
        for thing, fish, count in _agreements(film, counts.paths[film]):
            ticks[thing, fish] += count
    logged, free = defaultdict(list), {fish: counts.fish[fish] for film in films for fish in counts.paths[film]}
    pairs = [pair for pair, _ in ticks.most_common()]
    for thing, fish in pairs:
        if thing.said in (Said.FISH, Said.NOTHING) and thing not in logged and fish in free:
            logged[thing].append(free.pop(fish))
    for thing, fish in sorted(pairs, key=lambda pair: pair[0].said == Said.FISH):
        if thing.said != Said.NOTHING and fish in free and ticks[thing, fish]:
            logged[thing].append(free.pop(fish))
    return Marked(dict(logged), list(free.values()))


def _agreements(film: ReviewedFilm, counted: Mapping[str, list[np.ndarray]]) -> Iterator[tuple[Thing, str, int]]:
    """For how many ticks they are in one place, where that is half of the shorter. An added fish has only a time."""
    own = {fish: _TICKS.joined(paths) for fish, paths in counted.items()}
    names, spans = list(own), np.reshape([rows[[0, -1], 1] for rows in own.values()], (-1, 2))

    def between(first_s: float, last_s: float) -> list[str]:
        return [names[n] for n in np.flatnonzero((spans[:, 0] <= last_s) & (spans[:, 1] >= first_s))]

    for thing, paths in film.seen.items():
        if thing.fish or thing.said != Said.NOTHING:
            true = _TICKS.joined(paths)
            for fish in between(*true[[0, -1], 1]):
                _, ours, theirs = np.intersect1d(own[fish][:, 0], true[:, 0], return_indices=True)
                count = int((iou(own[fish][ours, 2:6], true[theirs, 2:6]) >= SAME_FISH_IOU).sum())
                if 2 * count >= min(len(own[fish]), len(true)):
                    yield thing, fish, count
    for thing, time_s in film.unseen.items():
        yield from ((thing, fish, 0) for fish in between(time_s - SLACK_S, time_s + SLACK_S))


def fault_in(thing: Thing, logged: Sequence[Fish], names: Names) -> str | None:
    """In a few words. It is the likeliest species that is judged, so a model gains nothing by naming none."""
    if thing.said != Said.FISH or thing.fish is None:
        return "counted" if logged else None
    if len(logged) != 1:
        return f"counted {len(logged)} times" if logged else "missed"
    true, [fish] = thing.fish, logged
    if true.level != "unknown" and not names.covers(true.label, fish.best_species):
        return f"took it for {fish.best_species}"
    return f"logged it {fish.outcome}" if thing.outcome not in (None, fish.outcome) else None
