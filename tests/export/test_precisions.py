from dataclasses import replace

import numpy as np
import onnx
import pytest
import torch

from haulwatch.formats.bundle import ClassifierEntry, open_bundle
from haulwatch.formats.taxonomy import Taxonomy
from haulwatch.formats.tuning import METHODS, CropStyle, Thresholds
from haulwatch.inference.runner import Graph, RunnerFault
from haulwatch.inference.tensorrt.build import build_engine
from haulwatch_model.bundling import TrainedNet, write_bundle
from haulwatch_model.judging import CropJudge, SceneJudge, costs_no_accuracy
from haulwatch_model.nets.classifier import HierarchicalNet
from haulwatch_model.onnx_graphs import write_fp32
from haulwatch_model.precisions import write_fp16
from haulwatch_model.settings import Settings
from haulwatch_model.training.classifier import LARGE_BACKBONE, SMALL_BACKBONE
from haulwatch_model.validation import HeldBackCrops

THRESHOLDS = Thresholds(species=0.95, group=0.5)
TAXONOMY = Taxonomy(groups=[{"name": "A", "species": ["a"]}, {"name": "B", "species": ["b"]}])


class Toy(torch.nn.Module):
    """Says "a" where a picture's first pixel has more red than green, by way of values scaled and shifted."""

    def __init__(self, scale, shift):
        super().__init__()
        self.trunk = torch.nn.Conv2d(3, 2, 1)
        self.trunk.weight.data = scale * torch.eye(2, 3).view(2, 3, 1, 1)
        self.trunk.bias.data.fill_(shift)
        self.scale = scale

    def forward(self, images):
        scores = (4 / self.scale * self.trunk(images.float().permute(0, 3, 1, 2))[:, :, 0, 0]).softmax(1)
        return scores, scores * 1


@pytest.mark.parametrize(
    ("scale", "shift", "refusal"), [(1, 0, None), (512, 0, "would overflow"), (1, 30000, "agrees with FP32 on only")]
)
def test_fp16_is_refused_where_it_overflows_or_disagrees(tmp_path, capfd, scale, shift, refusal):
    images = np.random.default_rng(0).integers(100, 140, (200, 32, 32, 3), np.uint8)
    judge = CropJudge(HeldBackCrops(images[:0], np.empty((0, 4), int), images), TAXONOMY, THRESHOLDS)
    entry = ClassifierEntry(backbone="toy", crop=CropStyle(size_px=32), thresholds=dict.fromkeys(METHODS, THRESHOLDS))
    manifest = write_bundle([TrainedNet("classifier", Toy(scale, shift), entry, judge)], TAXONOMY, tmp_path / "bundle")
    assert (
        ("fp16" in manifest.classifier.precisions)
        == (refusal is None)
        == (tmp_path / "bundle/classifier.fp16.onnx").exists()
    )
    assert refusal is None or refusal in capfd.readouterr().err


@pytest.mark.parametrize(
    ("change", "kept"),
    [
        ({}, True),
        ({"track_accuracy": 0.88}, False),
        ({"image_accuracy": 0.79}, False),
        ({"mean_difference": 0.05}, False),
    ],
)
def test_int8_is_kept_only_where_it_costs_no_accuracy(change, kept):
    fp32 = {"track_accuracy": 0.9, "image_accuracy": 0.8}
    assert costs_no_accuracy(fp32, fp32 | {"mean_difference": 0.01} | change) == kept


@pytest.mark.parametrize(("change", "agreement"), [(0.0004, 1), (0.05, 0)])
def test_a_tie_between_two_cells_that_rounding_tips_is_no_disagreement(change, agreement):
    def maps(second):
        heat = np.zeros((1, 8, 8), np.float32)
        heat[0, 4, 3:5] = 0.6, second
        return [heat, np.zeros((1, 4, 8, 8), np.float32), np.ones((1, 2, 8, 8), np.float32)]

    assert SceneJudge(None, 0.4).agreement(maps(0.5999 + change), maps(0.5999))["agreement"] == agreement


def test_only_the_trunk_is_in_fp16(footage_bundle):
    bundle = open_bundle(footage_bundle)
    for net, entry in bundle.manifest.nets.items():
        assert entry.validation["fp16"]["agreement"] >= 0.995
        graph = onnx.shape_inference.infer_shapes(onnx.load(bundle.graph(net, "fp16")), strict_mode=True).graph
        types = {each.name: each.type.tensor_type.elem_type for each in [*graph.value_info, *graph.output]}
        spared = [node.name for node in graph.node if node.op_type == "Conv"][
            : Graph.of(bundle, net, "fp16").fp32_convolutions
        ]
        for node in graph.node:
            if node.name not in spared and node.op_type in (
                "Conv",
                "Gemm",
                "MatMul",
                "Softmax",
                "LogSoftmax",
                "ReduceSum",
            ):
                assert (types[node.output[0]] == onnx.TensorProto.FLOAT16) == ("/trunk/" in node.name)


@pytest.fixture
def rtx():
    """TensorRT's sibling, which builds engines with no GPU."""
    return pytest.importorskip("tensorrt_rtx", reason="tensorrt-rtx is only made for x86-64")


@pytest.mark.parametrize("backbone", [SMALL_BACKBONE, LARGE_BACKBONE])
@pytest.mark.sampled
def test_engines_build_from_the_default_classifiers(rtx, tmp_path, backbone):
    settings = Settings()
    graph = Graph(
        tmp_path / "fp32.onnx",
        "classifier",
        "fp32",
        (settings.crop_px, settings.crop_px, 3),
        ("group_scores", "species_scores"),
    )
    write_fp32(HierarchicalNet(backbone, TAXONOMY.with_no_fish(), settings.crop_px, settings.scheme), graph)
    write_fp16(graph.path, tmp_path / "fp16.onnx", np.zeros((1, *graph.input_shape), np.uint8))
    fp16 = replace(graph, path=tmp_path / "fp16.onnx", precision="fp16")
    assert 0.4 < len(build_engine(rtx, fp16, graph.path, b"").plan) / graph.path.stat().st_size < 0.7


@pytest.mark.parametrize("net", ["classifier", "detector"])
@pytest.mark.thorough
def test_engines_build_from_resnet_101_and_the_detector(rtx, published, net):
    bundle = open_bundle(published[2])
    graph = Graph.of(bundle, net, "fp16")
    assert len(build_engine(rtx, graph, bundle.graph(net, "fp32"), b"").plan) > graph.path.stat().st_size / 2


def test_a_real_parsers_errors_are_readable(rtx, footage_bundle, tmp_path):
    graph = Graph.of(open_bundle(footage_bundle), "detector", "fp32")
    model = onnx.load(graph.path)
    next(node for node in model.graph.node if node.op_type == "Relu").op_type = "Fillet"
    onnx.save(model, tmp_path / "odd.onnx")
    with pytest.raises(RunnerFault, match=r"cannot read .*odd.onnx:\n  Fillet /trunk/\S+: \w"):
        build_engine(rtx, replace(graph, path=tmp_path / "odd.onnx"), graph.path, b"")
