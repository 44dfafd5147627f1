"""Options that several commands take."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

BundleOption = Annotated[Path, Option("--bundle", metavar="BUNDLE", help="A folder made by haulwatch-model export.")]
ConfigOption = Annotated[Path | None, Option("--config", metavar="FILE", help="The vessel's config.")]
RuntimeOption = Annotated[
    Literal["auto", "tensorrt", "cuda", "cpu"] | None,
    Option("--runtime", case_sensitive=False, help="One that is named is never replaced by another."),
]
PrecisionOption = Annotated[
    Literal["auto", "fp32", "fp16", "int8"] | None,
    Option("--precision", case_sensitive=False, help="By default, the fastest that the bundle holds."),
]
VESSEL_CONFIG = Path("/etc/haulwatch/config.yaml")
VesselConfigOption = Annotated[Path, Option("--config", metavar="FILE", help="The vessel's config.")]
JsonOption = Annotated[bool, Option("--json", help="Print one JSON object.")]
TripArgument = Annotated[Path, Argument(metavar="TRIP", help="A trip folder.")]
