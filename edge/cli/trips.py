"""Commands that make a trip. Each imports what it needs when it runs, so that help is instant."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from edge.cli.options import BundleOption, ConfigOption, PrecisionOption, RuntimeOption
from edge.errors import HaulwatchError


def replay(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Videos, or folders of videos or frames.")],
    bundle: BundleOption,
    out: Annotated[Path, Option(metavar="TRIP", help="The trip folder to make or add to.")],
    config: ConfigOption = None,
    tracks: Annotated[
        Path | None, Option(metavar="PATH", help="Ready-made tracks in place of detection: a CSV, or a folder of them.")
    ] = None,
    fps: Annotated[float, Option(min=0.01, max=1000, help="The rate of a folder of frames.")] = 15,
    runtime: RuntimeOption = None,
    precision: PrecisionOption = None,
) -> None:
    """Count the fish in recorded videos."""
    from edge import replay as replaying
    from edge.bundle import open_bundle
    from edge.cli.tables import print_totals
    from edge.config import read_config
    from edge.inference.model import open_model
    from edge.log.database import connect
    from edge.progress import say
    from edge.recordings import find_recordings
    from edge.reports.totals import totals

    settings, videos = read_config(config, runtime, precision), find_recordings(paths, fps, tracks)
    with open_model(open_bundle(bundle), settings.inference) as model:
        say(f"Running {model.description}")
        result = replaying.replay(videos, model, settings, out)
    say(f"{result.frames} frames in {result.seconds:.1f} s ({result.fps:.0f} a second), logged in {out}")
    with connect(out, write=False) as connection:
        print_totals(totals(connection))
    if result.faults:
        raise HaulwatchError(
            f"{result.faults} of {len(videos)} videos could not be read in full; see {out / 'gaps.csv'}", 1
        )


def demo(
    out: Annotated[Path | None, Option(metavar="TRIP", help="Keep the trip, with its video, in this folder.")] = None,
) -> None:
    """Draw a short haul, count it, and print the counts beside the truth."""
    import tempfile

    from edge.cli.tables import print_table
    from edge.demo.showing import NOTICE, show

    with tempfile.TemporaryDirectory() as scratch:
        rows = show(out or Path(scratch))
    print_table(["", "Drawn", "Logged"], rows)
    print(f"\n{NOTICE}")
