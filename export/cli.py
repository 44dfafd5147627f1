"""The haulwatch-model command."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from edge.cli.shell import Skipped, new_app, run_app
from edge.errors import HaulwatchError
from export.settings import Settings

app = new_app("Train Haulwatch's nets, and export them as a bundle.")
DEFAULTS = Settings()


def _require_train_extra() -> None:
    if missing := [name for name in ("torch", "timm", "onnx") if find_spec(name) is None]:
        raise HaulwatchError(f"this needs {', '.join(missing)}. In Haulwatch's folder, run: pip install '.[train]'")


@app.command()
def train(
    data: Annotated[list[Path], Argument(metavar="DATA...", help="Folders of videos with VIAME CSVs, or of crops.")],
    taxonomy: Annotated[Path, Option(metavar="FILE", help="The groups and their species.")],
    out: Annotated[Path, Option(metavar="RUN", help="The run folder. An interrupted run resumes.")],
    backbone: Annotated[str, Option(help="The classifier's backbone: any timm name.")] = DEFAULTS.backbone,
    pretrained: Annotated[bool, Option(help="Start from downloaded weights.")] = DEFAULTS.pretrained,
    crop_px: Annotated[int, Option(min=32, max=1024, help="The side of a crop.")] = DEFAULTS.crop_px,
    classifier_steps: Annotated[int | None, Option(min=1, help="By default, set by the amount of data.")] = None,
    detector_steps: Annotated[int | None, Option(min=1, help="By default, set by the amount of data.")] = None,
    seed: Annotated[int, Option(min=0, help="Sets the split, the first weights and the batches.")] = DEFAULTS.seed,
) -> None:
    """Train the classifier and, from videos, the detector."""
    from edge.cli.tables import print_figures
    from edge.taxonomy import read_taxonomy
    from export.data.sources import find_sources

    _require_train_extra()
    known = read_taxonomy(taxonomy)
    sources = find_sources(data, known)
    from export import train as training

    settings = Settings(
        backbone=backbone,
        pretrained=pretrained,
        crop_px=crop_px,
        classifier_steps=classifier_steps,
        detector_steps=detector_steps,
        seed=seed,
    )
    skipped = Skipped()
    record = training.train(sources, known, settings, out, skipped)
    nets = {"classifier": record.classifier, "detector": record.detector}
    print_figures({f"{name} validation": entry.validation for name, entry in nets.items() if entry}, as_json=False)
    skipped.finish()


@app.command()
def export(
    run: Annotated[Path, Argument(metavar="RUN", help="A finished run folder.")],
    out: Annotated[Path, Option(metavar="BUNDLE", help="The bundle folder to write.")],
) -> None:
    """Write a run's nets as an ONNX bundle, checked against PyTorch."""
    _require_train_extra()
    from edge.cli.tables import print_figures
    from export.bundling import export_run

    for name, entry in export_run(run, out).nets.items():
        rows = {
            precision: {"kept": "yes" if precision in entry.precisions else "no", **figures}
            for precision, figures in entry.validation.items()
        }
        print_figures({f"{name} validation": rows}, as_json=False)


def main() -> None:
    run_app(app)
