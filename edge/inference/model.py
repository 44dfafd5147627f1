"""A bundle made ready to run."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from edge.bundle import Bundle, Net
from edge.config import InferenceSettings
from edge.errors import HaulwatchError
from edge.inference.onnx_runtime import OnnxRunner, usable_cores
from edge.inference.runner import Graph, Runner


@dataclass(frozen=True)
class Model:
    bundle: Bundle
    classifier: Runner
    detector: Runner | None

    @property
    def runners(self) -> list[Runner]:
        return [self.detector, self.classifier] if self.detector else [self.classifier]

    @property
    def description(self) -> str:
        return "; ".join(f"{r.graph.net}: {r.graph.precision.upper()}, {r.runtime}" for r in self.runners)


def open_runner(bundle: Bundle, net: Net, settings: InferenceSettings, threads: int | None = None) -> Runner:
    kept = bundle.manifest.nets[net].precisions
    precision = settings.precision
    if precision == "auto":
        precision = "int8" if "int8" in kept else "fp32"
    if precision not in kept:
        raise HaulwatchError(f"{bundle.folder}: has no {precision} {net}, only {', '.join(kept)}")
    return OnnxRunner(Graph.of(bundle, net, precision), threads)


@contextmanager
def open_model(bundle: Bundle, settings: InferenceSettings) -> Iterator[Model]:
    # The two nets and the decoder all work at once.
    threads = max(1, usable_cores() // 2)
    with ExitStack() as stack:
        runners = {
            net: stack.enter_context(open_runner(bundle, net, settings, threads)) for net in bundle.manifest.nets
        }
        yield Model(bundle, runners["classifier"], runners.get("detector"))
