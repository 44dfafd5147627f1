"""From an ONNX graph to a TensorRT engine, on TensorRT 10.3 to 11."""

import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from haulwatch.formats.bundle import TRUNK
from haulwatch.inference.runner import Graph, RunnerFault
from haulwatch.inference.tensorrt.gpu import version_of
from haulwatch.system.progress import say

STRONG_TYPING_COMPLETE = (10, 12)
REPORT_INTERVAL_S = 10.0


@dataclass(frozen=True)
class Built:
    plan: bytes
    timing_cache: bytes


@cache
def logger_for(trt: Any) -> Any:
    """TensorRT keeps the first logger that it is given, so that one must live as long as the process."""
    return trt.Logger(trt.Logger.ERROR)


def batch_profile(graph: Graph) -> tuple[int, int, int]:
    """The smallest batch, the one to tune for, and the largest."""
    return 1, graph.max_batch // 2, graph.max_batch


def types_by_flag(trt: Any, graph: Graph) -> bool:
    """Whether FP16 comes from a builder flag on the FP32 graph, and not from the FP16 graph's own types."""
    return graph.precision == "fp16" and hasattr(trt.BuilderFlag, "FP16") and version_of(trt) < STRONG_TYPING_COMPLETE


def build_engine(trt: Any, graph: Graph, fp32_path: Path, timing_cache: bytes) -> Built:
    by_flag = types_by_flag(trt, graph)
    builder = trt.Builder(logger_for(trt))
    network = builder.create_network(0 if by_flag else 1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    # The parser owns the weights, so it must outlive the build.
    parser = trt.OnnxParser(network, logger_for(trt))
    path = fp32_path if by_flag else graph.path
    if not parser.parse(path.read_bytes()):
        errors = (parser.get_error(index) for index in range(parser.num_errors))
        lines = [f"  {each.node_operator() or 'graph'} {each.node_name()}: {each.desc().strip()}" for each in errors]
        raise RunnerFault("\n".join([f"TensorRT {trt.__version__} cannot read {path}:", *lines]))

    config = builder.create_builder_config()
    config.clear_flag(trt.BuilderFlag.TF32)
    if by_flag:
        config.set_flag(trt.BuilderFlag.FP16)
        config.set_flag(trt.BuilderFlag.PREFER_PRECISION_CONSTRAINTS)
        _keep_in_fp32(trt, network, graph.fp32_convolutions)
    profile = builder.create_optimization_profile()
    profile.set_shape("images", *((size, *graph.input_shape) for size in batch_profile(graph)))
    if config.add_optimization_profile(profile) < 0:
        raise RunnerFault(f"TensorRT refuses the batch sizes for {path}")
    timings = _attach_timing_cache(config, timing_cache)
    monitor = config.progress_monitor = _monitor(trt, f"Building the {graph.net} engine")
    plan = builder.build_serialized_network(network, config)
    del monitor, parser
    if plan is None:
        raise RunnerFault(f"TensorRT {trt.__version__} could not build {path}; its messages are above")
    learnt = timings.serialize() if timings is not None else None
    return Built(bytes(plan), b"" if learnt is None else bytes(learnt))


def _keep_in_fp32(trt: Any, network: Any, first_convolutions: int) -> None:
    """Constrain the layers that the FP16 graph has in FP32: the trunk's first few, and all outside it.

    Layers take the names of their ONNX nodes. Those that only move or convert data cannot be constrained.
    """
    convolutions = 0
    passive = {trt.LayerType.CAST, trt.LayerType.CONSTANT, trt.LayerType.IDENTITY, trt.LayerType.SHAPE}
    for layer in map(network.get_layer, range(network.num_layers)):
        outputs = range(layer.num_outputs)
        computes_floats = layer.type not in passive and all(layer.get_output(n).dtype == trt.float32 for n in outputs)
        convolutions += layer.type == trt.LayerType.CONVOLUTION
        spared = TRUNK not in layer.name or convolutions <= first_convolutions
        if computes_floats and layer.name.startswith("/") and spared:
            layer.precision = trt.float32
            for output in outputs:
                layer.set_output_type(output, trt.float32)


def _attach_timing_cache(config: Any, stored: bytes) -> Any:
    """Timings from another device or version are refused, and then the build starts with none."""
    for content in (stored, b""):
        timings = config.create_timing_cache(content)
        if timings is not None and config.set_timing_cache(timings, False):
            return timings
    return None


def _monitor(trt: Any, title: str) -> Any:
    class Monitor(trt.IProgressMonitor):  # type: ignore[misc]
        def __init__(self) -> None:
            trt.IProgressMonitor.__init__(self)
            self._steps: dict[str, int] = {}
            self._said_s = time.monotonic()

        def phase_start(self, phase_name: str, parent_phase: str | None, num_steps: int) -> None:
            self._steps[phase_name] = num_steps

        def phase_finish(self, phase_name: str) -> None:
            self._steps.pop(phase_name, None)

        def step_complete(self, phase_name: str, step: int) -> bool:
            if time.monotonic() - self._said_s >= REPORT_INTERVAL_S:
                self._said_s = time.monotonic()
                say(f"{title}: {phase_name}, step {step + 1} of {self._steps.get(phase_name, '?')}")
            return True

    say(f"{title}; the first build can take several minutes")
    return Monitor()
