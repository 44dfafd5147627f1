"""A vessel's settings. Everything has a default."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, model_validator

from edge.decision.accumulator import Method
from edge.decision.rule import Thresholds
from edge.documents import Document, read_document


def _check_polygon(corners: tuple[tuple[float, float], ...]) -> tuple[tuple[float, float], ...]:
    if not all(0 <= value <= 1 for corner in corners for value in corner):
        raise ValueError("corners are fractions of the picture from 0 to 1, not pixels")
    edges = zip(corners, corners[1:] + corners[:1], strict=True)
    if abs(sum(x * next_y - next_x * y for (x, y), (next_x, next_y) in edges)) < 1e-6:
        raise ValueError("a polygon needs three or more corners, in order around its edge")
    return corners


Runtime = Literal["tensorrt", "cuda", "cpu"]
Fraction = Annotated[float, Field(ge=0, le=1)]
Polygon = Annotated[tuple[tuple[float, float], ...], AfterValidator(_check_polygon)]


class Camera(Document):
    name: str = Field(default="rail", min_length=1)
    source: str | None = Field(default=None, repr=False)
    deck: Polygon | None = None


class DecisionSettings(Document):
    """A threshold left out is the one fitted on the bundle's validation tracks."""

    method: Method = "mean"
    species_threshold: Fraction | None = None
    group_threshold: Fraction | None = None

    def thresholds(self, fitted: dict[Method, Thresholds]) -> Thresholds:
        given = {"species": self.species_threshold, "group": self.group_threshold}
        return fitted[self.method].model_copy(update={key: value for key, value in given.items() if value is not None})


class DetectionSettings(Document):
    threshold: Annotated[float, Field(gt=0, le=1)] | None = None


class TrackingSettings(Document):
    max_hidden_s: float = Field(default=1.7, gt=0, le=60)
    min_seen_s: float = Field(default=0.4, ge=0, le=60)


class InferenceSettings(Document):
    runtime: Literal["auto", Runtime] = "auto"
    precision: Literal["auto", "fp32", "fp16", "int8"] = "auto"
    engine_cache: Path = Path("~/.cache/haulwatch")
    every_frame: bool = False


class Config(Document):
    version: Literal[1] = 1
    vessel: str = ""
    data_dir: Path = Path("/var/lib/haulwatch")
    bundle: Path = Path("/var/lib/haulwatch/models/current")
    cameras: tuple[Camera, ...] = Field(default=(Camera(),), min_length=1)
    detection: DetectionSettings = DetectionSettings()
    tracking: TrackingSettings = TrackingSettings()
    decision: DecisionSettings = DecisionSettings()
    inference: InferenceSettings = InferenceSettings()

    @model_validator(mode="after")
    def _check_camera_names(self) -> "Config":
        if len({camera.name.casefold() for camera in self.cameras}) < len(self.cameras):
            raise ValueError("each camera needs a name of its own")
        return self


def read_config(path: Path | None, runtime: str | None = None, precision: str | None = None) -> Config:
    """A runtime or precision from the command line takes the place of the file's."""
    config = read_document(path, Config) if path else Config()
    given = {key: value for key, value in (("runtime", runtime), ("precision", precision)) if value}
    return config.model_copy(update={"inference": config.inference.model_copy(update=given)})
