"""The contract that every runtime fulfils."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from haulwatch.errors import HaulwatchError
from haulwatch.formats.bundle import Bundle, Net, Precision
from haulwatch.system.process import Stopwatch

Outputs = list[np.ndarray]
MAX_BATCH: dict[Net, int] = {"classifier": 16, "detector": 8}
SUM_TOLERANCE = 0.01


class RunnerFault(HaulwatchError):
    """A runtime cannot start, has failed, or has given results that cannot be right."""

    def __init__(self, message: str) -> None:
        super().__init__(message, exit_status=1)


@dataclass(frozen=True)
class Graph:
    """An ONNX file whose input `images` is uint8, (N, *input_shape). A classifier's has `group_sizes`.

    In a lower precision, the first `fp32_convolutions` of its trunk stay in FP32.
    """

    path: Path
    net: Net
    precision: Precision
    input_shape: tuple[int, int, int]
    outputs: tuple[str, ...]
    group_sizes: tuple[int, ...] = ()
    fp32_convolutions: int = 0

    @classmethod
    def of(cls, bundle: Bundle, net: Net, precision: Precision) -> "Graph":
        entry, sizes = bundle.manifest.nets[net], bundle.manifest.taxonomy.group_sizes
        spared = int(entry.validation.get(precision, {}).get("fp32_convolutions", 0))
        return cls(bundle.graph(net, precision), net, precision, entry.input_shape, entry.outputs, sizes, spared)

    @property
    def max_batch(self) -> int:
        return MAX_BATCH[self.net]


def joined(batches: Iterable[Outputs]) -> Outputs:
    """Several batches' outputs as those of one."""
    return [np.concatenate(output) for output in zip(*batches, strict=True)]


def fault_in(outputs: Outputs, graph: Graph, count: int) -> str | None:
    """Why these cannot be the outputs for `count` images, if they cannot."""
    if len(outputs) != len(graph.outputs) or any(len(output) != count for output in outputs):
        return "outputs of the wrong shape"
    if not all(np.isfinite(output).all() for output in outputs):
        return "values that are not finite"
    if graph.net == "detector":
        # A sigmoid is never exactly 0 everywhere, but a buffer that a failed GPU never wrote is.
        return None if outputs[0].any((1, 2)).all() else "an empty heat map"
    groups, species, *_ = outputs
    sizes = np.array(graph.group_sizes)
    if groups.shape[1:] != sizes.shape or species.shape[1:] != (sizes.sum(),):
        given = f"{groups.shape[-1]} groups and {species.shape[-1]} species"
        return f"{given}, where the taxonomy has {len(sizes)} and {sizes.sum()}"
    by_group = np.add.reduceat(species, (sizes.cumsum() - sizes)[sizes > 0], axis=1)
    errors = (groups.sum(1) - 1, by_group - groups[:, sizes > 0], groups.clip(max=0), species.clip(max=0))
    return "scores that do not add up" if max(np.abs(error).max() for error in errors) > SUM_TOLERANCE else None


class Runner(ABC):
    """Runs one graph in the background, and checks every result. Use it as a context manager.

    `runtime` names what computes, for people. `stopwatch` has the time spent computing, under the net's name.
    """

    runtime: str
    on_gpu: bool

    def __init__(self, graph: Graph, workers: int = 1) -> None:
        self.graph = graph
        self.stopwatch = Stopwatch()
        self._workers = ThreadPoolExecutor(workers, graph.net)

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._workers.shutdown(cancel_futures=True)

    def submit(self, images: np.ndarray) -> Future[Outputs]:
        """Start on any number of images, and return at once.

        Outputs come in the order of `graph.outputs`, or the future raises RunnerFault.
        """
        if images.dtype != np.uint8 or images.shape[1:] != self.graph.input_shape or not len(images):
            raise ValueError(
                f"the {self.graph.net} takes one or more uint8 images of {self.graph.input_shape}, "
                f"not {images.dtype} {images.shape}"
            )
        return self._workers.submit(self._run_in_batches, images)

    def run(self, images: np.ndarray) -> Outputs:
        return self.submit(images).result()

    def _run_in_batches(self, images: np.ndarray) -> Outputs:
        size = self.graph.max_batch
        parts = [self._run_checked(images[start : start + size]) for start in range(0, len(images), size)]
        return parts[0] if len(parts) == 1 else joined(parts)

    def _run_checked(self, images: np.ndarray) -> Outputs:
        name = f"the {self.graph.precision.upper()} {self.graph.net} in {self.runtime}"
        try:
            outputs = self._compute(images)
        except Exception as error:  # The runtimes' errors share no base class.
            raise RunnerFault(f"{name} failed: {error}") from error
        if fault := fault_in(outputs, self.graph, len(images)):
            raise RunnerFault(f"{name} gave {fault}")
        return outputs

    @abstractmethod
    def _compute(self, images: np.ndarray) -> Outputs:
        """At most `graph.max_batch` images. Only the runner's own threads call this."""
