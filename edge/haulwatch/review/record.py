"""One fish, as the reports show it."""

from dataclasses import dataclass

from haulwatch.review.naming import Naming
from haulwatch.review.revisions import REMOVALS, Revision


@dataclass(slots=True)
class Record:
    """`model_label` is what was first logged, and is None for a fish that the model missed."""

    id: str
    naming: Naming
    model_label: str | None
    camera: str | None = None
    source: str | None = None
    video: int | None = None
    start_s: float | None = None
    end_s: float | None = None
    utc: str | None = None
    utc_trust: str | None = None
    latitude: float | None = None
    longitude: float | None = None
    haul: int | None = None
    confidence: float | None = None
    outcome: str = "unknown"
    frames: int | None = None
    still: str | None = None
    clip: str | None = None
    best_species: str | None = None
    boot_id: str | None = None
    given_track: int | None = None
    setup: int | None = None
    review: str | None = None
    reviewer: str | None = None
    note: str | None = None
    origin: str | None = None
    is_named_by_reviewer: bool = False

    @property
    def is_removed(self) -> bool:
        return self.review in REMOVALS

    @property
    def is_catch(self) -> bool:
        return self.naming.catch and not self.is_removed

    def revise(self, revision: Revision) -> None:
        if revision.naming:
            # The model's confidence says nothing of another's answer.
            self.confidence = self.confidence if revision.naming == self.naming else None
            self.naming, self.is_named_by_reviewer = revision.naming, True
        self.outcome = revision.outcome or self.outcome
        self.review = (self.review if revision.action == "outcome" else None) or revision.action
        self.reviewer, self.note, self.origin = revision.reviewer, revision.note or self.note, revision.origin
