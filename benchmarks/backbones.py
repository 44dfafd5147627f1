"""Backbones by species accuracy and speed, on labelled hauls.

usage: python benchmarks/backbones.py HAULS TAXONOMY BACKBONE...

Each video is scored in turn by heads fitted on the others, with no fine-tuning, so that every fish is a test.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from haulwatch.cli.tables import print_table
from haulwatch.formats.taxonomy import Label, read_taxonomy
from haulwatch.formats.tuning import CropStyle
from haulwatch.inference.onnx_runtime import OnnxRunner
from haulwatch.inference.runner import Graph
from haulwatch.inference.trials import images_a_second
from haulwatch.species.crops import cut_crop
from haulwatch.system.process_wide import tune_for_training
from haulwatch.video.files import VideoFile
from haulwatch_model.data.sources import Sources, find_sources
from haulwatch_model.nets.classifier import HierarchicalNet
from haulwatch_model.onnx_graphs import write_fp32
from haulwatch_model.settings import Settings
from haulwatch_model.training.heads import solve_heads

CROPS_A_TRACK = 8


def track_crops(sources: Sources, style: CropStyle) -> tuple[np.ndarray, list[Label], np.ndarray]:
    """(tracks, crops a track, H, W, 3), with each track's label and video."""
    crops, labels, videos = [], [], []
    for number, video in enumerate(sources.videos):
        tracks = video.labels.tracks
        rows = [np.linspace(0, len(track.frames) - 1, CROPS_A_TRACK).astype(int) for track in tracks]
        cut: list[list[np.ndarray]] = [[] for _ in tracks]
        with VideoFile(video.path) as file:
            for frame in file.frames():
                for track, chosen, own in zip(tracks, rows, cut, strict=True):
                    own += [cut_crop(frame, track.boxes[n], style) for n in chosen[track.frames[chosen] == frame.index]]
        crops += cut
        labels += [sources.labels[track.label] for track in tracks]
        videos += [number] * len(tracks)
    return np.array(crops), labels, np.array(videos)


@torch.no_grad()
def accuracy(net: HierarchicalNet, crops: np.ndarray, labels: list[Label], videos: np.ndarray) -> float:
    features = torch.stack([net.features(torch.from_numpy(track)) for track in crops])
    right = 0
    for video in set(videos):
        seen = [
            label for label, each in zip(labels, videos, strict=True) if each != video for _ in range(CROPS_A_TRACK)
        ]
        solve_heads(net, features[videos != video].flatten(0, 1), seen)
        for row in np.flatnonzero(videos == video):
            right += net.log_scores(features[row]).products.exp().mean(0).argmax().item() == labels[row].species
    return right / len(labels)


def main() -> None:
    tune_for_training()
    taxonomy, style = read_taxonomy(Path(sys.argv[2])), CropStyle(size_px=Settings().crop_px)
    crops, labels, videos = track_crops(find_sources([Path(sys.argv[1])], taxonomy), style)
    rows = []
    for backbone in sys.argv[3:]:
        net = HierarchicalNet(backbone, taxonomy, style.size_px, Settings().scheme, pretrained=True).eval()
        graph = Graph(
            Path(), "classifier", "fp32", crops.shape[2:], ("group_scores", "species_scores"), taxonomy.group_sizes
        )
        right = accuracy(net, crops, labels, videos)
        with tempfile.TemporaryDirectory() as scratch:
            graph = replace(graph, path=Path(scratch, "classifier.onnx"))
            write_fp32(net, graph)
            with OnnxRunner(graph) as runner:
                rows.append([backbone, right, round(images_a_second(runner, np.concatenate(crops[:2]), 1))])
    print_table(["Backbone", f"Species accuracy, {len(labels)} fish", "FP32 crops a second"], rows)


if __name__ == "__main__":
    main()
