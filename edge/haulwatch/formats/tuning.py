"""What training fits and a config may override. Free of numpy, so that a config reads quickly."""

from typing import Literal

from pydantic import Field

from haulwatch.formats.documents import Document

Method = Literal["mean", "vote"]
METHODS: tuple[Method, ...] = ("mean", "vote")
# However slow the crew was in training, another may be quicker.
LONGEST_SKIMMED_GROUP_S = 2.5


class Thresholds(Document):
    """Raising `species` sends more fish to an expert. Raising `group` leaves more of those unsorted."""

    species: float = Field(ge=0, le=1)
    group: float = Field(ge=0, le=1)


class TrackingRules(Document):
    """The defaults suit a hauled line: a fish moves half its length between detections, and the crew often hides it.

    A fish may be out of sight for `max_hidden_s` and be known again. A detection down to `faint_share` of the threshold
    may carry a track on. If `rescored`, each detection's score is first multiplied by the classifier's chance that it
    is a fish. Training chooses that only for footage that is not of a rail.
    Fish are in view for at least `briefest_s`, so footage whose key frames are no farther apart may be skimmed.
    """

    detection_interval_s: float = Field(default=1 / 7.5, ge=0)
    max_hidden_s: float = Field(default=30, gt=0)
    min_seen_s: float = Field(default=0.4, ge=0)
    min_sightings: int = Field(default=3, gt=0)
    faint_share: float = Field(default=0.45, gt=0, le=1)
    rescored: bool = False
    briefest_s: float = Field(default=0, ge=0, le=LONGEST_SKIMMED_GROUP_S)

    @property
    def start_share(self) -> float:
        """Of the threshold, for a detection that starts a track. At a rail the counting weeds out what is false."""
        return 0.75 if self.is_at_a_rail else 1

    @property
    def is_at_a_rail(self) -> bool:
        return not self.rescored


class CropStyle(Document):
    """The fish's box, stretched to a square with Pillow's bilinear filter, as Mei et al. prepare theirs.

    `folder_margin` is the widest share of each side that was trimmed from a folder of crops in training.
    """

    size_px: int = Field(ge=32, le=1024)
    folder_margin: float = Field(default=0, ge=0, lt=0.5)
