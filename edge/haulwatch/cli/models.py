"""Commands that prepare a machine to run a bundle."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from haulwatch.cli.shell import VESSEL_CONFIG, ConfigOption, VesselConfigOption, new_app
from haulwatch.errors import HaulwatchError

if TYPE_CHECKING:
    from haulwatch.daemon.models import ModelStore

app = new_app("Install, list and roll back the vessel's bundles.")


def _store(config: Path) -> "ModelStore":
    from haulwatch.daemon.models import ModelStore
    from haulwatch.formats.config import read_vessel_config

    return ModelStore(read_vessel_config(config))


def _announce(store: "ModelStore", kind: str, bundle: Path) -> None:
    from haulwatch.position.clock import Clock, this_boot
    from haulwatch.trip.writing import log_event

    print(f"{bundle.name} is now current. A running daemon takes it up once no fish is in view.")
    log_event(store.config.data_dir, Clock(this_boot()), kind, bundle.name)


@app.command()
def install(
    bundle: Annotated[Path, Argument(metavar="BUNDLE", help="A folder made by haulwatch-model export.")],
    config: VesselConfigOption = VESSEL_CONFIG,
) -> None:
    """Copy a bundle aboard, test it on this machine, and make it current."""
    store = _store(config)
    _announce(store, "model installed", store.install(bundle))


@app.command()
def rollback(config: VesselConfigOption = VESSEL_CONFIG) -> None:
    """Go back to the bundle before the current one."""
    store = _store(config)
    _announce(store, "model rolled back", store.roll_back())


@app.command(name="list")
def list_bundles(config: VesselConfigOption = VESSEL_CONFIG) -> None:
    """List the installed bundles."""
    from haulwatch.cli.tables import print_table
    from haulwatch.formats.bundle import open_bundle
    from haulwatch.formats.documents import LaterReleaseError

    store, rows = _store(config), []
    roles = {store.previous.resolve(): "previous", store.current.resolve(): "current"}
    for folder in store.installed():
        try:
            manifest = open_bundle(folder).manifest
            about = [manifest.taxonomy.name, manifest.classifier.backbone, len(manifest.taxonomy.species_names)]
        except LaterReleaseError:
            about = ["(from a later release)", None, None]
        except HaulwatchError:
            about = ["(damaged)", None, None]
        rows.append([folder.name, roles.get(folder.resolve(), ""), *about])
    print_table(["Bundle", "Role", "Taxonomy", "Backbone", "Species"], rows, text_columns=4)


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
