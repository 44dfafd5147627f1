"""The real thing, where there is a GPU: `pytest -m gpu`."""

import ctypes
import importlib.util
import sys
from types import SimpleNamespace

import numpy as np
import onnxruntime
import pytest
import torch

from haulwatch.demo.showing import BUNDLE, CONFIG
from haulwatch.formats.bundle import open_bundle
from haulwatch.inference.runner import Graph, joined
from haulwatch.inference.tensorrt.gpu import shared_gpu
from haulwatch.inference.tensorrt.runner import TensorRtRunner
from haulwatch.inference.trials import prove
from haulwatch.video.decoders import require_alike
from haulwatch.video.files import VideoFile
from haulwatch_model.judging import MIN_AGREEMENT, CropJudge
from haulwatch_model.nets.classifier import HierarchicalNet
from haulwatch_model.run_folder import RunFolder
from haulwatch_model.training.device import predict
from haulwatch_model.validation import HeldBackCrops
from tests.commands import haulwatch, read_csv


def has_gpu():
    try:
        return ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
    except OSError:
        return False


def needs(module):
    return pytest.mark.skipif(importlib.util.find_spec(module) is None, reason=f"{module} is not installed")


needs_cuda = pytest.mark.skipif(
    "CUDAExecutionProvider" not in onnxruntime.get_available_providers(), reason="this ONNX Runtime has no CUDA"
)
pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not has_gpu(), reason="there is no NVIDIA GPU")]


def trained_classifier(run):
    record = RunFolder(run).read()
    net = HierarchicalNet(record.classifier.backbone, record.taxonomy, record.classifier.crop.size_px)
    RunFolder(run).load_weights("classifier", net)
    return net, record


def scores_of(net, images):
    return joined(list(predict(net, images)))


@pytest.mark.parametrize(
    "runtime",
    [pytest.param("cuda", marks=needs_cuda), pytest.param("tensorrt", marks=[needs("tensorrt"), needs("pycuda")])],
)
@pytest.mark.parametrize("precision", ["fp16", "fp32"])
def test_a_real_gpu_counts_as_the_cpu_does(haul, tmp_path, runtime, precision):
    for name, options in (("cpu", ["--runtime", "cpu"]), ("gpu", ["--runtime", runtime, "--precision", precision])):
        haulwatch("replay", haul[0], "--bundle", BUNDLE, "--config", CONFIG, "--out", tmp_path / name, *options)
    cpu, gpu = (
        [(row["label"], row["outcome"]) for row in read_csv(tmp_path / name / "catch.csv")] for name in ("cpu", "gpu")
    )
    assert gpu == cpu


def test_decisions_agree_in_true_half_precision(footage_run):
    net, record = trained_classifier(footage_run)
    crops = HeldBackCrops.load(RunFolder(footage_run).held_back("classifier"))
    fp32 = scores_of(net, crops.compared)
    net.cuda().backbone.trunk.half().register_forward_pre_hook(lambda _, inputs: inputs[0].half())
    fp16 = scores_of(net, crops.compared)
    judge = CropJudge(crops, record.taxonomy, record.classifier.thresholds["mean"])
    assert judge.agreement(fp16, fp32)["agreement"] >= MIN_AGREEMENT


class TorchEngine:
    """Plays TensorRT's runtime, engine and context with PyTorch, on the runner's own stream and buffers."""

    num_io_tensors = 3

    def __init__(self, net, graph):
        self._net, self._addresses = net, {}
        self._shapes = {
            "images": graph.input_shape,
            "group_scores": (len(graph.group_sizes),),
            "species_scores": (sum(graph.group_sizes),),
        }

    def deserialize_cuda_engine(self, plan):
        return self

    def create_execution_context(self):
        return self

    def get_tensor_name(self, index):
        return list(self._shapes)[index]

    def get_tensor_dtype(self, name):
        return "|u1" if name == "images" else "<f4"

    def get_tensor_shape(self, name):
        return self._count, *self._shapes[name]

    def set_input_shape(self, name, shape):
        self._count = shape[0]
        return True

    def set_tensor_address(self, name, memory):
        self._addresses[name] = memory
        return True

    def _tensor(self, name):
        layout = {"shape": self.get_tensor_shape(name), "typestr": self.get_tensor_dtype(name), "version": 2}
        memory = SimpleNamespace(__cuda_array_interface__=layout | {"data": (self._addresses[name], False)})
        return torch.as_tensor(memory, device="cuda")

    def execute_async_v3(self, stream_handle):
        with torch.cuda.stream(torch.cuda.ExternalStream(stream_handle)), torch.no_grad():
            for name, scores in zip(list(self._shapes)[1:], self._net(self._tensor("images")), strict=True):
                self._tensor(name).copy_(scores)
        return True


@needs("pycuda")
@pytest.mark.parametrize("zero_copy", [False, True])
def test_real_streams_pinned_buffers_and_teardown(footage_run, footage_bundle, monkeypatch, zero_copy):
    bundle = open_bundle(footage_bundle)
    graph = Graph.of(bundle, "classifier", "fp32")
    engine = TorchEngine(trained_classifier(footage_run)[0].cuda(), graph)

    class StandIn:
        __version__, uint8, float32 = "10.13", "|u1", "<f4"
        Logger = type("Logger", (), {"ERROR": 1, "__init__": lambda *_: None})
        Runtime = staticmethod(lambda logger: engine)

    monkeypatch.setitem(sys.modules, "tensorrt", StandIn)
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    images, answers = bundle.known_answers("classifier", "fp32")
    for _ in range(3):
        with shared_gpu() as gpu:
            gpu.integrated = zero_copy
            with TensorRtRunner(graph, b"", gpu) as runner:
                prove(runner, bundle)
                running = [runner.submit(np.roll(images, turn, axis=0)) for turn in range(40)]
                for turn, future in enumerate(running):
                    assert future.result()[1] == pytest.approx(np.roll(answers[1], turn, axis=0), abs=0.005)


def test_nvdec_gives_the_software_decoders_frames(haul):
    with VideoFile(haul[0]) as ours, VideoFile(haul[0]) as theirs:
        for wanted, given in zip(ours.frames(), theirs.frames(decoder="auto"), strict=True):
            assert given.time_s == wanted.time_s
            require_alike(given.image, wanted.image)
        assert theirs.decoding.decoder in ("nvdec", "jetson"), theirs.decoding
