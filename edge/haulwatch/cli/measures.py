"""Commands that measure accuracy and speed."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from haulwatch.cli.options import BundleOption, ConfigOption, JsonOption, PrecisionOption, RuntimeOption, TripArgument
from haulwatch.cli.shell import Skipped
from haulwatch.errors import HaulwatchError


def score(
    trip: TripArgument,
    truth: Annotated[Path, Option(metavar="PATH", help="A VIAME CSV named after its video, or a folder of them.")],
    as_json: JsonOption = False,
) -> None:
    """Compare a replayed trip with labelled truth."""
    from haulwatch.cli.tables import print_figures
    from haulwatch.evaluation import score as scoring

    print_figures(scoring.score(trip, truth), as_json)


def evaluate(
    crops: Annotated[Path, Argument(metavar="CROPS", help="A folder of species/track/image or species/image.")],
    bundle: BundleOption,
    charts: Annotated[Path | None, Option(metavar="FILE", help="Also draw the charts, as an HTML page.")] = None,
    strangers: Annotated[
        bool, Option("--strangers", help="Take labels outside the taxonomy as species that the model never saw.")
    ] = False,
    config: ConfigOption = None,
    runtime: RuntimeOption = None,
    precision: PrecisionOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure a bundle's classifier on labelled crops."""
    from haulwatch.cli.tables import print_figures
    from haulwatch.evaluation import evaluate as evaluating
    from haulwatch.formats.bundle import open_bundle
    from haulwatch.formats.config import read_config

    skipped = Skipped()
    settings = read_config(config, runtime, precision)
    figures = evaluating.evaluate(crops, open_bundle(bundle), settings, skipped, strangers)
    print_figures({name: figures[name] for name in figures if as_json or name not in evaluating.DETAILS}, as_json)
    if charts:
        from haulwatch.evaluation.evaluate import write_charts

        write_charts(figures, charts)
    skipped.finish()


def bench(
    bundle: BundleOption,
    video: Annotated[Path | None, Argument(metavar="[VIDEO]", help="By default, a drawn 720p haul.")] = None,
    config: ConfigOption = None,
    runtime: RuntimeOption = None,
    precision: PrecisionOption = None,
    as_json: JsonOption = False,
) -> None:
    """Time a replay on this machine, stage by stage."""
    import tempfile

    from haulwatch.cli.tables import print_figures
    from haulwatch.demo.showing import draw_bench_haul
    from haulwatch.evaluation import bench as benching
    from haulwatch.formats.bundle import open_bundle
    from haulwatch.formats.config import read_config

    opened, settings = open_bundle(bundle), read_config(config, runtime, precision)
    if video and not video.is_file():
        raise HaulwatchError(f"{video}: no such file")
    with tempfile.TemporaryDirectory() as scratch:
        print_figures(benching.bench(video or draw_bench_haul(Path(scratch)), opened, settings), as_json)
