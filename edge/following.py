"""How closely fish must be followed, and how long they are waited for."""

from pydantic import Field

from edge.documents import Document


class Following(Document):
    """The defaults suit a hauled line: a fish moves half its length between looks, and the crew often hides it.

    A detection down to `faint_share` of the threshold may carry a track on. If `rescored`, each
    detection's score is first multiplied by the classifier's chance that it is a fish.
    """

    look_interval_s: float = Field(default=1 / 7.5, ge=0)
    max_hidden_s: float = Field(default=1.6, gt=0)
    min_seen_s: float = Field(default=0.4, ge=0)
    min_sightings: int = Field(default=3, gt=0)
    faint_share: float = Field(default=0.45, gt=0, le=1)
    rescored: bool = False
