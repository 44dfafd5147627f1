"""The two models' marks, and the verdict."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import NormalDist
from typing import Any

from haulwatch.comparing.marking import fault_in, match
from haulwatch.comparing.recounting import Counts, recount
from haulwatch.errors import HaulwatchError
from haulwatch.formats.tuning import TrackingRules
from haulwatch.inference.model import Model
from haulwatch.replay.survey import Survey, survey
from haulwatch.review.footage import VideoFinder
from haulwatch.review.truth import ReviewedFilm, ReviewedTrip, Said, Thing, read_reviewed
from haulwatch.system.progress import say
from haulwatch.trip.audit import CONFIDENCE
from haulwatch.trip.fish import Fish


@dataclass(frozen=True)
class Case:
    """One thing that was reviewed. `old` and `new` are each model's fault, if it has one."""

    trip: str
    id: str | None
    source: str
    time_s: float
    true: str
    old: str | None
    new: str | None


@dataclass(frozen=True)
class Findings:
    """`unchecked` are where the new model differs from the old, and no reviewer has spoken.

    So many of them are in `doubt` either way, and the `risk` is how many more the new one may have spoilt.
    `left_out` counts the answers on footage that a model was trained on.
    """

    cases: list[Case]
    unchecked: list[Case]
    doubt: float
    risk: float
    left_out: int


def compare(
    trips: Sequence[Path], model: Model, finder: VideoFinder, skip: Callable[[HaulwatchError], None]
) -> dict[str, Any]:
    """docs/improving.md says what each figure means."""
    model.bundle.manifest.require_validity()
    folders = {each.resolve(): each for each in trips}.values()
    reviewed = [read_reviewed(each, finder, skip, TrackingRules().max_hidden_s) for each in folders]
    if proposed := next((each for each in reviewed if each.is_of_proposals), None):
        raise HaulwatchError(f"{proposed.folder}: holds proposals, so it has no counts of an old model to compare with")
    if model.bundle.manifest.trained_on is None or any(each.trained_on is None for each in reviewed):
        say("A bundle does not say what it was trained on. If that was this footage, it will seem better than it is.")
    surveys = {film: survey(film.recording, film.camera.name) for trip in reviewed for film in trip.films}
    _require_each_video_once(reviewed, surveys)
    found = [_findings(trip, surveys, model) for trip in reviewed]
    cases, left_out = [case for each in found for case in each.cases], sum(each.left_out for each in found)
    if not cases:
        cause = "one of the models was trained on it" if left_out else "its footage is gone"
        raise HaulwatchError(f"nothing that was reviewed can be used, since {cause}. Compare on another trip")
    gained, lost = sum(bool(e.old and not e.new) for e in cases), sum(bool(e.new and not e.old) for e in cases)
    doubt = sum(each.doubt for each in found)
    low, high = (
        gain_between(gained, lost + doubt + sum(each.risk for each in found), len(cases))[0],
        gain_between(gained + doubt, lost, len(cases))[1],
    )
    return {
        "verdict": "better" if low > 0 else "worse" if high < 0 else "no clear difference",
        "reviewed": len(cases),
        "left_out": left_out,
        "old_right": sum(not each.old for each in cases),
        "new_right": sum(not each.new for each in cases),
        "gain": round((gained - lost) / len(cases), 4),
        "low": round(low, 4),
        "high": round(high, 4),
        "disagreements": [vars(each) for each in cases if each.old != each.new],
        "unchecked": [vars(case) for each in found for case in each.unchecked],
    }


def gain_between(gained: float, lost: float, cases: int) -> tuple[float, float]:
    """Bonett and Price's interval for the difference of two shares of the same cases."""
    total = max(cases, gained + lost) + 2
    first, second = (gained + 1) / total, (lost + 1) / total
    reach = NormalDist().inv_cdf((1 + CONFIDENCE) / 2) * math.sqrt((first + second - (first - second) ** 2) / total)
    return max(first - second - reach, -1), min(first - second + reach, 1)


def _require_each_video_once(trips: Sequence[ReviewedTrip], surveys: Mapping[ReviewedFilm, Survey]) -> None:
    """A fish that is scored twice would narrow the interval for nothing."""
    first: dict[str, ReviewedTrip] = {}
    for trip in trips:
        for film in trip.films:
            if (other := first.setdefault(surveys[film].fingerprint.mark, trip)) is not trip:
                raise HaulwatchError(f"{trip.folder}: its {film.film.source} is in {other.folder} too; give only one")


def _findings(trip: ReviewedTrip, surveys: Mapping[ReviewedFilm, Survey], model: Model) -> Findings:
    learnt = {*(trip.trained_on or ()), *(model.bundle.manifest.trained_on or ())}
    films = [each for each in trip.films if learnt.isdisjoint({trip.id, surveys[each].fingerprint.mark})]
    known = {thing for film in set(trip.films) - set(films) for thing, _ in _timed(film)}
    unfit, left_out = known | trip.cut, sum(each.said != Said.NOTHING for each in known)
    places = {thing: (film, time_s) for film in films[::-1] for thing, time_s in _timed(film) if thing not in unfit}
    if all(each.said == Said.NOTHING for each in places):
        return Findings([], [], 0, 0, left_out)
    trial = _Trial(trip, model, films, places, recount({each: surveys[each] for each in films}, model))
    outcomes, additions, changes = list(trial.other_outcomes()), list(trial.additions()), trial.changes()
    doubt = len(outcomes) + trial.share_reviewed() * len(additions)
    risk = min(len(changes), len(trial.passed) * trial.chance_of_spoiling())
    return Findings(list(trial.cases()), outcomes + additions + changes, doubt, risk, left_out)


class _Trial:
    """Both models on the films that neither has learnt. `places` has where each thing first shows."""

    def __init__(
        self,
        trip: ReviewedTrip,
        model: Model,
        films: list[ReviewedFilm],
        places: dict[Thing, tuple[ReviewedFilm, float]],
        counts: Counts,
    ) -> None:
        self._folder, self._films, self._places, self._counts = trip.folder, films, places, counts
        self._old = match(films, Counts(trip.logged, {each: each.counted for each in films}))
        self._new = match(films, counts)
        # The new model's species are found in its own list where the trip lacks them.
        self._names = names = replace(trip.names, models={-1: model.bundle.manifest.taxonomy, **trip.names.models})
        self._faults = {
            thing: [fault_in(thing, each.logged.get(thing, []), names) for each in (self._old, self._new)]
            for thing in places
            if thing.said != Said.NOTHING
        }
        self.passed = {
            each: each.fish for each in places if each.said == Said.NOTHING and each.fish and each.fish.catch
        }

    def _case(self, film: ReviewedFilm, time_s: float, fish: Fish | None, true: str, *faults: str | None) -> Case:
        return Case(str(self._folder), fish.id if fish else None, film.film.source, round(time_s, 1), true, *faults)

    def cases(self) -> Iterator[Case]:
        for thing, faults in self._faults.items():
            # Of the countless sights that are no fish, only those that either model counted can tell them apart.
            if thing.fish or self._old.logged.get(thing) or self._new.logged.get(thing):
                yield self._case(*self._places[thing], thing.fish, _told(thing), *faults)

    def other_outcomes(self) -> Iterator[Case]:
        """Of fish that both have right in all that was reviewed."""
        for thing, faults in self._faults.items():
            if thing.said == Said.FISH and not any(faults):
                before, now = (each.logged[thing][0].outcome for each in (self._old, self._new))
                if before != now:
                    yield self._case(*self._places[thing], thing.fish, _told(thing), before, now)

    def additions(self) -> Iterator[Case]:
        """What only the new model counts, where no reviewer has looked."""
        others = {each.id: each for each in self._new.others}
        for film in self._films:
            for name in [each for each in self._counts.paths[film] if each in others]:
                time_s = min(path[0, 1] for path in self._counts.paths[film][name])
                yield self._case(film, time_s, None, "not reviewed", "not counted", others.pop(name).label)

    def changes(self) -> list[Case]:
        """To fish that the reviewer passed over."""
        pairs = ((thing, old, next(iter(self._new.logged.get(thing, [])), None)) for thing, old in self.passed.items())
        return [
            self._case(*self._places[thing], old, "not reviewed", _gist(old), _gist(new))
            for thing, old, new in pairs
            if not (new and new.outcome == old.outcome and self._names.covers(old.best_species, new.best_species))
        ]

    def share_reviewed(self) -> float:
        return sum(bool(each.fish) for each in self._faults) / max(sum(bool(each.fish) for each in self._places), 1)

    def chance_of_spoiling(self) -> float:
        """Only fish that the old model had right can show how often the new one spoils such a fish."""
        spoilt = [bool(new) for thing, (old, new) in self._faults.items() if thing.said == Said.FISH and not old]
        return (sum(spoilt) + 2) / (len(spoilt) + 2)


def _gist(fish: Fish | None) -> str:
    return f"{fish.best_species}, {fish.outcome}" if fish else "not counted"


def _timed(film: ReviewedFilm) -> Iterator[tuple[Thing, float]]:
    times_s = {thing: min(path[0, 1] for path in paths) for thing, paths in film.seen.items()} | film.unseen
    return iter(sorted(times_s.items(), key=lambda each: each[1]))


def _told(thing: Thing) -> str:
    if thing.fish is None or thing.fish.is_removed:
        return "not a fish" if thing.said == Said.NO_FISH else "no further fish"
    return f"{thing.fish.label}, {thing.outcome}" if thing.outcome else thing.fish.label
