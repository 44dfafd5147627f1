"""What takes the counting's place before there is a model: each plain track is put to a person, as it is."""

from collections.abc import Collection
from dataclasses import replace

from haulwatch.counting.counter import Counted, Counter, Rails
from haulwatch.counting.observations import Verdict
from haulwatch.counting.passages import Passage
from haulwatch.formats.terms import Outcome
from haulwatch.species.decision import decide, weigh

# With fewer sightings, a track has too few boxes to be worth an answer.
LEAST_SIGHTINGS = 5
LEAST_STRENGTH = 0.9


class Proposer(Counter):
    """Tracks are not linked, since a wrong link would give a fish's name to something else."""

    def count(
        self, rails: Rails, reviewed: Collection[int] = (), removed: Collection[int] = ()
    ) -> tuple[Rails, list[Counted]]:
        new = [each for passages in rails.values() for each in passages if each.is_new and not each.fish]
        plain = [e for e in new if e.is_given or (e.frames >= LEAST_SIGHTINGS and e.strength >= LEAST_STRENGTH)]
        return rails, [proposal for each in sorted(plain, key=lambda e: e.end_s) if (proposal := self._proposal(each))]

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
