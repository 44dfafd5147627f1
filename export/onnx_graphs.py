"""From a PyTorch net to ONNX graphs."""

import logging
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime import quantization
from torch import nn

from edge.errors import HaulwatchError
from edge.inference.runner import Graph

# The newest that TensorRT 10.3 reads in full.
OPSET = 17
IR_VERSION = 8


def write_fp32(net: nn.Module, graph: Graph) -> None:
    example = torch.zeros((2, *graph.input_shape), dtype=torch.uint8)
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but its successor writes opset 18 and later only.
        warnings.simplefilter("ignore")
        try:
            torch.onnx.export(
                net.eval(),
                (example,),
                graph.path,
                input_names=["images"],
                output_names=list(graph.outputs),
                dynamic_axes={name: {0: "batch"} for name in ("images", *graph.outputs)},
                opset_version=OPSET,
                dynamo=False,
            )
        except RuntimeError as error:
            raise HaulwatchError(
                f"the {graph.net} cannot be written as ONNX; try another backbone: {error}", 1
            ) from error
    model = onnx.load(graph.path)
    model.ir_version = IR_VERSION
    onnx.checker.check_model(model)
    onnx.save(model, graph.path)


class _Calibration(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, images: np.ndarray) -> None:
        self._batches: Iterator[np.ndarray] = iter(np.array_split(images, max(1, len(images) // 8)))

    def get_next(self) -> dict[str, np.ndarray] | None:
        batch = next(self._batches, None)
        return None if batch is None else {"images": batch}


def in_trunk(node: onnx.NodeProto) -> bool:
    """Only a net's `trunk` module is ever given a lower precision. Scaling, pooling and scores stay in FP32."""
    return "/trunk/" in node.name


def write_int8(fp32: Graph, int8: Graph, calibration: np.ndarray) -> None:
    """Static QDQ, per channel. Weights take 7 bits, since 8 overflow on x86 processors without VNNI."""
    logging.disable(logging.WARNING)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            prepared = Path(scratch, "prepared.onnx")
            quantization.quant_pre_process(fp32.path, prepared, skip_symbolic_shape=True)
            quantization.quantize_static(
                prepared,
                int8.path,
                _Calibration(calibration),
                per_channel=True,
                reduce_range=True,
                activation_type=quantization.QuantType.QUInt8,
                weight_type=quantization.QuantType.QInt8,
                nodes_to_quantize=[node.name for node in onnx.load(prepared).graph.node if in_trunk(node)],
                calibration_providers=["CPUExecutionProvider"],
            )
    finally:
        logging.disable(logging.NOTSET)
