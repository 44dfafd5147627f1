"""The one thread that owns the CUDA context.

pycuda's contexts belong to a thread, and one that is still pushed when its thread ends aborts the process.
So every call to pycuda or TensorRT goes through `Gpu.call`, including those that free something, and the context is
pushed only for the length of a call.
"""

import importlib
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from haulwatch.errors import HaulwatchError, install_command
from haulwatch.inference.runner import RunnerFault

OLDEST_TENSORRT = (10, 3)
Result = TypeVar("Result")


def version_of(trt: Any) -> tuple[int, ...]:
    return tuple(int(part) for part in trt.__version__.split(".")[:2])


def _load(module: str, remedy: str) -> Any:
    try:
        return importlib.import_module(module)
    except Exception as error:  # One that was built for another numpy raises SystemError.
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
            self._context = self.call(self._open)
        except RunnerFault:
            self.close()
            raise

    def call(self, work: Callable[[], Result]) -> Result:
        try:
            return self._thread.submit(self._in_context, work).result()
        except HaulwatchError:
            raise
        except Exception as error:  # Where CUDA cannot start, TensorRT raises TypeError.
            raise RunnerFault(f"CUDA: {error}") from error

    def close(self) -> None:
        self._thread.shutdown()

    def _in_context(self, work: Callable[[], Result]) -> Result:
        if self._context is None:
            return work()
        self._context.push()
        try:
            return work()
        finally:
            self._context.pop()

    def _open(self) -> Any:
        self.cuda.init()
        device = self.cuda.Device(0)
        self.name = "{} (compute {}.{})".format(device.name(), *device.compute_capability())
        self.integrated = bool(device.get_attribute(self.cuda.device_attribute.INTEGRATED))
        # TensorRT uses the primary context, so buffers must live in that one.
        return device.retain_primary_context()


_users: list[Gpu] = []
_sharing = threading.Lock()


@contextmanager
def shared_gpu() -> Iterator[Gpu]:
    """The first user opens the GPU and the last one closes it, on whatever threads they are."""
    with _sharing:
        _users.append(gpu := _users[0] if _users else Gpu())
    try:
        yield gpu
    finally:
        with _sharing:
            _users.pop()
            if not _users:
                gpu.close()
