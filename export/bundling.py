"""From a finished run to a bundle, checked before it is written."""

import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from torch import nn

from edge.bundle import (
    MANIFEST,
    ClassifierEntry,
    DetectorEntry,
    Figures,
    Manifest,
    Net,
    Precision,
    graph_name,
    known_answers_name,
)
from edge.documents import write_document
from edge.errors import HaulwatchError
from edge.inference.onnx_runtime import OnnxRunner
from edge.inference.runner import Graph
from edge.progress import say
from edge.storage import sha256_of
from export.nets.classifier import HierarchicalNet
from export.nets.detector import DetectorNet
from export.onnx_graphs import write_fp32, write_int8
from export.run_folder import RunFolder
from export.training.device import predict
from export.validation import (
    Batches,
    HeldBack,
    HeldBackCrops,
    HeldBackScenes,
    classifier_figures,
    detections_in,
)

MAX_DIFFERENCE_FROM_PYTORCH = 1e-3
KNOWN_ANSWERS: dict[Net, int] = {"classifier": 8, "detector": 2}
# INT8 is kept where no figure falls by more than this. Per-frame figures wander a little under any rounding.
INT8_ALLOWANCE = {"track_accuracy": 0.0, "image_accuracy": 0.005, "box_f1": 0.005}


@dataclass(frozen=True)
class TrainedNet:
    """`judge` turns outputs for the held-back images into validation figures."""

    name: Net
    module: nn.Module
    entry: ClassifierEntry | DetectorEntry
    held_back: HeldBack
    judge: Callable[[Batches], Figures]


def export_run(run_path: Path, out: Path) -> Manifest:
    run = RunFolder(run_path)
    record = run.read()
    classifier, detector, taxonomy = record.classifier, record.detector, record.taxonomy
    if classifier is None:
        raise HaulwatchError(f"{run_path}: training has not finished; repeat the train command to resume it")
    if out.exists() and (not out.is_dir() or (any(out.iterdir()) and not _holds_only_a_bundle(out))):
        raise HaulwatchError(f"{out}: holds something other than a bundle; give --out a new or empty folder")

    crops = HeldBackCrops(**HeldBack.arrays_in(run.held_back("classifier")))
    module = HierarchicalNet(classifier.backbone, taxonomy, classifier.crop.size_px)
    thresholds = classifier.thresholds["mean"]
    nets = [
        TrainedNet(
            "classifier",
            module,
            classifier,
            crops,
            lambda outputs: classifier_figures(crops.scored(outputs), taxonomy, thresholds),
        )
    ]
    if detector:
        scenes = HeldBackScenes(**HeldBack.arrays_in(run.held_back("detector")))
        nets.append(
            TrainedNet(
                "detector",
                DetectorNet(),
                detector,
                scenes,
                lambda outputs: scenes.figures(detections_in(outputs), detector.threshold),
            )
        )
    for net in nets:
        run.load_weights(net.name, net.module)

    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{out.name}-", dir=out.parent) as scratch:
        folder = Path(scratch, "new")
        folder.mkdir()
        entries = {net.name: _export_net(net, folder) for net in nets}
        files = {path.name: sha256_of(path) for path in sorted(folder.iterdir())}
        manifest = Manifest.model_validate({"taxonomy": taxonomy, "files": files, **entries})
        write_document(folder / MANIFEST, manifest)
        if out.exists():
            shutil.move(out, Path(scratch, "old"))
        folder.rename(out)
    return manifest


def _holds_only_a_bundle(folder: Path) -> bool:
    return (folder / MANIFEST).is_file() and all(
        path.name == MANIFEST or path.name.startswith(("classifier.", "detector.")) for path in folder.iterdir()
    )


def _export_net(net: TrainedNet, folder: Path) -> ClassifierEntry | DetectorEntry:
    say(f"Exporting the {net.name}")
    fp32 = Graph(folder / graph_name(net.name, "fp32"), net.name, "fp32", net.entry.input_shape)
    write_fp32(net.module, fp32)
    difference = _check_against_pytorch(net, fp32)
    int8 = replace(fp32, path=folder / graph_name(net.name, "int8"), precision="int8")
    write_int8(fp32, int8, net.held_back.calibration)

    samples = net.held_back.calibration
    known = {"images": samples[:: max(1, len(samples) // KNOWN_ANSWERS[net.name])][: KNOWN_ANSWERS[net.name]]}
    figures: dict[Precision, Figures] = {}
    for graph in (fp32, int8):
        with OnnxRunner(graph) as runner:
            images = net.held_back.images
            figures[graph.precision] = net.judge(runner.run(images[n : n + 64]) for n in range(0, len(images), 64))
            if graph is fp32 or costs_no_accuracy(figures["fp32"], figures["int8"]):
                answers = zip(graph.outputs, runner.run(known["images"]), strict=True)
                known |= {f"{graph.precision}.{name}": values for name, values in answers}
            else:
                graph.path.unlink()
    np.savez_compressed(folder / known_answers_name(net.name), **known)  # type: ignore[arg-type]
    figures["fp32"]["difference_from_pytorch"] = float(f"{difference:.2g}")
    precisions = tuple(graph.precision for graph in (fp32, int8) if graph.path.exists())
    return net.entry.model_copy(update={"precisions": precisions, "validation": figures})


def costs_no_accuracy(fp32: Figures, int8: Figures) -> bool:
    """False where nothing was measured, since nothing has then been shown."""
    measured = [name for name in INT8_ALLOWANCE if name in fp32]
    return bool(measured) and all(int8[name] >= fp32[name] - INT8_ALLOWANCE[name] for name in measured)


def _check_against_pytorch(net: TrainedNet, graph: Graph) -> float:
    images = net.held_back.calibration[: 2 * graph.max_batch + 1]
    expected = [np.concatenate(output) for output in zip(*predict(net.module, images), strict=True)]
    with OnnxRunner(graph) as runner:
        pairs = zip(runner.run(images), expected, strict=True)
        difference = float(np.max([np.abs(got - wanted).max() / max(1, np.abs(wanted).max()) for got, wanted in pairs]))
    if not difference <= MAX_DIFFERENCE_FROM_PYTORCH:
        raise HaulwatchError(
            f"the {net.name}'s graph differs from PyTorch by {difference:.2g}; no bundle was written", 1
        )
    return difference
