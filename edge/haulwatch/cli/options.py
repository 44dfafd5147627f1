"""Options that several commands take."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

BundleOption = Annotated[
    Path, Option("--bundle", metavar="BUNDLE", help="The model: a folder made by haulwatch-model export.")
]
ConfigOption = Annotated[Path | None, Option("--config", metavar="FILE", help="The vessel's config.")]
RuntimeOption = Annotated[
    Literal["auto", "tensorrt", "cuda", "cpu"] | None,
    Option(
        "--runtime",
        case_sensitive=False,
        help="What runs the model: TensorRT or CUDA on an NVIDIA GPU, or the CPU. "
        "By default, the first of those that works. If you name one that cannot run, the command fails.",
    ),
]
PrecisionOption = Annotated[
    Literal["auto", "fp32", "fp16", "int8"] | None,
    Option(
        "--precision",
        case_sensitive=False,
        help="The number format that the model computes in. By default, the fastest that the bundle holds.",
    ),
]
VESSEL_CONFIG = Path("/etc/haulwatch/config.yaml")
VesselConfigOption = Annotated[Path, Option("--config", metavar="FILE", help="The vessel's config.")]
JsonOption = Annotated[bool, Option("--json", help="Print one JSON object.")]
TripArgument = Annotated[Path, Argument(metavar="TRIP", help="A trip folder.")]
