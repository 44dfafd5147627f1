"""FP16 and INT8 forms of an FP32 graph.

Only a net's `trunk` module is ever given a lower precision. Scaling, pooling, heads and scores stay in FP32.
"""

import logging
import tempfile
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper
from onnxruntime import quantization

from haulwatch.formats.bundle import TRUNK
from haulwatch.inference.onnx_runtime import session_on_the_cpu

# Inputs that ONNX defines as FP32 whatever the data's type.
_ALWAYS_FP32 = {("Resize", 1), ("Resize", 2)}
_HALF = ":fp16"


def _simplified(fp32: Path, scratch: str) -> onnx.ModelProto:
    """With constants folded and batch normalisation merged into the convolutions, and every tensor's type known."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(Path(scratch, "simplified.onnx"))
    onnxruntime.InferenceSession(fp32, options, ["CPUExecutionProvider"])
    model = onnx.shape_inference.infer_shapes(onnx.load(options.optimized_model_filepath))
    # ONNX Runtime declares all of its own operator sets, though this level of optimisation uses none.
    standard = [opset for opset in model.opset_import if not opset.domain]
    del model.opset_import[:]
    model.opset_import.extend(standard)
    return model


def _reduced_nodes(model: onnx.ModelProto, spared_convolutions: int) -> set[str]:
    """The names of the trunk's nodes, from the end of its first `spared_convolutions` on."""
    trunk = [node for node in model.graph.node if TRUNK in node.name]
    convolutions = [position for position, node in enumerate(trunk) if node.op_type == "Conv"]
    first = convolutions[min(spared_convolutions, len(convolutions) - 1)] if convolutions else 0
    return {node.name for node in trunk[first:]}


def _float_tensors(graph: onnx.GraphProto) -> set[str]:
    described = [*graph.value_info, *graph.output]
    return {each.name for each in described if each.type.tensor_type.elem_type == TensorProto.FLOAT} | {
        each.name for each in graph.initializer if each.data_type == TensorProto.FLOAT
    }


def write_fp16(fp32: Path, fp16: Path, images: np.ndarray, spared_convolutions: int = 0) -> float:
    """Returns the largest magnitude that the FP16 part must hold, among its weights and its values for `images`.

    That is measured in FP32, because a CPU computes FP16 graphs in FP32 and would hide an overflow.
    """
    with tempfile.TemporaryDirectory() as scratch:
        model = _simplified(fp32, scratch)
    graph, floats = model.graph, _float_tensors(model.graph)
    reduced = _reduced_nodes(model, spared_convolutions)
    weights = {each.name: each for each in graph.initializer}
    nodes: list[onnx.NodeProto] = []
    halves: dict[str, str] = {}
    magnitudes = [_largest_value(model, reduced, floats, images)]
    needed_in_fp32 = {name for node in graph.node if node.name not in reduced for name in node.input}
    for original in graph.node:
        node = onnx.NodeProto.FromString(original.SerializeToString())
        if node.name not in reduced:
            nodes.append(node)
            continue
        for position, name in enumerate(node.input):
            if name not in floats or (node.op_type, position) in _ALWAYS_FP32:
                continue
            if name not in halves:
                halves[name] = name + _HALF
                if name in weights:
                    values = numpy_helper.to_array(weights[name])
                    magnitudes.append(float(np.abs(values).max(initial=0)))
                    with np.errstate(over="ignore"):
                        graph.initializer.append(numpy_helper.from_array(values.astype(np.float16), halves[name]))
                else:
                    nodes.append(helper.make_node("Cast", [name], [halves[name]], to=TensorProto.FLOAT16))
            node.input[position] = halves[name]
        for attribute in node.attribute:
            if node.op_type == "Cast" and attribute.name == "to" and attribute.i == TensorProto.FLOAT:
                attribute.i = TensorProto.FLOAT16
        nodes.append(node)
        for position, name in enumerate(node.output):
            if name in floats:
                node.output[position] = halves[name] = name + _HALF
                if name in needed_in_fp32:
                    nodes.append(helper.make_node("Cast", [halves[name]], [name], to=TensorProto.FLOAT))
    used = {name for node in nodes for name in node.input}
    kept = [each for each in graph.initializer if each.name in used]
    converted = helper.make_graph(nodes, graph.name, list(graph.input), list(graph.output), kept)
    onnx.save(helper.make_model(converted, opset_imports=model.opset_import, ir_version=model.ir_version), fp16)
    return float(np.max(magnitudes))


def write_fp16_emulation(fp16: Path, emulation: Path) -> None:
    """The FP16 graph as a GPU computes it: each operator works in FP32, and its results are rounded to FP16.

    Left to itself, ONNX Runtime on a CPU skips that rounding.
    """
    model = onnx.load(fp16)
    nodes = []
    for node in list(model.graph.node):
        before, after = [], []
        for position, name in enumerate(node.input if TRUNK in node.name else ()):
            if name.endswith(_HALF):
                node.input[position] = f"{node.name}:in{position}"
                before.append(helper.make_node("Cast", [name], [node.input[position]], to=TensorProto.FLOAT))
        for position, name in enumerate(node.output if TRUNK in node.name else ()):
            if name.endswith(_HALF):
                node.output[position] = f"{node.name}:out{position}"
                after.append(helper.make_node("Cast", [node.output[position]], [name], to=TensorProto.FLOAT16))
        nodes += [*before, node, *after]
    graph = model.graph
    widened = helper.make_graph(nodes, graph.name, list(graph.input), list(graph.output), list(graph.initializer))
    onnx.save(helper.make_model(widened, opset_imports=model.opset_import, ir_version=model.ir_version), emulation)


def _values(model: onnx.ModelProto, names: list[str], images: np.ndarray) -> Iterator[list[np.ndarray]]:
    """The named tensors from inside the graph, for a few images at a time."""
    probe = onnx.ModelProto.FromString(model.SerializeToString())
    probe.graph.output.extend(helper.make_empty_tensor_value_info(name) for name in names)
    session = session_on_the_cpu(probe.SerializeToString())
    return (session.run(names, {"images": images[start : start + 4]}) for start in range(0, len(images), 4))


def _largest_value(model: onnx.ModelProto, reduced: set[str], floats: set[str], images: np.ndarray) -> float:
    names = [name for node in model.graph.node if node.name in reduced for name in node.output if name in floats]
    return float(np.max([max(each.max(), -each.min()) for batch in _values(model, names, images) for each in batch]))


class _Calibration(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, images: np.ndarray) -> None:
        self._batches: Iterator[np.ndarray] = (images[start : start + 8] for start in range(0, len(images), 8))

    def get_next(self) -> dict[str, np.ndarray] | None:
        batch = next(self._batches, None)
        return None if batch is None else {"images": batch}


def write_int8(fp32: Path, int8: Path, calibration: np.ndarray, spared_convolutions: int) -> None:
    """Static QDQ, per channel, from the end of the first `spared_convolutions` on.

    Weights take 7 bits, since 8 overflow on x86 processors without VNNI.
    """
    logging.disable(logging.WARNING)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            model = _simplified(fp32, scratch)
            onnx.save(model, Path(scratch, "simplified.onnx"))
            quantization.quantize_static(
                Path(scratch, "simplified.onnx"),
                int8,
                _Calibration(calibration),
                per_channel=True,
                reduce_range=True,
                activation_type=quantization.QuantType.QUInt8,
                weight_type=quantization.QuantType.QInt8,
                nodes_to_quantize=sorted(_reduced_nodes(model, spared_convolutions)),
                calibration_providers=["CPUExecutionProvider"],
            )
    finally:
        logging.disable(logging.NOTSET)
    _cancel_drift(model, int8, calibration)


def _cancel_drift(fp32: onnx.ModelProto, int8: Path, calibration: np.ndarray) -> None:
    """Rounded weights shift each feature a little, always the same way. The heads' own scaling can take that out."""
    model = onnx.load(int8)
    for node in model.graph.node:
        if node.op_type == "BatchNormalization" and TRUNK not in node.name:
            shifted, true = (
                np.concatenate([*map(itemgetter(0), _values(each, node.input[:1], calibration))])
                for each in (model, fp32)
            )
            mean = next(each for each in model.graph.initializer if each.name == node.input[3])
            mean.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(mean) + (shifted - true).mean(0), mean.name))
    onnx.save(model, int8)
