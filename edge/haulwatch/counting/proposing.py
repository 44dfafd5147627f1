"""What takes the counting's place before there is a model: each plain track is put to a person, as it is."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from haulwatch.counting.counter import Counted, Counter, Lines, Rails
from haulwatch.counting.deck import Deck
from haulwatch.counting.observations import Verdict
from haulwatch.counting.passages import PLAIN_STRENGTH, Passage
from haulwatch.formats.terms import Outcome
from haulwatch.species.decision import decide, weigh

# With fewer sightings, a track has too few boxes to be worth an answer.
LEAST_SIGHTINGS = 5


class Proposer(Counter):
    """Tracks are not linked, since a wrong link would give a fish's name to something else."""

    def count(
        self, rails: Rails, reviewed: Collection[int] = (), removed: Collection[int] = (), one_line: Lines = ()
    ) -> tuple[Rails, list[Counted]]:
        new = [each for passages in rails.values() for each in passages if each.is_new and not each.fish]
        plain = sorted(filter(self._is_worth_an_answer, new), key=lambda each: each.end_s)
        return rails, [proposal for each in plain if (proposal := self._proposal(each))]

    def _is_worth_an_answer(self, passage: Passage) -> bool:
        """What keeps to a private area would be shown as a black picture."""
        (width, height), hidden = passage.last.observation.size, np.zeros(len(passage.points), bool)
        for area in self.camera(passage.camera).privacy:
            hidden |= Deck(area, (1, height / width)).distances(passage.points) <= 0
        shown = passage.frames * float(1 - hidden.mean())
        return passage.is_given or (shown >= LEAST_SIGHTINGS and passage.strength >= PLAIN_STRENGTH)

    def _proposal(self, passage: Passage) -> Counted | None:
        """Its confidence is the detector's mean score."""
        if not (scores := self._scores([passage])):
            return None
        taxonomy, thresholds = self.manifest.taxonomy, self.manifest.classifier.thresholds["mean"]
        decision = decide(weigh(scores, taxonomy, "mean"), taxonomy, thresholds)
        verdict = Verdict(
            **vars(replace(decision, confidence=round(float(passage.path[:, 6].mean()), 3))),
            outcome=Outcome.UNKNOWN,
            outcome_confidence=None,
            count_confidence=None,
            is_unfamiliar=False,
        )
        return Counted([passage], verdict, scores)
