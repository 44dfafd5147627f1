"""The runner on TensorRT and pycuda."""

from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any

import numpy as np

from haulwatch.inference.runner import Graph, Outputs, Runner, RunnerFault
from haulwatch.inference.tensorrt.build import logger_for
from haulwatch.inference.tensorrt.gpu import Gpu

# While the GPU works from one set of buffers, the next batch is copied into the other.
BUFFER_SETS = 2


@dataclass(frozen=True)
class _Buffer:
    """Pinned memory for the largest batch. `on_device` is None where the GPU reads the pinned memory itself."""

    host: np.ndarray
    address: int
    on_device: Any


class TensorRtRunner(Runner):
    on_gpu = True

    def __init__(self, graph: Graph, plan: bytes, gpu: Gpu) -> None:
        super().__init__(graph, workers=BUFFER_SETS)
        self.runtime = f"TensorRT {gpu.trt.__version__} on {gpu.name}"
        self._gpu = gpu
        self._runtime: Any = None
        self._engine: Any = None
        self._context: Any = None
        self._stream: Any = None
        self._finished: Any = None
        self._buffer_sets: list[dict[str, _Buffer]] = []
        self._free: SimpleQueue[int] = SimpleQueue()
        try:
            gpu.call(lambda: self._load(plan))
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        super().close()
        self._gpu.call(self._unload)

    def _compute(self, images: np.ndarray) -> Outputs:
        number, count = self._free.get(), len(images)
        try:
            self._buffer_sets[number]["images"].host[:count] = images
            # An output that the GPU fails to write must not pass for the previous batch's.
            for name in self.graph.outputs:
                self._buffer_sets[number][name].host[:count] = np.nan
            self._gpu.call(lambda: self._execute(number, count))
            return [np.array(self._buffer_sets[number][name].host[:count]) for name in self.graph.outputs]
        finally:
            self._free.put(number)

    def _load(self, plan: bytes) -> None:
        trt, cuda, graph = self._gpu.trt, self._gpu.cuda, self.graph
        self._runtime = trt.Runtime(logger_for(trt))
        self._engine = self._runtime.deserialize_cuda_engine(plan)
        _require(self._engine is not None, "load the engine")
        types = {"images": trt.uint8} | dict.fromkeys(graph.outputs, trt.float32)
        names = [self._engine.get_tensor_name(index) for index in range(self._engine.num_io_tensors)]
        if {name: self._engine.get_tensor_dtype(name) for name in names} != types:
            raise RunnerFault("the engine's inputs and outputs are not those of the graph")
        self._context = self._engine.create_execution_context()
        _require(self._context is not None, "make an execution context")
        _require(
            self._context.set_input_shape("images", (graph.max_batch, *graph.input_shape)), "take the largest batch"
        )
        self._stream = cuda.Stream()
        # Waiting on a plain stream spins a core, which a 15 W computer cannot spare.
        self._finished = cuda.Event(cuda.event_flags.BLOCKING_SYNC)
        for number in range(BUFFER_SETS):
            self._buffer_sets.append({name: self._allocate(name) for name in types})
            self._free.put(number)

    def _allocate(self, name: str) -> _Buffer:
        cuda = self._gpu.cuda
        shape, dtype = tuple(self._context.get_tensor_shape(name)), np.uint8 if name == "images" else np.float32
        if self._gpu.integrated:
            host = cuda.pagelocked_empty(shape, dtype, mem_flags=cuda.host_alloc_flags.DEVICEMAP)
            return _Buffer(host, int(host.base.get_device_pointer()), None)
        host = cuda.pagelocked_empty(shape, dtype)
        on_device = cuda.mem_alloc(host.nbytes)
        return _Buffer(host, int(on_device), on_device)

    def _execute(self, number: int, count: int) -> None:
        cuda, buffers, copying = self._gpu.cuda, self._buffer_sets[number], not self._gpu.integrated
        with self.stopwatch.timing(self.graph.net):
            _require(self._context.set_input_shape("images", (count, *self.graph.input_shape)), "take the batch")
            for name, buffer in buffers.items():
                _require(self._context.set_tensor_address(name, buffer.address), f"bind {name}")
            if copying:
                cuda.memcpy_htod_async(buffers["images"].address, buffers["images"].host[:count], self._stream)
                for name in self.graph.outputs:
                    # All bits set is a NaN.
                    cuda.memset_d8_async(buffers[name].address, 0xFF, buffers[name].host[:count].nbytes, self._stream)
            try:
                _require(self._context.execute_async_v3(self._stream.handle), "start the batch")
                for name in self.graph.outputs if copying else ():
                    cuda.memcpy_dtoh_async(buffers[name].host[:count], buffers[name].address, self._stream)
            finally:
                self._finished.record(self._stream)
                self._finished.synchronize()

    def _unload(self) -> None:
        """Each thing goes before what it was made from.

        Memory is freed by name, since a traceback may still hold a buffer after the context has gone.
        """
        self._context = None
        self._engine = None
        self._runtime = None
        while self._buffer_sets:
            for buffer in self._buffer_sets.pop().values():
                pinned: Any = buffer.host.base
                pinned.free()
                if buffer.on_device is not None:
                    buffer.on_device.free()
        self._finished = self._stream = None


def _require(succeeded: bool, action: str) -> None:
    if not succeeded:
        raise RunnerFault(f"TensorRT could not {action}")
