"""The one thread that owns the CUDA context.

pycuda's contexts belong to a thread, and one that is still pushed when its thread ends aborts the process.
So every call to pycuda or TensorRT goes through `Gpu.call`, including those that free something.
"""

import importlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from haulwatch.errors import install_command
from haulwatch.inference.runner import RunnerFault

OLDEST_TENSORRT = (10, 3)
Result = TypeVar("Result")


def version_of(trt: Any) -> tuple[int, ...]:
    return tuple(int(part) for part in trt.__version__.split(".")[:2])


def _load(module: str, remedy: str) -> Any:
    try:
        return importlib.import_module(module)
    except (ImportError, OSError) as error:
        raise RunnerFault(f"{error} ({remedy})") from error


class Gpu:
    """`trt` and `cuda` are the modules `tensorrt` and `pycuda.driver`."""

    def __init__(self) -> None:
        remedy = f"run: {install_command('tensorrt')}"
        self.trt = _load("tensorrt", f"a Jetson has it from JetPack; elsewhere, {remedy}")
        self.cuda = _load("pycuda.driver", remedy)
        if version_of(self.trt) < OLDEST_TENSORRT:
            raise RunnerFault(f"TensorRT {self.trt.__version__} is too old; 10.3 or later is needed")
        self._context: Any = None
        self._thread = ThreadPoolExecutor(1, "gpu")
        try:
            self.call(self._open)
        except RunnerFault:
            self.close()
            raise

    def call(self, work: Callable[[], Result]) -> Result:
        try:
            return self._thread.submit(work).result()
        except self.cuda.Error as error:
            raise RunnerFault(f"CUDA: {error}") from error

    def close(self) -> None:
        try:
            self.call(self._close)
        finally:
            self._thread.shutdown()

    def _open(self) -> None:
        self.cuda.init()
        device = self.cuda.Device(0)
        self.name = "{} (compute {}.{})".format(device.name(), *device.compute_capability())
        self.integrated = bool(device.get_attribute(self.cuda.device_attribute.INTEGRATED))
        # TensorRT uses the primary context, so buffers must live in that one.
        context = device.retain_primary_context()
        context.push()
        self._context = context

    def _close(self) -> None:
        if self._context is not None:
            self._context.pop()
            self._context = None


_open_gpus: list[Gpu] = []


@contextmanager
def shared_gpu() -> Iterator[Gpu]:
    """The outermost block opens and closes the GPU, and the blocks inside it share that one."""
    if _open_gpus:
        yield _open_gpus[0]
        return
    _open_gpus.append(Gpu())
    try:
        yield _open_gpus[0]
    finally:
        _open_gpus.pop().close()
