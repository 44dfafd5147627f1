"""Commands that measure accuracy and speed."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from haulwatch.cli.shell import (
    BundleOption,
    ConfigOption,
    FootageOption,
    JsonOption,
    PrecisionOption,
    RuntimeOption,
    Skipped,
    TripArgument,
)
from haulwatch.errors import HaulwatchError

# The words for those keys of the JSON that come from the papers.
WORDING = {
    "empty_counting_score": "counting score if nothing were logged",
    "normalised_counting_score": "counting score times box precision",
    "stranger_tracks": "tracks of unseen species",
    "strangers_stopped": "share of those not logged as a species",
    "table": "accuracy of the",
    "image": "each image",
    "vote": "track vote",
    "mean": "track mean",
    "level_1": "best group",
    "level_2a": "best species within the best group",
    "level_2b": "best species",
    "level_2c": "best species if sure, else best group",
    "stopped": "  number not sure of the species",
    "proceeded": "  number sure of the species",
    "low": "95% low",
    "high": "95% high",
}


def score(
    trip: TripArgument,
    truth: Annotated[Path, Option(metavar="PATH", help="A VIAME CSV named after its video, or a folder of them.")],
    as_json: JsonOption = False,
) -> None:
    """Compare a replayed trip with labelled truth, and list the fish that were wrong."""
    from haulwatch.cli.results import print_wrong_fish
    from haulwatch.cli.tables import print_figures
    from haulwatch.evaluation import score as scoring

    scores = scoring.score(trip, truth)
    wrong_fish = None if as_json else scores.pop("wrong_fish", None)
    print_figures(scores, as_json, WORDING)
    if wrong_fish is not None:
        print_wrong_fish(wrong_fish)


def compare(
    trips: Annotated[
        list[Path], Argument(metavar="TRIP...", help="Trips that have been reviewed, in whole or in part.")
    ],
    bundle: BundleOption,
    footage: FootageOption = None,
    runtime: RuntimeOption = None,
    precision: PrecisionOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say whether a new bundle is better than the one that counted these trips."""
    import json

    from haulwatch.cli.results import print_verdict
    from haulwatch.comparing import compare as comparing
    from haulwatch.formats.bundle import open_bundle
    from haulwatch.formats.config import read_config
    from haulwatch.inference.model import open_model
    from haulwatch.review.footage import VideoFinder
    from haulwatch.system.process_wide import tune_for_video

    tune_for_video()
    skipped, finder = Skipped(), VideoFinder(footage or [])
    with open_model(open_bundle(bundle), read_config(None, runtime, precision).inference) as model:
        figures = comparing.compare(trips, model, finder, skipped)
    print(json.dumps(figures, indent=2)) if as_json else print_verdict(figures)
    skipped.finish()


def evaluate(
    crops: Annotated[Path, Argument(metavar="CROPS", help="A folder of species/track/image or species/image.")],
    bundle: BundleOption,
    charts: Annotated[Path | None, Option(metavar="FILE", help="Also draw the charts, as an HTML page.")] = None,
    strangers: Annotated[
        bool,
        Option(
            "--strangers",
            help="Accept species that the model never saw, and measure how often it declines to name one.",
        ),
    ] = False,
    config: ConfigOption = None,
    runtime: RuntimeOption = None,
    precision: PrecisionOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure a bundle's classifier on labelled crops."""
    from haulwatch.cli.tables import print_figures, transposed
    from haulwatch.evaluation import evaluate as evaluating
    from haulwatch.formats.bundle import open_bundle
    from haulwatch.formats.config import read_config

    skipped = Skipped()
    settings = read_config(config, runtime, precision)
    figures = evaluating.evaluate(crops, open_bundle(bundle), settings, skipped, strangers)
    shown = {name: figures[name] for name in figures if name not in evaluating.DETAILS}
    print_figures(figures if as_json else shown | {"table": transposed(figures["table"], WORDING)}, as_json, WORDING)
    if charts:
        evaluating.write_charts(figures, charts)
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
    from haulwatch.system.process_wide import tune_for_video

    tune_for_video()
    opened, settings = open_bundle(bundle), read_config(config, runtime, precision)
    if video and not video.is_file():
        raise HaulwatchError(f"{video}: no such file")
    with tempfile.TemporaryDirectory() as scratch:
        print_figures(benching.bench(video or draw_bench_haul(Path(scratch)), opened, settings), as_json)
