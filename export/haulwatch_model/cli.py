"""The haulwatch-model command."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from haulwatch.cli.shell import FootageOption, Jobs, Skipped, new_program, run_app
from haulwatch.errors import HaulwatchError, require_extra
from haulwatch.formats.config import DetectionMethod
from haulwatch_model.settings import Scheme, Settings

if TYPE_CHECKING:
    from haulwatch.formats.bundle import Net, NetEntry

DEFAULTS = Settings()
WORDING = {
    "coverage": "share logged by species",
    "agreement": "agreement with FP32",
    "fp32_convolutions": "convolutions left in FP32",
}


def train(
    data: Annotated[
        list[Path],
        Argument(metavar="DATA...", help="Reviewed trips, or folders of videos with VIAME CSVs, or of crops."),
    ],
    out: Annotated[Path, Option(metavar="RUN", help="The run folder. An interrupted run resumes.")],
    taxonomy: Annotated[
        Path | None, Option(metavar="FILE", help="The groups and their species. By default, a trip's own.")
    ] = None,
    footage: FootageOption = None,
    leave_out_others: Annotated[
        bool, Option("--leave-out-others", help="Pass over labels that are not in the taxonomy.")
    ] = False,
    scheme: Annotated[
        Scheme,
        Option(
            case_sensitive=False,
            help="How the classifier combines group and species. "
            "flat scores all species at once; 1 to 3 are Mei et al.'s two-level schemes.",
        ),
    ] = DEFAULTS.scheme,
    detection: Annotated[
        DetectionMethod,
        Option(
            help="How fish are found. learned trains a detector; "
            "the others train none, and have the classifier judge whatever moves."
        ),
    ] = DEFAULTS.detection,
    backbone: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The classifier's network: any model name in timm. By default, set by the amount of data.",
        ),
    ] = None,
    pretrained: Annotated[bool, Option(help="Start from downloaded weights.")] = DEFAULTS.pretrained,
    crop_px: Annotated[
        int, Option(min=32, max=1024, help="The side, in pixels, of the square picture that the classifier sees.")
    ] = DEFAULTS.crop_px,
    classifier_steps: Annotated[
        int | None, Option(min=1, help="How long to train the classifier. By default, set by the amount of data.")
    ] = None,
    detector_steps: Annotated[
        int | None, Option(min=1, help="How long to train the detector. By default, set by the amount of data.")
    ] = None,
    accuracy: Annotated[
        float, Option(min=0.5, max=1, help="The share of logged species that should be right. Sets the thresholds.")
    ] = DEFAULTS.accuracy,
    seed: Annotated[int, Option(min=0, help="Sets the split, the first weights and the batches.")] = DEFAULTS.seed,
) -> None:
    """Train the classifier and, from videos, the detector."""
    from haulwatch.formats.bundle import failure_of
    from haulwatch.formats.taxonomy import read_taxonomy
    from haulwatch_model.data.sources import find_sources

    require_extra("train", "torch", "timm", "onnx", "scipy")
    skipped, known = Skipped(), read_taxonomy(taxonomy) if taxonomy else None
    sources = find_sources(data, known, leave_out_others, footage or [], skipped)
    from haulwatch.system.process_wide import tune_for_training
    from haulwatch_model import train as training

    tune_for_training()
    settings = Settings(
        backbone=backbone,
        pretrained=pretrained,
        scheme=scheme,
        detection=detection,
        crop_px=crop_px,
        classifier_steps=classifier_steps,
        detector_steps=detector_steps,
        accuracy=accuracy,
        seed=seed,
    )
    record = training.train(sources, settings, out, skipped)
    print_validation({"classifier": record.classifier, "detector": record.detector})
    if record.classifier and (failure := failure_of(record.classifier, record.detector)):
        print(f"`export` will refuse it, since {failure}.")
    skipped.finish()


def export(
    source: Annotated[Path, Argument(metavar="RUN|CHECKPOINT", help="A finished run, or Mei et al.'s checkpoint.")],
    out: Annotated[Path, Option(metavar="BUNDLE", help="The bundle folder to write.")],
    taxonomy: Annotated[Path | None, Option(metavar="FILE", help="The checkpoint's classes, in order.")] = None,
    crops: Annotated[Path | None, Option(metavar="FOLDER", help="Labelled crops to check the checkpoint on.")] = None,
    detector: Annotated[Path | None, Option(metavar="RUN", help="Take the detector from this run.")] = None,
    precision: Annotated[
        Literal["all", "fp32", "fp16", "int8"],
        Option(case_sensitive=False, help="Which faster number formats to try besides FP32."),
    ] = "all",
    engine: Annotated[bool, Option("--engine", help="Also build the TensorRT engines, on this machine.")] = False,
) -> None:
    """Write an ONNX bundle, checked against PyTorch."""
    require_extra("train", "torch", "timm", "onnx", "scipy")
    if not source.exists():
        raise HaulwatchError(f"{source}: no such run or checkpoint")
    if source.is_file() and taxonomy is None:
        raise HaulwatchError("a checkpoint needs --taxonomy; the published one fits deploy/taxonomies/alaska-34.yaml")
    from haulwatch.cli import models
    from haulwatch.formats.taxonomy import read_taxonomy
    from haulwatch_model.bundling import REDUCED
    from haulwatch_model.exporting import export_checkpoint, export_run
    from haulwatch_model.run_folder import RunFolder

    skipped, known = Skipped(), read_taxonomy(taxonomy) if taxonomy else None
    reduced = [each for each in REDUCED if precision in ("all", each)]
    if source.is_file() and known:
        manifest = export_checkpoint(source, known, out, detector, crops, skipped, reduced)
    elif crops or (known and known.with_no_fish() != RunFolder(source).read().taxonomy.with_no_fish()):
        raise HaulwatchError("a run keeps its own taxonomy and validation crops; leave out --taxonomy and --crops")
    else:
        manifest = export_run(source, out, detector, reduced)
    print_validation(manifest.nets)
    if engine:
        models.engine(out)
    skipped.finish()


def print_validation(nets: Mapping["Net", "NetEntry | None"]) -> None:
    """A table for each net, with a column for each precision that was tried."""
    from haulwatch.cli.tables import print_figures, transposed

    for name, entry in nets.items():
        if entry:
            table = {
                precision.upper(): {"kept": "yes" if precision in entry.precisions else "no", **figures}
                for precision, figures in entry.validation.items()
            }
            print_figures({f"{name} validation": transposed(table, WORDING)}, as_json=False)


JOBS: Jobs = {
    "Make a model": {
        train: [
            "train footage/ crops/ --taxonomy taxonomy.yaml --out run/",
            "train trip-1/ trip-2/ footage/ --out run/",
        ],
        export: ["export run/ --out bundle/", "export crops-run/ --detector footage-run/ --out bundle/"],
    },
}
app = new_program("haulwatch-model", "Train Haulwatch's detector and classifier, and export them as a bundle.", JOBS)


def main() -> None:
    run_app(app)
