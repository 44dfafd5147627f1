"""From the passages of all cameras to fish.

    observations -> links on each camera -> which are fish -> cameras on one line -> species and outcome

Here a fish only ever grows: it may take in a later observation, or another fish.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import combinations
from typing import Any

import numpy as np

from haulwatch.counting.deck import Slope
from haulwatch.counting.familiarity import (
    RECENT_FISH,
    among_strangers,
    in_strange_spells,
    is_too_strange,
    is_too_unsure,
)
from haulwatch.counting.fates import chance_of_a_fish, pooled_outcome
from haulwatch.counting.lengths import length_of, whole_views
from haulwatch.counting.lines import RIVAL_SHIFT_S, Pair, compare
from haulwatch.counting.links import linked
from haulwatch.counting.observations import Verdict
from haulwatch.counting.passages import Passage, Seen, slope_of
from haulwatch.formats.bundle import Manifest
from haulwatch.formats.config import Camera, Config
from haulwatch.formats.terms import Measuring
from haulwatch.formats.tuning import Thresholds, TrackingRules
from haulwatch.species.accumulator import Accumulator
from haulwatch.species.decision import Decision, decide, weigh

# So many of a camera's last fish show the lie of its rail, and whether another camera shares its line.
REMEMBERED_FISH = 30
WAITED_FOR = 6
# No score reaches it.
NO_SPECIES = 1.0
Rails = Mapping[str, list[Passage]]
Lines = Collection[frozenset[str]]


@dataclass(frozen=True)
class Counted:
    """A fish that is new, or has grown. It is `passages` on one camera or more. `scores` are their pooled means."""

    passages: list[Passage]
    verdict: Verdict
    scores: Accumulator

    @property
    def fish(self) -> frozenset[int]:
        return frozenset().union(*(each.fish for each in self.passages))

    @property
    def seen(self) -> list[Seen]:
        return [seen for each in self.passages for seen in each.seen]


@dataclass(frozen=True)
class Counter:
    """`model` is the hash of the bundle, and `knows_fish` says whether its detector can tell a fish from a gull."""

    manifest: Manifest
    config: Config
    model: str
    knows_fish: bool

    @cached_property
    def _rules(self) -> TrackingRules:
        return self.config.tracking.rules(self.manifest.tracking)

    @property
    def max_hidden_s(self) -> float:
        return self._rules.max_hidden_s

    def camera(self, name: str) -> Camera:
        return self.config.camera_of(name) or Camera()

    def count(
        self, rails: Rails, reviewed: Collection[int] = (), removed: Collection[int] = (), one_line: Lines = ()
    ) -> tuple[Rails, list[Counted]]:
        """The passages as they now stand, and the fish that have changed, by the time that they were last seen.

        `rails` has each camera's recent passages. Two fish that were `reviewed` are never made one. One that
        was `removed` takes in another camera's new view of it, and is merged with nothing. Earlier fish have shown
        the pairs of cameras in `one_line` to share one.
        """
        slopes = {name: slope_of(passages) for name, passages in rails.items() if passages}
        rails = {name: self._linked(rails[name], slope, reviewed, removed) for name, slope in slopes.items()}
        chances = {each: self._chance(each, slopes[name], rails[name]) for name in rails for each in rails[name]}
        fish = {name: [each for each in rails[name] if chances[each] >= 0.5] for name in rails}
        pairs, counted = list[Pair](), []
        for same, doubted in self._compared(fish, one_line):
            pairs += same
            chances |= dict.fromkeys(doubted, 0.5)
        spells = {name: self._in_strange_spells(rails[name], own) for name, own in fish.items()}
        is_unfamiliar = cache(lambda each: each in spells[each.camera] or self._is_unfamiliar(each, fish[each.camera]))
        strange = {name for name, own in fish.items() if any(each.is_new and is_unfamiliar(each) for each in own)}
        for group in _grouped(fish, pairs, reviewed, removed):
            is_changed = any(each.is_new for each in group) or len({each.fish for each in group}) > 1
            # The first fish in a strange picture were named before there were enough to show that.
            may_turn = all(
                (e.camera in strange or e in spells[e.camera]) and e.last.model == self.model and not e.is_unfamiliar
                for e in group
            )
            unfamiliar = (is_changed or may_turn) and all(map(is_unfamiliar, group))
            if not (is_changed or unfamiliar):
                continue
            if scores := self._scores([each for each in group if not is_unfamiliar(each)] or group):
                outcome, confidence = pooled_outcome(group, slopes, self.manifest.counting)
                once = min(max(chances[each] for each in group), *(each.confidence for each in group))
                verdict = Verdict(
                    **vars(self._decision(group, scores, unfamiliar)),
                    outcome=outcome,
                    outcome_confidence=confidence and round(confidence, 3),
                    count_confidence=round(float(once), 3),
                    is_unfamiliar=unfamiliar,
                    **self._length(group),
                )
                counted.append(Counted(group, verdict, scores))
        return rails, sorted(counted, key=lambda each: max(passage.end_s for passage in each.passages))

    def _linked(
        self, passages: list[Passage], slope: Slope, reviewed: Collection[int], removed: Collection[int]
    ) -> list[Passage]:
        new = [each for each in passages if each.is_new]
        if not new or not self.manifest.tracking.is_at_a_rail:
            return passages
        first_s = min(each.start_s for each in new) - self.max_hidden_s
        # One of the last few before then may have hung on a line that stood still.
        earlier_s = sorted(each.end_s for each in passages if each.end_s < first_s and each.is_plain)
        first_s = min(earlier_s[-WAITED_FOR:], default=first_s)
        last_s = max(each.end_s for each in new) + self.max_hidden_s
        near = {
            each: each.end_s >= first_s and each.start_s <= last_s and each.fish.isdisjoint(removed)
            for each in passages
        }
        given = [each for each in passages if near[each]]
        joined = linked(given, slope, self.max_hidden_s, self.manifest.counting.link, reviewed)
        return sorted([*joined, *(each for each in passages if not near[each])], key=lambda each: each.start_s)

    def _chance(self, passage: Passage, slope: Slope, others: list[Passage]) -> float:
        if not passage.is_new:
            return float(bool(passage.fish))
        chance = chance_of_a_fish(passage, slope, others, self._rules, self.manifest.counting, self.knows_fish)
        return max(chance, 0.5) if passage.fish else chance

    def _compared(self, fish: Rails, one_line: Lines) -> Iterator[tuple[list[Pair], list[Passage]]]:
        """Each two cameras that may share a line, around the fish that are new."""
        for names in combinations(fish, 2):
            lines = {line and line.casefold() for line in (self.camera(name).line for name in names)}
            own, other = sorted((fish[name] for name in names), key=lambda side: -sum(each.is_new for each in side))
            new = [place for place, each in enumerate(own) if each.is_new]
            if not new or (len(lines) > 1 and None not in lines):
                continue
            own = own[max(min(new[0], new[-1] - REMEMBERED_FISH), 0) : new[-1] + 1 + REMEMBERED_FISH]
            first_s, last_s = own[0].start_s - RIVAL_SHIFT_S, max(each.end_s for each in own) + RIVAL_SHIFT_S
            other = [each for each in other if each.end_s > first_s and each.start_s < last_s]
            if other:
                yield compare(own, other, is_one_line=None not in lines or frozenset(names) in one_line)

    def _scores(self, group: list[Passage]) -> Accumulator | None:
        """Each observation has a say by its length. None if it was seen only with another taxonomy."""
        taxonomy = self.manifest.taxonomy
        own = [seen.observation for each in group for seen in each.seen if seen.taxonomy == taxonomy]
        scores = Accumulator(len(taxonomy.groups), len(taxonomy.species_names))
        for each in own:
            if each.group_scores is not None and each.species_scores is not None:
                scores.add_means(each.group_scores, each.species_scores, each.votes, each.frames)
        return scores if own else None

    def _length(self, group: list[Passage]) -> dict[str, Any]:
        """Those fields of its verdict."""
        measured = [(seen.observation, each.camera) for each in group for seen in each.seen]
        views = [each.views_cm.reshape(-1, 3) for each, _ in measured if each.views_cm is not None]
        if not views:
            return {}
        errors = [own.scale_error for _, camera in measured if (own := self.camera(camera).calibration)]
        if length := length_of(whole_views(np.vstack(views)), max(errors, default=0)):
            return {"length_cm": length.cm, "length_error_cm": length.error_cm, "length_method": Measuring.CAMERA}
        has_moved = any(each.has_camera_moved for each, _ in measured)
        return {"length_method": Measuring.MOVED if has_moved else Measuring.NOT_WHOLE}

    def _fitted(self, is_grey: bool) -> Thresholds | None:
        fitted = self.manifest.classifier.grey_thresholds if is_grey else self.manifest.classifier.thresholds
        return (fitted and fitted[self.config.decision.method]) or None

    def _in_strange_spells(self, passages: list[Passage], fish: list[Passage]) -> set[Passage]:
        """Of one camera's `fish`, which are among its `passages`."""
        own = [each for each in fish if each.last.model == self.model]
        seen = [seen for each in passages for seen in each.seen if seen.model == self.model]
        return in_strange_spells(own) | among_strangers(own, seen)

    def _is_unfamiliar(self, passage: Passage, fish: list[Passage]) -> bool:
        """`fish` are those of its camera."""
        if (fitted := self._fitted(passage.is_grey)) is None:
            return True
        alike = [each for each in fish if each.last.model == self.model and each.is_grey == passage.is_grey]
        recent = sorted(alike, key=lambda each: abs(each.start_s - passage.start_s))[:RECENT_FISH]
        figures = self.manifest.classifier.validation.get("fp32", {})
        coverage = figures.get("grey_coverage" if passage.is_grey else "coverage", 0)
        if is_too_strange([each.closeness for each in recent if each.closeness is not None], passage.is_grey):
            return True
        return is_too_unsure([each.species.max(initial=0) for each in recent], fitted.species, coverage)

    def _decision(self, group: list[Passage], scores: Accumulator, is_unfamiliar: bool) -> Decision:
        settings, in_colour = self.config.decision, self.manifest.classifier.thresholds
        fitted = self._fitted(all(each.is_grey for each in group)) or in_colour[settings.method]
        if is_unfamiliar:
            fitted = Thresholds(species=NO_SPECIES, group=max(fitted.group, fitted.species))
        evidence = weigh(scores, self.manifest.taxonomy, settings.method)
        return decide(evidence, self.manifest.taxonomy, settings.thresholds({settings.method: fitted}))


def _grouped(
    fish: Rails, pairs: list[Pair], reviewed: Collection[int], removed: Collection[int]
) -> list[list[Passage]]:
    """Those that are logged as one fish stay one. No pair may give a fish two passages on one camera."""
    groups = {each: [each] for passages in fish.values() for each in passages}

    def join(first: Passage, second: Passage) -> None:
        if groups[first] is not groups[second]:
            both = groups[first] + groups[second]
            groups.update(dict.fromkeys(both, both))

    by_id = defaultdict(list)
    for passage in groups:
        for number in passage.fish:
            by_id[number].append(passage)
            join(by_id[number][0], passage)
    for first, second in pairs:
        both = groups[first] + groups[second]
        ids = {number for each in both for number in each.fish}
        may_merge = len(ids) < 2 or (ids.isdisjoint(removed) and sum(number in reviewed for number in ids) < 2)
        if may_merge and len({each.camera for each in both}) == len(both):
            join(first, second)
    return list({id(group): group for group in groups.values()}.values())


def as_logged(passage: Passage, fish: int, verdict: Verdict) -> Passage:
    return replace(passage, fish=frozenset({fish}), is_new=False, is_unfamiliar=bool(verdict.is_unfamiliar))
