"""The `haulwatch trip` commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from haulwatch.cli.shell import VESSEL_CONFIG, TripArgument, VesselConfigOption, new_app

if TYPE_CHECKING:
    from haulwatch.daemon.trip_end import Handed

app = new_app("End the vessel's trip, copy it to a drive, or upgrade an older trip.")


@app.command()
def end(
    to: Annotated[
        Path | None, Option(metavar="FOLDER", help="Move it there, such as to a stick, with any that ended earlier.")
    ] = None,
    config: VesselConfigOption = VESSEL_CONFIG,
) -> None:
    """Seal and sign the trip, and begin the next. A running daemon goes on counting."""
    from haulwatch.daemon.trip_end import end_current_trip, hand_over, prepare_drive
    from haulwatch.formats.config import read_vessel_config

    settings = read_vessel_config(config)
    if to:
        prepare_drive(to, settings)
    ended = end_current_trip(settings)
    said = (
        f"{ended.name} is sealed, and the next trip has begun."
        if ended
        else "Nothing has been watched since the last trip ended."
    )
    print(said, flush=True)
    for handed in hand_over(settings, to):
        print(_described(handed), flush=True)


def _described(handed: "Handed") -> str:
    if handed.copy is None:
        return f"Waiting to be copied: {handed.trip}"
    if not handed.left_reels:
        return f"Copied and verified: {handed.copy}"
    return (
        f"Copied and verified, but without all of its footage: {handed.copy}\n"
        f"The drive has no room for {handed.left_reels} reel(s) of footage, {handed.left_bytes / 1e6:,.1f} MB. "
        f"The log, stills and clips are all there.\nThe whole trip is kept in {handed.trip}.\n"
        "Run `haulwatch trip copy --to FOLDER` with a larger drive soon: new footage will take the place of the old."
    )


@app.command()
def copy(
    to: Annotated[Path, Option(metavar="FOLDER", help="Where to, such as a stick.")],
    config: VesselConfigOption = VESSEL_CONFIG,
) -> None:
    """Move the ended trips to a drive. Each is deleted here only once its copy has verified."""
    from haulwatch.daemon.trip_end import hand_over, prepare_drive
    from haulwatch.formats.config import read_vessel_config

    settings, copied = read_vessel_config(config), 0
    prepare_drive(to, settings)
    for handed in hand_over(settings, to):
        print(_described(handed), flush=True)
        copied += 1
    if not copied:
        print("No ended trip is waiting to be copied.")


@app.command()
def upgrade(trip: TripArgument) -> None:
    """Bring an older trip's log to this release's format. Any command that adds to a trip does so too."""
    from haulwatch.trip.writing import write_log

    with write_log(trip) as log:
        print(f"{trip} has format {log.version}.")
