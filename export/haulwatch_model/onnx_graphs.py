"""From a PyTorch net to an FP32 ONNX graph."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import onnx
import torch
from torch import nn

from haulwatch.errors import HaulwatchError
from haulwatch.inference.runner import Graph

# The newest that TensorRT 10.3 reads in full.
OPSET = 17
IR_VERSION = 8


def write_fp32(net: nn.Module, graph: Graph) -> None:
    example = torch.zeros((2, *graph.input_shape), dtype=torch.uint8)
    try:
        write_graph(net, example, graph.path, graph.outputs, for_any_batch=True)
    except RuntimeError as error:
        raise HaulwatchError(f"the {graph.net} cannot be written as ONNX; try another backbone: {error}", 1) from error


def write_graph(net: nn.Module, example: torch.Tensor, path: Path, outputs: Sequence[str], for_any_batch: bool) -> None:
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but its successor writes opset 18 and later only.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            net.eval(),
            (example,),
            path,
            input_names=["images"],
            output_names=list(outputs),
            dynamic_axes={name: {0: "batch"} for name in ("images", *outputs) if for_any_batch},
            opset_version=OPSET,
            dynamo=False,
        )
    model = onnx.load(path)
    model.ir_version = IR_VERSION
    onnx.checker.check_model(model)
    onnx.save(model, path)
