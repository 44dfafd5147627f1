"""Writing a bundle. Nothing reaches its folder until every graph in it has been checked."""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from torch import nn

from haulwatch.errors import HaulwatchError
from haulwatch.formats.bundle import (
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
from haulwatch.formats.documents import write_document
from haulwatch.formats.taxonomy import Taxonomy
from haulwatch.inference.onnx_runtime import OnnxRunner
from haulwatch.inference.runner import Graph, Outputs, RunnerFault, joined
from haulwatch.inference.trials import largest_difference
from haulwatch.system.disk import sha256_of
from haulwatch.system.progress import say
from haulwatch_model.judging import MIN_AGREEMENT, CropJudge, SceneJudge, costs_no_accuracy
from haulwatch_model.onnx_graphs import write_fp32
from haulwatch_model.precisions import write_fp16, write_fp16_emulation, write_int8
from haulwatch_model.training.device import predict

REDUCED: tuple[Precision, ...] = ("fp16", "int8")
MAX_DIFFERENCE_FROM_PYTORCH = 1e-4
KNOWN_ANSWERS: dict[Net, int] = {"classifier": 8, "detector": 2}
# Half of FP16's range, which leaves room for brighter pictures than validation held.
MAX_FP16_MAGNITUDE = 32752
# Validation can miss a small loss from INT8, and a classifier this light gains too little speed to risk one.
LIGHT_CLASSIFIER_BYTES = 30_000_000
# A net's first layers bear rounding worst. A lower precision is tried with more and more of them left in FP32.
SPARED_CONVOLUTIONS = (0, 5, 11, 15, 24)


@dataclass(frozen=True)
class TrainedNet:
    name: Net
    module: nn.Module
    entry: ClassifierEntry | DetectorEntry
    judge: CropJudge | SceneJudge


def write_bundle(
    nets: Sequence[TrainedNet],
    taxonomy: Taxonomy,
    out: Path,
    reduced: Sequence[Precision] = REDUCED,
    trained_on: Sequence[str] | None = None,
) -> Manifest:
    if out.exists() and (not out.is_dir() or (any(out.iterdir()) and not _holds_only_a_bundle(out))):
        raise HaulwatchError(f"{out}: holds something other than a bundle; give --out a new or empty folder")
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{out.name}-", dir=out.parent) as scratch:
        folder = Path(scratch, "new")
        folder.mkdir()
        entries = {net.name: _NetExport(net, taxonomy, folder).write(reduced) for net in nets}
        files = {path.name: sha256_of(path) for path in sorted(folder.iterdir())}
        manifest = Manifest.model_validate(
            {
                "version": Manifest.current_version(),
                "taxonomy": taxonomy,
                "trained_on": trained_on,
                "files": files,
                **entries,
            }
        )
        if manifest.failure:
            raise HaulwatchError(f"no bundle was written, since {manifest.failure}", exit_status=1)
        write_document(folder / MANIFEST, manifest)
        if out.exists():
            shutil.move(out, Path(scratch, "old"))
        folder.rename(out)
    return manifest


def _holds_only_a_bundle(folder: Path) -> bool:
    return (folder / MANIFEST).is_file() and all(
        path.name == MANIFEST or path.name.startswith(("classifier.", "detector.")) for path in folder.iterdir()
    )


class _NetExport:
    def __init__(self, net: TrainedNet, taxonomy: Taxonomy, folder: Path) -> None:
        self._net = net
        self._folder = folder
        self._samples = net.judge.held_back.calibration
        self._fp32 = Graph(
            folder / graph_name(net.name, "fp32"),
            net.name,
            "fp32",
            net.entry.input_shape,
            net.entry.outputs,
            taxonomy.group_sizes,
        )
        self._figures: dict[Precision, Figures] = {}

    def write(self, reduced: Sequence[Precision]) -> ClassifierEntry | DetectorEntry:
        reference = self._write_fp32()
        kept = [self._fp32]
        for graph in map(self._graph, reduced):
            say(f"Checking the {self._net.name} in {graph.precision.upper()}")
            if refusal := self._write_reduced(graph, reference):
                say(f"The {graph.precision.upper()} {self._net.name} is left out: {refusal}")
                graph.path.unlink(missing_ok=True)
            else:
                kept.append(graph)
        self._write_known_answers([graph for graph in kept if graph.precision != "fp16"])
        precisions = tuple(graph.precision for graph in kept)
        return self._net.entry.model_copy(update={"precisions": precisions, "validation": self._figures})

    def _graph(self, precision: Precision) -> Graph:
        return replace(self._fp32, path=self._folder / graph_name(self._net.name, precision), precision=precision)

    def _write_fp32(self) -> Outputs:
        say(f"Exporting the {self._net.name}")
        write_fp32(self._net.module, self._fp32)
        images = self._samples[: 2 * self._fp32.max_batch + 1]
        expected = joined(predict(self._net.module, images))
        with OnnxRunner(self._fp32) as runner:
            difference = largest_difference(runner.run(images), expected)
            if not difference <= MAX_DIFFERENCE_FROM_PYTORCH:
                raise HaulwatchError(
                    f"the {self._net.name} differs from PyTorch by {difference:.2g}; no bundle was written", 1
                )
            outputs = self._net.judge.outputs(runner)
        figures = self._net.entry.validation.get("fp32", {}) | self._net.judge.figures(outputs)
        self._figures["fp32"] = figures | {"largest_difference": float(f"{difference:.2g}")}
        return outputs

    def _judge(self, graph: Graph, reference: Outputs) -> Figures:
        with OnnxRunner(graph) as runner:
            outputs = self._net.judge.outputs(runner)
        self._figures[graph.precision] = self._net.judge.figures(outputs) | self._net.judge.agreement(
            outputs, reference
        )
        return self._figures[graph.precision]

    def _write_reduced(self, graph: Graph, reference: Outputs) -> str | None:
        """With as few convolutions left in FP32 as will pass. Returns the reason for refusing it, if none will."""
        if graph.precision == "int8" and not len(self._net.judge.held_back.truth):
            return "there are no validation examples to show that it costs no accuracy"
        refusal, attempt = None, self._try_fp16 if graph.precision == "fp16" else self._try_int8
        for spared in SPARED_CONVOLUTIONS:
            try:
                refusal = attempt(graph, reference, spared)
            except RunnerFault as fault:
                refusal = str(fault)
            if refusal is None:
                self._figures[graph.precision]["fp32_convolutions"] = spared
                break
        return refusal

    def _try_fp16(self, graph: Graph, reference: Outputs, spared: int) -> str | None:
        extremes = np.stack([np.full_like(self._samples[0], level) for level in (0, 255)])
        magnitude = write_fp16(self._fp32.path, graph.path, np.concatenate([extremes, self._samples]), spared)
        if not magnitude <= MAX_FP16_MAGNITUDE:
            return f"it would overflow, with values up to {magnitude:.3g}"
        with tempfile.TemporaryDirectory() as scratch:
            write_fp16_emulation(graph.path, Path(scratch, "emulation.onnx"))
            agreement = self._judge(replace(graph, path=Path(scratch, "emulation.onnx")), reference)["agreement"]
        return None if agreement >= MIN_AGREEMENT else f"it agrees with FP32 on only {agreement:.1%} of decisions"

    def _try_int8(self, graph: Graph, reference: Outputs, spared: int) -> str | None:
        write_int8(self._fp32.path, graph.path, self._samples, spared)
        figures = self._judge(graph, reference)
        is_light = self._net.name == "classifier" and self._fp32.path.stat().st_size < LIGHT_CLASSIFIER_BYTES
        if is_light and figures["agreement"] < MIN_AGREEMENT:
            return f"it agrees with FP32 on only {figures['agreement']:.1%} of decisions"
        return None if costs_no_accuracy(self._figures["fp32"], figures) else "it costs accuracy"

    def _write_known_answers(self, graphs: Sequence[Graph]) -> None:
        count = KNOWN_ANSWERS[self._net.name]
        known = {"images": self._samples[:: max(1, len(self._samples) // count)][:count]}
        for graph in graphs:
            with OnnxRunner(graph) as runner:
                answers = zip(graph.outputs, runner.run(known["images"]), strict=True)
            known |= {f"{graph.precision}.{name}": values for name, values in answers}
        np.savez_compressed(self._folder / known_answers_name(self._net.name), **known)  # type: ignore[arg-type]
