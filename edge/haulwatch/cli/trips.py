"""Commands that make a trip. Each imports what it needs when it runs, so that help is instant."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from haulwatch.cli.shell import ConfigOption, PrecisionOption, RuntimeOption
from haulwatch.errors import HaulwatchError


def replay(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Videos, or folders of videos or frames.")],
    bundle: Annotated[
        Path | None,
        Option("--bundle", metavar="BUNDLE", help="The model's folder. With none, fish are proposed, to be named."),
    ] = None,
    out: Annotated[Path | None, Option(metavar="TRIP", help="The trip folder to make or add to.")] = None,
    config: ConfigOption = None,
    plan: Annotated[bool, Option("--plan", help="Only show the cameras, times and holes. It needs no --out.")] = False,
    tracks: Annotated[
        Path | None, Option(metavar="PATH", help="Ready-made tracks in place of detection: a CSV, or a folder of them.")
    ] = None,
    fps: Annotated[
        float | None, Option(min=0.01, max=1000, help="The rate of a folder of frames, 15 by default, or a raw stream.")
    ] = None,
    timezone: Annotated[
        str | None, Option(metavar="ZONE", help="Of the times in file names and --start. By default, UTC.")
    ] = None,
    time_pattern: Annotated[
        str | None, Option(metavar="PATTERN", help="How names spell the time, such as '%d-%m-%Y %H.%M.%S'.")
    ] = None,
    start: Annotated[
        str | None, Option(metavar="TIME", help="When the earliest file begins: 2027-01-31T14:05:00.")
    ] = None,
    consecutive: Annotated[
        bool, Option("--consecutive", help="Each camera's files follow one another, in name order, with no break.")
    ] = False,
    nmea: Annotated[
        list[Path] | None, Option(metavar="PATH", help="A GPS track as NMEA, GPX or CSV, or a folder.")
    ] = None,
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
    """Count the fish in recorded videos, or propose them for a first model."""
    from haulwatch.cli.plan_table import print_plan
    from haulwatch.cli.results import print_proposals, print_totals
    from haulwatch.formats.bundle import PROPOSER, open_bundle
    from haulwatch.formats.config import read_config
    from haulwatch.formats.times import typed_time, zone_named
    from haulwatch.inference.model import open_model
    from haulwatch.position.logs import read_logs
    from haulwatch.replay import names, replaying
    from haulwatch.replay.finding import find_footage
    from haulwatch.replay.plan import Timing, make_plan
    from haulwatch.system.process import usable_cores
    from haulwatch.system.process_wide import tune_for_video
    from haulwatch.system.progress import say

    if not (plan or out):
        raise HaulwatchError("replay needs --out TRIP, unless --plan is given")
    if annotate and not bundle:
        raise HaulwatchError("--annotate draws what was counted, so it needs --bundle")
    settings, found = read_config(config, runtime, precision), find_footage(paths, fps, tracks)
    zone = zone_named(timezone) if timezone else None
    try:
        start_s = typed_time(start, zone or zone_named("UTC")) if start else None
    except ValueError as error:
        raise HaulwatchError(f"--start: {error}") from None
    fixes = read_logs(nmea or [])
    timing = Timing(zone, names.time_pattern(time_pattern) if time_pattern else None, start_s, consecutive)
    if plan or not out:
        planned = make_plan(found, settings, timing, briefly=True)
        print_plan(planned, [camera.name for camera in settings.cameras])
        if planned.unreadable:
            raise HaulwatchError(f"{len(planned.unreadable)} file(s) or folder(s) cannot be read in full", 1)
        return
    tune_for_video()
    with open_model(open_bundle(bundle or PROPOSER), settings.inference) as model:
        model.bundle.manifest.require_validity()
        proposes = model.bundle.manifest.taxonomy.is_of_proposals
        say("With no --bundle, fish are only proposed" if proposes else f"Running {model.description}")
        choices = replaying.Choices(timing, fixes, clips and not proposes, jobs or usable_cores() // 2, scheduler)
        result = replaying.replay(found, model, settings, out, choices)
    say(f"{result.frames} frames in {result.seconds:.1f} s ({result.fps:.0f} a second). Open {out / 'report.html'}")
    if annotate:
        from haulwatch.replay.annotated import write_annotated

        write_annotated(found.recordings, settings, out)
    if not proposes:
        print_totals(result.fish)
    elif result.fish:
        print_proposals(result.fish)
        say(f"To name them, run `haulwatch review {shlex.quote(str(out))}`, the first time with --taxonomy FILE")
    else:
        print("Nothing was proposed. Give footage in which fish come up the line, outside any private area.")
    if result.faults:
        raise HaulwatchError(
            f"{result.faults} file(s) or folder(s) could not be counted in full; see above, and {out / 'gaps.csv'}", 1
        )


def demo(
    out: Annotated[Path | None, Option(metavar="TRIP", help="Keep the trip, with its video, in this folder.")] = None,
) -> None:
    """Draw a short haul, count it, and print the counts beside the truth."""
    import sys
    import tempfile

    from haulwatch.cli.tables import print_table
    from haulwatch.demo.showing import NOTICE, show
    from haulwatch.system.process_wide import tune_for_video

    tune_for_video()
    with tempfile.TemporaryDirectory() as scratch:
        rows = show(out or Path(scratch))
    print_table(["", "Drawn", "Logged"], rows)
    print(f"\n{NOTICE}\n")
    if out:
        print(f"To see each fish with its video and length, run: {shlex.join([sys.argv[0], 'review', str(out)])}")
    else:
        print(
            "To see each fish with its video and length, run `haulwatch demo --out TRIP`, then `haulwatch review TRIP`."
        )
