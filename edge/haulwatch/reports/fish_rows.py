"""Each fish as the page has it, with its pictures, its runners-up and how odd it looks."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Any

import numpy as np

from haulwatch.formats.taxonomy import Taxonomy
from haulwatch.formats.times import text_of
from haulwatch.reports.alike import groups_of
from haulwatch.trip.catch import Catch
from haulwatch.trip.clock import TripClock
from haulwatch.trip.fish import Fish
from haulwatch.trip.log import Log
from haulwatch.trip.media import file_marks
from haulwatch.trip.members import owners
from haulwatch.trip.paths import mean_scores
from haulwatch.trip.privacy import showable_files
from haulwatch.trip.sightings import Sighting, markings_of, read_sightings

RUNNERS_UP = 5
# By fish: the setup that saw it, and its markings.
Markings = Mapping[str, tuple[int, list[float]]]
_SHOWN = (
    "id", "label", "level", "group", "catch", "outcome", "model_label", "confidence", "haul", "camera", "video",
    "start_s", "trip_s", "latitude", "longitude", "review", "reviewer", "note", "is_named_by_reviewer", "frames",
    "doubt", "count_confidence", "outcome_confidence", "length_cm", "length_error_cm", "length_method", "weight_kg",
    "weight_method", "flag",
)  # fmt: skip
COLUMNS = (*_SHOWN, "still", "best", "unlikeness", "alike", "seen", "box")
as_json = json.JSONEncoder(separators=(",", ":"), default=text_of).encode
_shown = attrgetter(*_SHOWN)


def runners_up(taxonomy: Taxonomy, groups: Sequence[float], species: Sequence[float]) -> list[tuple[str, float]]:
    """The likeliest species, with scores as shares of what was not put down to the detector's mistake."""
    share = 1 if taxonomy.no_fish is None else max(1 - groups[taxonomy.no_fish], 1e-6)
    ranked = sorted(range(len(species)), key=species.__getitem__, reverse=True)[:RUNNERS_UP]
    return [(taxonomy.species_names[n], round(min(species[n] / share, 1), 2)) for n in ranked]


class FishRows:
    """What the counting logged is read once, and no correction changes it.

    Pictures that were stored before an area was made private are left out.
    """

    def __init__(self, log: Log, clock: TripClock, catch: Catch) -> None:
        self.sightings, self.owner, self._revisions = read_sightings(log, clock), owners(log), catch.revisions
        self._seen: dict[str, list[Sighting]] = defaultdict(list)
        for number, fish in self.owner.items():
            if number in self.sightings:
                self._seen[str(fish)].append(self.sightings[number])
        self._files: dict[tuple[str, str], list[str]] = defaultdict(list)
        for fish, kind, path in showable_files(log):
            self._files[str(fish), kind].append(path)
        self._marks = file_marks(log)
        self._runners_up = {
            str(fish): runners_up(catch.taxonomies[setup], groups, species)
            for fish, (setup, groups, species) in mean_scores(log).items()
            if not catch.taxonomies[setup].is_of_proposals
        }
        longest = {max(own, key=attrgetter("frames")).id: fish for fish, own in self._seen.items()}
        markings = {longest[number]: each for number, each in markings_of(log, longest).items()}
        self._unlikeness = _unlikeness(markings, self._runners_up)
        self._alike = _alike(markings) if catch.is_of_proposals else {}

    def paths(self, kind: str) -> set[str]:
        return {path for (_, own_kind), paths in self._files.items() if own_kind == kind for path in paths}

    def row(self, fish: Fish) -> list[Any]:
        """In the order of `COLUMNS`. A still or a clip is its path, and then where the fish is in it."""
        seen, stills = self._seen.get(fish.id, []), self._best_first(fish, "still")
        if added := self._revisions.missed.get(fish.id):
            seen = [self.sightings[n] for n in added.details.get("observations", ()) if n in self.sightings]
        return [
            *_shown(fish),
            (stills[0], *json.loads(f"[{self._marks[stills[0]]}]")) if stills else None,
            next(iter(self._runners_up.get(fish.id, ())), None),
            self._unlikeness.get(fish.id, 0),
            self._alike.get(fish.id),
            [each[:4] for each in seen],
            added and added.details.get("box"),
        ]

    def details(self, fish: Iterable[Fish]) -> str:
        """Most of the page's data, which it loads last and never parses whole.

        Each fish has a line: its id, a tab, and JSON with its other stills, its clips and its other runners-up.
        """
        lines = []
        for each in fish:
            stills, clips = (
                ",".join(f"[{as_json(path)},{self._marks[path]}]" for path in paths)
                for paths in (self._best_first(each, "still")[1:], self._best_first(each, "clip")[:1])
            )
            lines.append(f"\n{each.id}\t[[{stills}],[{clips}],{as_json(self._runners_up.get(each.id, [])[1:])}]")
        return "".join(lines) + "\n"

    def _best_first(self, fish: Fish, kind: str) -> list[str]:
        return sorted(self._files.get((fish.id, kind), ()), key=lambda path: path not in (fish.still, fish.clip))


def _alike(markings: Markings) -> dict[str, tuple[int, int]]:
    """The number of each one's group, and its place in that."""
    ids, groups = list(markings), groups_of(np.array([each for _, each in markings.values()]))
    return {ids[row]: (number, place) for number, rows in enumerate(groups) for place, row in enumerate(rows)}


def _unlikeness(markings: Markings, best: Mapping[str, list[tuple[str, float]]]) -> dict[str, float]:
    """How far each fish's markings lie from the mean of the trip's fish of that likeliest species, from 0 to 1."""
    alike: dict[tuple[int, str], dict[str, list[float]]] = defaultdict(dict)
    for name, (setup, own) in markings.items():
        if best.get(name):
            alike[setup, best[name][0][0]][name] = own
    found: dict[str, float] = {}
    for fish in alike.values():
        mean = (vectors := np.array(list(fish.values()))).mean(0)
        distances = (1 - vectors @ mean / max(np.linalg.norm(mean), 1e-9)).clip(0, 1)
        found |= zip(fish, distances.round(2).tolist(), strict=True)
    return found
