"""The fish behind each count measure that falls short."""

from dataclasses import dataclass
from typing import Literal

from haulwatch.evaluation.counts import ScoredVideo, match_tracks
from haulwatch.formats.viame import LabelledTrack

Fault = Literal["missed", "false", "wrong species", "wrong outcome"]


@dataclass(frozen=True)
class WrongFish:
    """`id` is the log's, and `true_track` the truth file's. `true` and `logged` are labels, or else outcomes."""

    fault: Fault
    video: str
    time_s: float | None
    frame: int | None
    id: int | None
    true_track: int | None
    true: str | None
    logged: str | None
    best_species: str | None


def wrong_fish(comparison: ScoredVideo) -> list[WrongFish]:
    """In order of time. A fish with both the wrong species and the wrong outcome is there twice."""
    logged, true = comparison.logged, comparison.true
    pairs = dict(match_tracks(logged, true))
    found = set(pairs.values())
    wrong = [_described(comparison, "missed", None, truth) for n, truth in enumerate(true) if n not in found]
    wrong += [_described(comparison, "false", fish, None) for n, fish in enumerate(logged) if n not in pairs]
    for row, column in pairs.items():
        hits = comparison.verdicts(logged[row], true[column])
        if not (hits["decision_accuracy"] and hits.get("species_accuracy", True)):
            wrong.append(_described(comparison, "wrong species", logged[row], true[column]))
        if not hits.get("outcome_accuracy", True):
            wrong.append(_described(comparison, "wrong outcome", logged[row], true[column]))
    return sorted(wrong, key=lambda fish: fish.frame or 0)


def _described(
    comparison: ScoredVideo, fault: Fault, logged: LabelledTrack | None, true: LabelledTrack | None
) -> WrongFish:
    def answer(track: LabelledTrack) -> str:
        return track.attributes["outcome"] if fault == "wrong outcome" else track.label

    # A logged fish has no frames here if it came and went between two that the labeller saw.
    frame = next((int(track.frames[0]) for track in (logged, true) if track and len(track.frames)), None)
    return WrongFish(
        fault=fault,
        video=comparison.video,
        time_s=round(frame / comparison.fps, 2) if frame is not None and comparison.fps else None,
        frame=frame,
        id=logged.id if logged else None,
        true_track=true.id if true else None,
        true=answer(true) if true else None,
        logged=answer(logged) if logged else None,
        best_species=logged.attributes["best_species"] or None if logged else None,
    )
