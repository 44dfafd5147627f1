from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from haulwatch.demo.showing import BUNDLE, TAXONOMY
from haulwatch.detection.maps import read_maps
from haulwatch.formats.bundle import open_bundle
from haulwatch.formats.config import Config
from haulwatch.formats.taxonomy import Label, Taxonomy, read_taxonomy
from haulwatch.inference.model import Model, open_model
from haulwatch.inference.onnx_runtime import OnnxRunner
from haulwatch.inference.runner import Graph
from haulwatch.pipeline import Pipeline
from haulwatch.video.files import VideoFile
from haulwatch_model.data.augment import vary_scene
from haulwatch_model.data.crop_sets import footage_examples
from haulwatch_model.data.scenes import probe_videos, read_scenes
from haulwatch_model.data.sources import find_sources
from haulwatch_model.data.split import hold_back_clips, hold_back_tracks, split_sources
from haulwatch_model.nets.classifier import HierarchicalNet, LogScores, with_products
from haulwatch_model.training import loop
from haulwatch_model.training.classifier import scheme_loss
from haulwatch_model.training.detector_loss import draw_targets

ODD_TAXONOMY = Taxonomy(groups=["Birds", {"name": "A", "species": ["a1", "a2", "a3"]}, {"name": "B", "species": ["b"]}])


@pytest.mark.parametrize("backbone", ["resnet101", "mobilenetv4_conv_small", "convnext_atto", "test_vit"])
@pytest.mark.parametrize("scheme", ["flat", "3"])
def test_scores_add_up_on_any_backbone(backbone, scheme):
    with torch.no_grad():
        groups, species = HierarchicalNet(backbone, ODD_TAXONOMY, 64, scheme).eval()(
            torch.randint(256, (2, 64, 64, 3)).byte()
        )
    assert (groups[:, 0] + species.sum(1)).tolist() == pytest.approx([1, 1], abs=1e-5)
    assert torch.allclose(species[:, :3].sum(1), groups[:, 1], atol=1e-6)
    assert torch.allclose(species[:, 3], groups[:, 2], atol=1e-6)


@pytest.mark.parametrize(
    ("scheme", "named_chance", "group_only_chance"),
    [("flat", 0.6, 0.2), ("1", 0.8 * 0.75, 0.2), ("2", 0.8 * 0.6, 0.2 * 0.2), ("3", 0.8 * 0.6, 0.2 * 0.2)],
)
def test_each_loss_worked_by_hand(scheme, named_chance, group_only_chance):
    scores = LogScores(*(torch.tensor([row] * 2).log() for row in ([0.8, 0.2], [0.75, 0.25, 1], [0.6, 0.2, 0.2])))
    loss = scheme_loss(scheme, scores, torch.tensor([0, 1]), torch.tensor([0, 0]), torch.tensor([True, False]))
    assert loss.item() == pytest.approx(-np.log(named_chance * group_only_chance) / 2)


@given(st.integers(0, 99))
def test_the_papers_two_losses_have_the_same_gradient_and_scheme_1_has_another(seed):
    torch.manual_seed(seed)
    logits, species = torch.randn(8, 6, requires_grad=True), torch.randint(4, (8,))
    scores = with_products(logits[:, :2].log_softmax(1), logits[:, 2:], (3, 1))
    losses = (scheme_loss(scheme, scores, species // 3, species, species >= 0) for scheme in "123")
    first, second, third = (torch.autograd.grad(loss, logits, retain_graph=True)[0] for loss in losses)
    assert torch.allclose(second, third, atol=1e-6)
    assert not torch.allclose(first, second, atol=1e-3)


class Recording(OnnxRunner):
    def __init__(self, graph):
        super().__init__(graph)
        self.inputs, self.outputs = [], []

    def _compute(self, images):
        outputs = super()._compute(images)
        self.inputs += list(images)
        self.outputs += zip(*outputs, strict=True)
        return outputs


def test_both_nets_see_the_same_pixels_in_training_and_aboard(haul):
    bundle = open_bundle(BUNDLE)
    with (
        Recording(Graph.of(bundle, "classifier", "fp32")) as classifier,
        Recording(Graph.of(bundle, "detector", "fp32")) as detector,
        VideoFile(haul[0]) as video,
    ):
        pipeline = Pipeline(Model(bundle, classifier, detector), Config())
        list(pipeline.watch([frame] for frame in video.frames()))

    sources, entry = find_sources([haul[0].parent], read_taxonomy(TAXONOMY)), bundle.manifest.detector
    split, probes = split_sources(sources, 0), probe_videos(sources.videos, pytest.fail)
    scenes = read_scenes(sources.videos, probes, split.video_tracks, (entry.width_px, entry.height_px), pytest.fail)
    outputs = {view.tobytes(): maps for view, maps in zip(detector.inputs, detector.outputs, strict=True)}
    scenes = [scene for scene in scenes if scene.view.tobytes() in outputs]
    assert len(scenes) == len(outputs) > 60

    found = [read_maps(outputs[scene.view.tobytes()], 0.1) for scene in scenes]
    examples = footage_examples(sources, split, scenes, found, bundle.manifest.classifier.crop, Label(3))
    trained_on = {example.crop.tobytes() for example in examples}
    # Where the detector's box is loose, training falls back on the labelled box. Most of what is no fish is left out.
    assert np.mean([crop.tobytes() in trained_on for crop in classifier.inputs]) > 0.6


def test_batching_does_not_change_the_fish(haul):
    results = []
    with open_model(open_bundle(BUNDLE), Config().inference) as model, VideoFile(haul[0]) as video:
        frames = list(video.frames())
        for size in (1, 7, 50):
            batches = [frames[start : start + size] for start in range(0, len(frames), size)]
            fish = Pipeline(model, Config()).watch(batches)
            results.append(
                [
                    (f.observation.start_s, f.observation.frames, f.observation.species_scores.round(4).tolist())
                    for f in fish
                ]
            )
    assert len(results[0]) >= len(haul[1])
    assert results[0] == results[1] == results[2]


def test_an_interrupted_run_ends_with_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_INTERVAL_S", 0)

    def fit(checkpoint, stop_after=None):
        torch.manual_seed(0)
        net, calls = torch.nn.Sequential(torch.nn.Linear(4, 4), torch.nn.BatchNorm1d(4), torch.nn.Dropout()), []

        def batch_loss(rng, done):
            if len(calls) == stop_after:
                raise KeyboardInterrupt
            calls.append(None)
            return (net(torch.tensor(rng.normal(size=(8, 4))).float().to(net[0].weight.device)) - 1).square().mean()

        loop.fit("Test", net, batch_loss, loop.Schedule(20, 0.01, seed=3), checkpoint)
        return len(calls), torch.cat([values.flatten().float() for values in net.state_dict().values()])

    with pytest.raises(KeyboardInterrupt):
        fit(tmp_path / "interrupted.pt", stop_after=7)
    steps, resumed = fit(tmp_path / "interrupted.pt")
    assert steps == 13
    assert torch.equal(resumed, fit(tmp_path / "whole.pt")[1])


@given(st.lists(st.integers(0, 3), max_size=80), st.integers(0, 99))
def test_a_split_keeps_most_of_every_species_for_training(species, seed):
    held = hold_back_tracks([Label(0, each) for each in species], np.random.default_rng(seed))
    held_counts = Counter(species[position] for position in held)
    assert all(held_counts[each] == int(0.15 * count) for each, count in Counter(species).items())


@given(st.integers(0, 99))
def test_the_only_clip_of_a_species_is_never_held_back(seed):
    clips = [Counter({Label(0, 1): 5})] + [Counter({Label(0, 0): 5})] * 9
    held = hold_back_clips(clips, np.random.default_rng(seed))
    assert len(held) == 2
    assert 0 not in held


def test_no_frame_of_a_held_back_fish_trains_the_detector(footage):
    sources = find_sources([footage], read_taxonomy(TAXONOMY))
    split = split_sources(sources, 0)
    scenes = read_scenes(
        sources.videos, probe_videos(sources.videos, pytest.fail), split.video_tracks, (64, 32), pytest.fail
    )
    held = {(video, track) for video, tracks in enumerate(split.video_tracks) for track in tracks}
    assert held
    assert not held & {(scene.video, track.id) for scene in scenes if not scene.held_back for track in scene.tracks}


@given(st.integers(0, 999))
def test_boxes_follow_their_pixels_through_augmentation(seed):
    view, box = np.zeros((160, 288, 6), np.uint8), np.array([[120, 60, 150, 84]])
    view[60:84, 120:150] = 255
    window, moved = vary_scene(view, box, np.array([135, 72]), 192, np.eye(3, 4), np.random.default_rng(seed))
    rows, columns = np.nonzero(window[..., 0] > 127)
    assert moved[0].clip(0, 192) == pytest.approx(
        [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1], abs=0.8
    )


def test_perfect_maps_read_back_as_their_boxes():
    boxes = np.array([[2.0, 3, 8, 7], [6.5, 4, 11, 12]])
    heat, wanted, _ = draw_targets(boxes, 16)
    cell_centres = np.stack(np.meshgrid(np.arange(16), np.arange(16))) + 0.5
    shapes = np.concatenate([(wanted[:2] + wanted[2:]) / 2 - cell_centres, np.log((wanted[2:] - wanted[:2]).clip(0.1))])
    assert read_maps([heat, shapes, np.ones((2, 16, 16))], 0.5).in_pixels((16, 16)) == pytest.approx(boxes)
