"""The contract that every runtime fulfils."""

import time
from abc import ABC, abstractmethod
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edge.bundle import OUTPUTS, Bundle, Net, Precision

Outputs = list[np.ndarray]
MAX_BATCH: dict[Net, int] = {"classifier": 16, "detector": 8}


@dataclass(frozen=True)
class Graph:
    """An ONNX file whose input `images` is uint8, (N, *input_shape)."""

    path: Path
    net: Net
    precision: Precision
    input_shape: tuple[int, int, int]

    @classmethod
    def of(cls, bundle: Bundle, net: Net, precision: Precision) -> "Graph":
        return cls(bundle.graph(net, precision), net, precision, bundle.manifest.nets[net].input_shape)

    @property
    def outputs(self) -> tuple[str, ...]:
        return OUTPUTS[self.net]

    @property
    def max_batch(self) -> int:
        return MAX_BATCH[self.net]


class Runner(ABC):
    """Runs one graph, one batch after another, on a thread of its own. Use it as a context manager."""

    runtime: str

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.busy_s = 0.0
        self._worker = ThreadPoolExecutor(1, graph.net)

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._worker.shutdown(cancel_futures=True)

    def submit(self, images: np.ndarray) -> Future[Outputs]:
        """Start on any number of images, and return at once. Outputs come in the order of `graph.outputs`."""
        if images.dtype != np.uint8 or images.shape[1:] != self.graph.input_shape or not len(images):
            raise ValueError(
                f"the {self.graph.net} takes one or more uint8 images of {self.graph.input_shape}, "
                f"not {images.dtype} {images.shape}"
            )
        return self._worker.submit(self._run_in_batches, images)

    def run(self, images: np.ndarray) -> Outputs:
        return self.submit(images).result()

    def _run_in_batches(self, images: np.ndarray) -> Outputs:
        started, size = time.perf_counter(), self.graph.max_batch
        parts = [self._compute(images[start : start + size]) for start in range(0, len(images), size)]
        self.busy_s += time.perf_counter() - started
        return parts[0] if len(parts) == 1 else [np.concatenate(output) for output in zip(*parts, strict=True)]

    @abstractmethod
    def _compute(self, images: np.ndarray) -> Outputs:
        """At most `graph.max_batch` images. Only the runner's own thread calls this."""
