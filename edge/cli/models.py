"""The `haulwatch model` commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from edge.cli.options import VESSEL_CONFIG, VesselConfigOption
from edge.cli.shell import new_app
from edge.errors import HaulwatchError

if TYPE_CHECKING:
    from edge.service.models import ModelStore

app = new_app("Install, list and roll back the vessel's bundles.")


def _store(config: Path) -> "ModelStore":
    from edge.config import read_vessel_config
    from edge.service.models import ModelStore

    return ModelStore(read_vessel_config(config))


def _announce(store: "ModelStore", kind: str, bundle: Path) -> None:
    from edge.log.database import connect, transaction
    from edge.log.health import add_event
    from edge.position.clock import Clock, this_boot

    print(f"{bundle.name} is now current. A running daemon takes it up once no fish is in view.")
    with connect(store.config.data_dir, write=True) as connection, transaction(connection):
        add_event(connection, kind, bundle.name, Clock(this_boot()).now())


@app.command()
def install(
    bundle: Annotated[Path, Argument(metavar="BUNDLE", help="A folder made by haulwatch-model export.")],
    config: VesselConfigOption = VESSEL_CONFIG,
) -> None:
    """Copy a bundle aboard, prove it on this machine, and make it current."""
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
    from edge.bundle import open_bundle
    from edge.cli.tables import print_table

    store, rows = _store(config), []
    roles = {store.previous.resolve(): "previous", store.current.resolve(): "current"}
    for folder in store.installed():
        try:
            manifest = open_bundle(folder).manifest
            about = [manifest.taxonomy.name, manifest.classifier.backbone, len(manifest.taxonomy.species_names)]
        except HaulwatchError:
            about = ["(damaged)", None, None]
        rows.append([folder.name, roles.get(folder.resolve(), ""), *about])
    print_table(["Bundle", "Role", "Taxonomy", "Backbone", "Species"], rows, text_columns=4)
