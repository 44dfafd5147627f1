"""A double of TensorRT's bindings that computes with ONNX Runtime.

DOUBLE_TENSORRT picks the version to play, and DOUBLE_FAULT a fault. Its public names and signatures are held
to the real bindings' by tests/edge/inference/test_doubles.py.
"""

import enum as _enum
import os as _os
import types as _types

import numpy as _np
import onnx as _onnx
import onnxruntime as _ort
from pycuda import driver as _cuda

__version__ = _os.environ.get("DOUBLE_TENSORRT", "10.13.3.9")
_ELEVEN = __version__.startswith("11")
_FAULT = _os.environ.get("DOUBLE_FAULT", "")

BuilderFlag = _enum.IntEnum("BuilderFlag", ["TF32"] + ["FP16", "PREFER_PRECISION_CONSTRAINTS"] * (not _ELEVEN))
NetworkDefinitionCreationFlag = _enum.IntEnum("NetworkDefinitionCreationFlag", {"STRONGLY_TYPED": 0 if _ELEVEN else 1})
LayerType = _enum.IntEnum("LayerType", "CAST CONSTANT CONVOLUTION ELEMENTWISE IDENTITY SHAPE")
DataType = _enum.IntEnum("DataType", "FLOAT INT64 UINT8")
float32, uint8 = DataType.FLOAT, DataType.UINT8


class Logger:
    ERROR = 1

    def __init__(self, min_severity):
        pass


class IProgressMonitor:
    def phase_start(self, phase_name, parent_phase, num_steps):
        raise NotImplementedError

    def step_complete(self, phase_name, step):
        raise NotImplementedError

    def phase_finish(self, phase_name):
        raise NotImplementedError


class ILayer:
    __slots__ = ("_pinned", "name", "num_outputs", "type", *(() if _ELEVEN else ("precision",)))

    def __init__(self, node):
        kinds = {
            "Cast": "CAST",
            "Constant": "CONSTANT",
            "Conv": "CONVOLUTION",
            "Identity": "IDENTITY",
            "Shape": "SHAPE",
        }
        self.name, self.num_outputs, self._pinned = node.name, 1, False
        self.type = LayerType[kinds.get(node.op_type, "ELEMENTWISE")]

    def get_output(self, index):
        return _types.SimpleNamespace(dtype=DataType.INT64 if self.type == LayerType.SHAPE else float32)

    if not _ELEVEN:

        def set_output_type(self, index, dtype):
            self._pinned = dtype == float32


class INetworkDefinition:
    __slots__ = ("_layers", "_model", "_strong")

    @property
    def num_layers(self):
        return len(self._layers)

    def get_layer(self, index):
        return self._layers[index]


class ParserError:
    def desc(self):
        return "No importer registered for this operator\n"

    def node_name(self):
        return "/trunk/odd"

    def node_operator(self):
        return "Odd"


class OnnxParser:
    num_errors = int(_FAULT == "parse")

    def __init__(self, network, logger):
        self._network = network

    def parse(self, model, path=None):
        self._network._model = model
        self._network._layers = [ILayer(node) for node in _onnx.load_from_string(model).graph.node]
        return not self.num_errors

    def get_error(self, index):
        return ParserError()


class IOptimizationProfile:
    def set_shape(self, input, min, opt, max):
        assert input == "images" and min[0] <= opt[0] <= max[0]
        self._largest = max[0]


class ITimingCache:
    def __init__(self, content):
        self._content = bytes(content)

    def serialize(self):
        return memoryview(b"timings")


class IBuilderConfig:
    __slots__ = ("_flags", "_profile", "_timings", "progress_monitor")

    def __init__(self):
        self._flags = {BuilderFlag.TF32}

    def set_flag(self, flag):
        self._flags.add(flag)

    def clear_flag(self, flag):
        self._flags.discard(flag)

    def add_optimization_profile(self, profile):
        self._profile = profile
        return 0

    def create_timing_cache(self, serialized_timing_cache):
        return ITimingCache(serialized_timing_cache)

    def set_timing_cache(self, cache, ignore_mismatch):
        self._timings = cache._content
        return True


def _start_cuda():
    _cuda._in_context()
    if _FAULT == "cannot start":
        raise TypeError("pybind11::init(): factory function returned nullptr")


class Builder:
    def __init__(self, logger):
        _start_cuda()

    def create_network(self, flags=0):
        network = INetworkDefinition()
        network._strong = flags == 1 << NetworkDefinitionCreationFlag.STRONGLY_TYPED
        assert network._strong or (flags == 0 and not _ELEVEN)
        return network

    def create_builder_config(self):
        return IBuilderConfig()

    def create_optimization_profile(self):
        return IOptimizationProfile()

    def build_serialized_network(self, network, config):
        flags = sorted(flag.name for flag in config._flags)
        if network._strong and "FP16" in flags:
            return None
        config.progress_monitor.phase_start("Building", None, 1)
        assert config.progress_monitor.step_complete("Building", 0)
        config.progress_monitor.phase_finish("Building")
        pinned = [layer.name for layer in network._layers if layer._pinned]
        halves = b":fp16" in network._model
        _cuda._note(
            "build", strong=network._strong, flags=flags, halves=halves, pinned=pinned, timed=bool(config._timings)
        )
        return memoryview(b"%s %d " % (__version__.encode(), config._profile._largest) + network._model)


class Runtime:
    def __init__(self, logger):
        _start_cuda()

    def deserialize_cuda_engine(self, serialized_engine):
        version, largest, model = bytes(serialized_engine).split(b" ", 2)
        return ICudaEngine(model, int(largest)) if version.decode() == __version__ else None


class ICudaEngine:
    def __init__(self, model, largest):
        self._session = _ort.InferenceSession(model, providers=["CPUExecutionProvider"])
        self._largest, self._halves = largest, b":fp16" in model
        self._tensors = {each.name: each for each in self._session.get_inputs() + self._session.get_outputs()}

    def __del__(self):
        _cuda._note("free", what="engine", in_context=_cuda._has_context())

    @property
    def num_io_tensors(self):
        return len(self._tensors)

    def get_tensor_name(self, index):
        return list(self._tensors)[index]

    def get_tensor_dtype(self, name):
        return {"tensor(uint8)": uint8, "tensor(float)": float32}[self._tensors[name].type]

    def create_execution_context(self, strategy=None):
        return IExecutionContext(self)


class IExecutionContext:
    def __init__(self, engine):
        self._engine, self._addresses, self._runs = engine, {}, 0

    def set_input_shape(self, name, shape):
        _cuda._in_context()
        self._shape = tuple(shape)
        return name == "images" and 1 <= shape[0] <= self._engine._largest

    def get_tensor_shape(self, name):
        if name == "images":
            return self._shape
        return self._engine._session.run([name], {"images": _np.zeros(self._shape, _np.uint8)})[0].shape

    def set_tensor_address(self, name, memory):
        assert type(memory) is int
        self._addresses[name] = memory
        return True

    def execute_async_v3(self, stream_handle):
        _cuda._in_context()
        self._runs += 1
        shape, addresses, late = self._shape, dict(self._addresses), self._runs > 20
        _cuda._streams[stream_handle]._queue.append(lambda: self._compute(shape, addresses, late))
        return not (_FAULT == "refuses later" and late)

    def _compute(self, shape, addresses, late):
        images = _cuda._memory(addresses.pop("images"), _np.prod(shape)).reshape(shape)
        outputs = self._engine._session.run(list(addresses), {"images": images})
        for address, values in zip(addresses.values(), outputs, strict=True):
            if _FAULT == "fp16 wrong at 8" and self._engine._halves and shape[0] >= 8:
                values = _np.roll(values, 1, axis=0)
            if _FAULT == "nan later" and late:
                values[-1] = _np.nan
            if _FAULT == "zeros later" and late:
                values[:] = 0
            if not (_FAULT == "silent later" and late):
                _cuda._memory(address, values.nbytes)[:] = _np.ascontiguousarray(values).view(_np.uint8).ravel()
