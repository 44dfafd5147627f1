"""The runner on ONNX Runtime, on the CPU or on CUDA."""

import ctypes
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from haulwatch.inference.runner import Graph, Outputs, Runner, RunnerFault
from haulwatch.system.process import release_freed_memory, usable_cores

CUDA = "CUDAExecutionProvider"


def session_options(threads: int | None = None) -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or usable_cores()
    options.log_severity_level = 3
    # An idle pool that spins would take its cores from the decoder and the other net.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return options


def session_on_the_cpu(graph: Path | bytes, threads: int | None = None) -> onnxruntime.InferenceSession:
    return onnxruntime.InferenceSession(graph, session_options(threads), ["CPUExecutionProvider"])


class OnnxRunner(Runner):
    def __init__(self, graph: Graph, threads: int | None = None, cuda: bool = False) -> None:
        """By default it takes every core, which suits a net that runs alone."""
        super().__init__(graph)
        self.on_gpu = cuda
        self.runtime = f"ONNX Runtime {onnxruntime.__version__} on {'CUDA' if cuda else 'the CPU'}"
        options = session_options(threads)
        providers = [_cuda_provider()] if cuda else ["CPUExecutionProvider"]
        try:
            self._session = onnxruntime.InferenceSession(graph.path, options, providers, enable_fallback=False)
        except Exception as error:  # ONNX Runtime's errors share no base class.
            raise RunnerFault(f"ONNX Runtime cannot load {graph.path}: {error}") from error
        # It falls back to the CPU with only a log line, both here and after a failed run.
        if cuda and CUDA not in self._session.get_providers():
            raise RunnerFault("ONNX Runtime could not start CUDA; its CUDA and cuDNN libraries may be missing")
        self._session.disable_fallback()
        # Loading frees two spare copies of the weights.
        release_freed_memory()

    def _compute(self, images: np.ndarray) -> Outputs:
        with self.stopwatch.timing(self.graph.net):
            return self._session.run(self.graph.outputs, {"images": images})


def _cuda_provider() -> tuple[str, dict[str, Any]]:
    if CUDA not in onnxruntime.get_available_providers():
        raise RunnerFault("this build of ONNX Runtime has no CUDA provider")
    # Asking the provider itself costs a second and hundreds of megabytes on a machine with no GPU.
    try:
        status = ctypes.CDLL("libcuda.so.1").cuInit(0)
    except OSError:
        raise RunnerFault("no NVIDIA driver is installed") from None
    if status:
        raise RunnerFault(f"the NVIDIA driver finds no GPU (CUDA error {status})")
    onnxruntime.preload_dlls()
    # TF32 would make FP32 inexact, and an exhaustive search would stall at each new batch size.
    return CUDA, {"use_tf32": 0, "cudnn_conv_algo_search": "HEURISTIC"}
