"""Commands that make a trip. Each imports what it needs when it runs, so that help is instant."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from haulwatch.cli.shell import BundleOption, ConfigOption, PrecisionOption, RuntimeOption
from haulwatch.errors import HaulwatchError


def replay(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Videos, or folders of videos or frames.")],
    bundle: BundleOption,
    out: Annotated[Path, Option(metavar="TRIP", help="The trip folder to make or add to.")],
    config: ConfigOption = None,
    tracks: Annotated[
        Path | None, Option(metavar="PATH", help="Ready-made tracks in place of detection: a CSV, or a folder of them.")
    ] = None,
    fps: Annotated[float, Option(min=0.01, max=1000, help="The rate of a folder of frames.")] = 15,
    timezone: Annotated[
        str | None, Option(metavar="ZONE", help="Of the times in file names and --start. By default, UTC.")
    ] = None,
    start: Annotated[
        str | None, Option(metavar="TIME", help="When the earliest file begins: 2027-01-31T14:05:00.")
    ] = None,
    consecutive: Annotated[
        bool, Option("--consecutive", help="Each camera's files follow one another, in name order, with no break.")
    ] = False,
    nmea: Annotated[list[Path] | None, Option(metavar="PATH", help="An NMEA log, or a folder of them.")] = None,
    clips: Annotated[bool, Option(help="Keep a clip of each fish.")] = True,
    annotate: Annotated[bool, Option("--annotate", help="Also write each video with boxes and scores on it.")] = False,
    jobs: Annotated[
        int | None,
        Option(min=1, max=1024, help="How many processes. Each keeps two cores busy, so by default half the cores."),
    ] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")] = None,
    runtime: RuntimeOption = None,
    precision: PrecisionOption = None,
) -> None:
    """Count the fish in recorded videos."""
    from haulwatch.cli.tables import print_totals
    from haulwatch.formats.bundle import open_bundle
    from haulwatch.formats.config import read_config
    from haulwatch.formats.times import typed_time, zone_named
    from haulwatch.inference.model import open_model
    from haulwatch.position.nmea import read_logs
    from haulwatch.replay import replaying
    from haulwatch.replay.recordings import find_recordings
    from haulwatch.system.process import usable_cores
    from haulwatch.system.process_wide import tune_for_video
    from haulwatch.system.progress import say

    settings, videos = read_config(config, runtime, precision), find_recordings(paths, fps, tracks)
    zone = zone_named(timezone) if timezone else None
    try:
        start_s = typed_time(start, zone or zone_named("UTC")) if start else None
    except ValueError as error:
        raise HaulwatchError(f"--start: {error}") from None
    fixes = read_logs(nmea or [])
    tune_for_video()
    with open_model(open_bundle(bundle), settings.inference) as model:
        say(f"Running {model.description}")
        choices = replaying.Choices(zone, start_s, consecutive, fixes, clips, jobs or usable_cores() // 2, scheduler)
        result = replaying.replay(videos, model, settings, out, choices)
    say(f"{result.frames} frames in {result.seconds:.1f} s ({result.fps:.0f} a second). Open {out / 'report.html'}")
    if annotate:
        from haulwatch.replay.annotated import write_annotated

        write_annotated(videos, settings, out)
    print_totals(result.fish)
    if result.faults:
        raise HaulwatchError(
            f"{result.faults} of {len(videos)} videos could not be read in full; see {out / 'gaps.csv'}", 1
        )


def demo(
    out: Annotated[Path | None, Option(metavar="TRIP", help="Keep the trip, with its video, in this folder.")] = None,
) -> None:
    """Draw a short haul, count it, and print the counts beside the truth."""
    import tempfile

    from haulwatch.cli.tables import print_table
    from haulwatch.demo.showing import NOTICE, show
    from haulwatch.system.process_wide import tune_for_video

    tune_for_video()
    with tempfile.TemporaryDirectory() as scratch:
        rows = show(out or Path(scratch))
    print_table(["", "Drawn", "Logged"], rows)
    print(f"\n{NOTICE}")
