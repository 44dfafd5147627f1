"""The runner on ONNX Runtime."""

import os

import numpy as np
import onnxruntime

from edge.errors import HaulwatchError
from edge.inference.runner import Graph, Outputs, Runner


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class OnnxRunner(Runner):
    def __init__(self, graph: Graph, threads: int | None = None) -> None:
        """By default it takes every core, which suits a net that runs alone."""
        super().__init__(graph)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or usable_cores()
        options.log_severity_level = 3
        # An idle pool that spins would take its cores from the decoder and the other net.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        try:
            self._session = onnxruntime.InferenceSession(graph.path, options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no base class.
            raise HaulwatchError(f"{graph.path}: ONNX Runtime cannot load this graph: {error}") from error
        self.runtime = f"ONNX Runtime {onnxruntime.__version__} on the CPU"
        inputs = {each.name: tuple(each.shape[1:]) for each in self._session.get_inputs()}
        if inputs != {"images": graph.input_shape}:
            raise HaulwatchError(f"{graph.path}: takes {inputs}, but the bundle says {graph.input_shape}")

    def _compute(self, images: np.ndarray) -> Outputs:
        return self._session.run(self.graph.outputs, {"images": images})
