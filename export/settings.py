"""The choices behind a training run. Free of PyTorch, so that help and usage errors come at once."""

from pydantic import Field

from edge.documents import Document


class Settings(Document):
    """Steps left out are chosen from the amount of data."""

    backbone: str = "resnet50.a1_in1k"
    pretrained: bool = True
    crop_px: int = Field(default=96, ge=32, le=1024)
    classifier_steps: int | None = Field(default=None, gt=0)
    detector_steps: int | None = Field(default=None, gt=0)
    accuracy: float = Field(default=0.95, ge=0.5, le=1)
    seed: int = Field(default=0, ge=0)
