"""Commands that prepare a machine to run a bundle."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from haulwatch.cli.options import ConfigOption


def engine(
    bundle: Annotated[Path, Argument(metavar="BUNDLE", help="The model: a folder made by haulwatch-model export.")],
    config: ConfigOption = None,
) -> None:
    """Build a bundle's TensorRT engines now, and run its self-test on them."""
    from haulwatch.formats.bundle import open_bundle
    from haulwatch.formats.config import read_config
    from haulwatch.inference.model import open_model

    settings = read_config(config, runtime="tensorrt").inference
    with open_model(open_bundle(bundle), settings) as model:
        for runner in model.runners:
            print(f"The {runner.graph.precision.upper()} {runner.graph.net} passes its self-test in {runner.runtime}")
        print(f"Why these: {model.reason}\nEngines are kept in {settings.engine_cache.expanduser()}")
