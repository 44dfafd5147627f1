"""What an audit shows: a reviewer's blind tallies of random stretches, against the catch as it stood at the draw."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from haulwatch.trip.revisions import Revisions
from haulwatch.video.boxes import best_pairs

CONFIDENCE = 0.95
# A mark may come this long before its fish was first seen, or after it was last seen.
SLACK_S = 1.5


@dataclass(frozen=True)
class Stretch:
    """`seconds` of one camera, from `start_s` on the clock of `source`. Other times count from that start.

    The reviewer sees from `first_s` to `last_s`, so that a fish at either end is whole. `ours` has the spans in which
    each of our fish was in view then.
    """

    camera: str
    source: int | str
    start_s: float
    seconds: float
    first_s: float
    last_s: float
    ours: dict[str, list[list[float]]]

    def compared(self, marks_s: Sequence[float]) -> "Comparison":
        """A fish belongs to the stretch in which it was first seen, so none is in two."""
        names, firsts_s = list(self.ours), [min(spans)[0] for spans in self.ours.values()]
        claims = np.zeros((len(names), len(marks_s)))
        for row, spans in enumerate(self.ours.values()):
            for column, mark_s in enumerate(marks_s):
                if any(start_s - SLACK_S <= mark_s <= end_s + SLACK_S for start_s, end_s in spans):
                    claims[row, column] = 1 + 1 / (2 + abs(mark_s - firsts_s[row])) / len(names)
        pairs = dict(best_pairs(claims)) if claims.any() else {}
        inside = [row for row, first_s in enumerate(firsts_s) if 0 <= first_s < self.seconds]
        unmatched_s = (mark_s for column, mark_s in enumerate(marks_s) if column not in pairs.values())
        return Comparison(
            sum(row in pairs for row in inside),
            [mark_s for mark_s in unmatched_s if 0 <= mark_s < self.seconds],
            [names[row] for row in inside if row not in pairs],
        )


@dataclass(frozen=True)
class Comparison:
    agreed: int
    missed_s: list[float]
    false: list[str]


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


def share_of(hits: Sequence[int], totals: Sequence[int]) -> Estimate | None:
    """With Wilson's interval, corrected for continuity. Each entry is one stretch.

    Misses come in runs, as behind a wave. So the fish count for fewer, by as much as the stretches differ more than
    chance would have them (Korn and Graubard's effective sample size).
    """
    if not (count := sum(totals)):
        return None
    share, stretches = sum(hits) / count, sum(map(bool, totals))
    z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
    freedom = max(stretches - 1, 1)
    student = z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
    spread = sum((hit - share * total) ** 2 for hit, total in zip(hits, totals, strict=True)) * stretches / freedom
    size = count * (z / student) ** 2 / (max(spread / (count * share * (1 - share)), 1) if 0 < share < 1 else 1)

    def bound(side: int) -> float:
        near = min(max(share + side / (2 * size), 0), 1)
        reach = z * math.sqrt(near * (1 - near) / size + z**2 / (4 * size**2))
        return (near + z**2 / (2 * size) + side * reach) / (1 + z**2 / size)

    return Estimate(round(share, 4), round(max(bound(-1), 0), 4), round(min(bound(1), 1), 4))


@dataclass(frozen=True)
class Findings:
    """Of all the draws that have been tallied whole. `false_count` is of the whole catch, as it stood at the last."""

    draws: int
    stretches: int
    seconds: float
    hauling_s: float
    tallied: int
    missed: int
    false: int
    miss_rate: Estimate | None
    false_count: Estimate | None


class Audit:
    """Each draw adds to the earlier ones, so none can be set aside. `marks_s` has each tallied stretch, by place.

    It has None for one that is void, as its footage was lost.
    """

    def __init__(self, revisions: Revisions) -> None:
        self.draws = revisions.standing("audit")
        self.stretches = [Stretch(**each) for draw in self.draws for each in draw.details["stretches"]]
        self.marks_s = {each.details["stretch"]: each.details.get("marks_s") for each in revisions.standing("tally")}

    @property
    def waiting(self) -> list[int]:
        return [place for place in range(len(self.stretches)) if place not in self.marks_s]

    @property
    def shown(self) -> int:
        """How many stretches have a result. One that showed early would tell the reviewer what to expect."""
        return len(self.stretches) - (len(self.draws[-1].details["stretches"]) if self.waiting else 0)

    def comparisons(self) -> dict[int, Comparison]:
        tallies = ((place, self.marks_s[place]) for place in range(self.shown))
        return {place: self.stretches[place].compared(marks_s) for place, marks_s in tallies if marks_s is not None}

    def findings(self) -> Findings | None:
        if not (compared := self.comparisons()):
            return None
        agreed, missed, false = np.array([(e.agreed, len(e.missed_s), len(e.false)) for e in compared.values()]).T
        draws = [each.details for each in self.draws[: len(self.draws) - bool(self.waiting)]]
        false_share = share_of(false.tolist(), (agreed + false).tolist())
        return Findings(
            draws=len(draws),
            stretches=len(compared),
            seconds=round(sum(self.stretches[place].seconds for place in compared), 1),
            hauling_s=max(each["hauling_s"] for each in draws),
            tallied=int(agreed.sum() + missed.sum()),
            missed=int(missed.sum()),
            false=int(false.sum()),
            miss_rate=share_of(missed.tolist(), (agreed + missed).tolist()),
            false_count=false_share
            and Estimate(*(round(e * draws[-1]["fish"], 1) for e in vars(false_share).values())),
        )
