"""What turns a camera's pixels into centimetres."""

from typing import Literal

from pydantic import Field

from haulwatch.formats.documents import Document, VersionedDocument

Triple = tuple[float, float, float]


class Lens(Document):
    """OpenCV's model, with square pixels. `distortion` is its k1, k2, p1, p2 and k3."""

    focal_px: float = Field(gt=0)
    centre_px: tuple[float, float]
    distortion: tuple[float, float, float, float, float]


class Calibration(VersionedDocument):
    """`to_plane` is the homography from undistorted pixels to centimetres in the plane in which the fish hang.

    `scale_error` is the standard error of a length in that plane, as a share of it. `scene` is a small map of the
    picture's edges, as base64 PNG, by which a camera that has moved is noticed. The log leaves it out.
    """

    NOUN = "calibration"

    version: int = 1
    method: Literal["board", "marks"]
    width_px: int = Field(gt=0)
    height_px: int = Field(gt=0)
    lens: Lens | None = None
    to_plane: tuple[Triple, Triple, Triple]
    scale_error: float = Field(ge=0, lt=1)
    scene: str = Field(default="", repr=False)
