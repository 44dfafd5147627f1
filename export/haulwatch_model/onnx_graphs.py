"""From a PyTorch net to an FP32 ONNX graph."""

import warnings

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
