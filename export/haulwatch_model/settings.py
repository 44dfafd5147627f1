"""The choices behind a training run. Free of PyTorch, so that help and usage errors come at once."""

from typing import Literal

from pydantic import Field

from haulwatch.formats.config import DetectionMethod
from haulwatch.formats.documents import Document

Scheme = Literal["flat", "1", "2", "3"]


class Settings(Document):
    """A backbone or steps left out are chosen from the amount of data."""

    backbone: str | None = None
    pretrained: bool = True
    scheme: Scheme = "3"
    detection: DetectionMethod = "learned"
    crop_px: int = Field(default=96, ge=32, le=1024)
    classifier_steps: int | None = Field(default=None, gt=0)
    detector_steps: int | None = Field(default=None, gt=0)
    accuracy: float = Field(default=0.92, ge=0.5, le=1)
    seed: int = Field(default=0, ge=0)
