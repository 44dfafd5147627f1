"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

BundleOption = Annotated[Path, Option("--bundle", metavar="BUNDLE", help="A folder made by haulwatch-model export.")]
ConfigOption = Annotated[Path | None, Option("--config", metavar="FILE", help="The vessel's config.")]
JsonOption = Annotated[bool, Option("--json", help="Print one JSON object.")]
TripArgument = Annotated[Path, Argument(metavar="TRIP", help="A trip folder.")]
