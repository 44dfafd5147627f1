"""The cache of built engines."""

import hashlib
from pathlib import Path

from haulwatch.formats.bundle import Bundle, graph_name
from haulwatch.inference.runner import Graph
from haulwatch.inference.tensorrt.build import batch_profile, build_engine
from haulwatch.inference.tensorrt.gpu import Gpu
from haulwatch.system.disk import write_whole
from haulwatch.system.progress import say

# Two nets in two precisions, for the current bundle and the one to roll back to.
ENGINES_KEPT = 8
DIGEST_BYTES = 32


class EngineCache:
    """A file's name is a hash of all that the engine depends on, so a stale one is simply never found."""

    def __init__(self, folder: Path, gpu: Gpu) -> None:
        self._folder = folder.expanduser()
        self._gpu = gpu
        self._platform = (gpu.trt.__version__, gpu.name)

    def load(self, bundle: Bundle, graph: Graph) -> bytes:
        """Empty where the engine is missing or damaged."""
        return _read_sealed(self._engine_file(bundle, graph))

    def build(self, bundle: Bundle, graph: Graph) -> bytes:
        timing_file, fp32 = self._file("timings", ".cache"), bundle.graph(graph.net, "fp32")
        timings = _read_sealed(timing_file)
        built = self._gpu.call(lambda: build_engine(self._gpu.trt, graph, fp32, timings))
        try:
            _write_sealed(self._engine_file(bundle, graph), built.plan)
            _write_sealed(timing_file, built.timing_cache)
            others = set(self._folder.glob("*.engine")) - {self._engine_file(bundle, graph)}
            for old in sorted(others, key=lambda path: path.stat().st_mtime, reverse=True)[ENGINES_KEPT - 1 :]:
                old.unlink()
        except OSError as error:
            say(f"{self._folder}: {error.strerror}. The engine works, but will be built again at the next start.")
        return built.plan

    def _engine_file(self, bundle: Bundle, graph: Graph) -> Path:
        hashes = [bundle.manifest.files[graph_name(graph.net, each)] for each in ("fp32", graph.precision)]
        return self._file(f"{graph.net}-{graph.precision}", ".engine", hashes, batch_profile(graph))

    def _file(self, stem: str, suffix: str, *depends_on: object) -> Path:
        key = hashlib.sha256(repr((self._platform, depends_on)).encode()).hexdigest()[:20]
        return self._folder / f"{stem}-{key}{suffix}"


def _write_sealed(path: Path, content: bytes) -> None:
    """TensorRT may crash on a damaged engine, so each file starts with the hash of the rest."""
    write_whole(path, hashlib.sha256(content).digest() + content)


def _read_sealed(path: Path) -> bytes:
    try:
        sealed = path.read_bytes()
    except OSError:
        return b""
    content = sealed[DIGEST_BYTES:]
    return content if hashlib.sha256(content).digest() == sealed[:DIGEST_BYTES] else b""
