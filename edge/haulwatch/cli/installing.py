"""Commands for whoever fits the computer to a vessel."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from haulwatch.cli.shell import VESSEL_CONFIG, PortOption, VesselConfigOption
from haulwatch.errors import HaulwatchError

if TYPE_CHECKING:
    from haulwatch.formats.config import Config

NEW_CONFIG = Path("config.yaml")


def setup(
    video: Annotated[Path | None, Argument(metavar="[VIDEO]", help="Draw on this, and not on the cameras.")] = None,
    config: Annotated[
        Path | None, Option(metavar="FILE", help=f"The config to change. With no video, by default {VESSEL_CONFIG}.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help=f"Save a new file. With only a video, by default {NEW_CONFIG}.")
    ] = None,
    bundle: Annotated[
        Path | None,
        Option("--bundle", metavar="BUNDLE", help="Finds the fish. By default, the installed one."),
    ] = None,
    port: PortOption = 0,
) -> None:
    """Draw the deck and the private areas on each camera's picture, in a browser."""
    import os

    from haulwatch.demo.showing import BUNDLE
    from haulwatch.formats.bundle import open_bundle
    from haulwatch.formats.config import DetectionSettings
    from haulwatch.setup.config_file import save_areas
    from haulwatch.setup.page import setup_page
    from haulwatch.system.process_wide import tune_for_video
    from haulwatch.system.serving import invite

    tune_for_video()
    start = config or (None if video else VESSEL_CONFIG)
    settings, target = _to_be_drawn(video, start), out or start or NEW_CONFIG
    if target.exists() and not (start and target.samefile(start)):
        raise HaulwatchError(f"{target}: exists already. To change it, give it as --config. Or give --out a new name")
    if not os.access(next(each for each in target.resolve().parents if each.exists()), os.W_OK):
        raise HaulwatchError(f"{target}: its folder cannot be written to. Use sudo, or give --out another file")
    if bundle is None and not os.access(settings.bundle_path, os.R_OK):
        # Following what moves needs no training, so any bundle will do.
        bundle, settings = BUNDLE, settings.model_copy(update={"detection": DetectionSettings(method="foreground")})
    opened = open_bundle(bundle or settings.bundle_path)
    with setup_page(settings, opened, port, lambda drawn: save_areas(drawn, start, target)) as (address, saved):
        invite(address, "Save on the page to finish. Ctrl-C leaves everything as it was.")
        saved.wait()
    print(f"Saved {target}. A daemon that is running takes it up when it is restarted.")


def _to_be_drawn(video: Path | None, path: Path | None) -> "Config":
    """With a video, only the camera that it is of, with the video as its source."""
    from haulwatch.formats.config import Config, read_vessel_config
    from haulwatch.replay.names import camera_of
    from haulwatch.video.files import VideoFile

    config = read_vessel_config(path, needs_sources=video is None) if path else Config()
    if video is None:
        return config
    with VideoFile(video) as file:
        next(file.frames())
    camera = camera_of(video, config)
    return config.model_copy(update={"cameras": (camera.model_copy(update={"source": str(video.absolute())}),)})


def diagnose(config: VesselConfigOption = VESSEL_CONFIG) -> None:
    """Print a report on this computer to send to us, with no password, picture or position."""
    import json

    from haulwatch.diagnosis import diagnosis
    from haulwatch.system.process_wide import tune_for_video

    tune_for_video()
    print(json.dumps(diagnosis(config), indent=2))
