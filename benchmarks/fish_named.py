"""Species accuracy against the number of fish that were named.

usage: python -m benchmarks.fish_named TRAIN TEST TAXONOMY

So that many draws are affordable, it fits only the heads, and takes every fish in its true boxes.
"""

import sys
from pathlib import Path

import numpy as np
import torch

from benchmarks.backbones import track_crops
from haulwatch.cli.tables import print_table
from haulwatch.formats.taxonomy import Label, read_taxonomy
from haulwatch.formats.tuning import CropStyle
from haulwatch.system.process_wide import tune_for_training
from haulwatch_model.data.crop_sets import Example
from haulwatch_model.data.sampling import CropSampler
from haulwatch_model.data.sources import find_sources
from haulwatch_model.nets.classifier import HierarchicalNet
from haulwatch_model.settings import Settings
from haulwatch_model.training.class_means import VariedFish
from haulwatch_model.training.classifier import new_classifier
from haulwatch_model.training.heads import even_out_heads, solve_heads

MOST_OF_A_SPECIES = 1, 2, 4, 8, 16
DRAWS, VARIED_A_FISH = 5, 12


def varied(crops: np.ndarray, label: Label, rng: np.random.Generator) -> np.ndarray:
    """As training shows one fish."""
    return CropSampler([Example(each, label, 0, False) for each in crops], at_a_rail=True).draw(VARIED_A_FISH, rng)[0]


def fit(net: HierarchicalNet, features: torch.Tensor, labels: list[Label]) -> None:
    """`features` is (fish, views, channels)."""
    pooled, of_views = features.flatten(0, 1), [label for label in labels for _ in range(features.shape[1])]
    solve_heads(net, pooled, of_views)
    even_out_heads(net, VariedFish(net.scaling(pooled).double(), of_views))


def accuracy(net: HierarchicalNet, features: torch.Tensor, labels: list[Label]) -> float:
    best = [net.log_scores(each).products.exp().mean(0).argmax().item() for each in features]
    return float(np.mean([species == label.species for species, label in zip(best, labels, strict=True)]))


@torch.no_grad()
def main() -> None:
    tune_for_training()
    taxonomy, settings, rng = read_taxonomy(Path(sys.argv[3])), Settings(), np.random.default_rng(0)
    sources = [find_sources([Path(each)], taxonomy) for each in sys.argv[1:3]]
    (crops, labels, _), (test_crops, truth, _) = (track_crops(e, CropStyle(size_px=settings.crop_px)) for e in sources)
    net = new_classifier(sources[0], taxonomy, settings).eval()
    shown = (varied(*each, rng) for each in zip(crops, labels, strict=True))
    known, tested = (torch.stack([net.features(torch.from_numpy(e)) for e in each]) for each in (shown, test_crops))
    by_species = [np.flatnonzero([each == label for each in labels]) for label in dict.fromkeys(labels)]
    rows = []
    for most in MOST_OF_A_SPECIES:
        right = []
        for _ in range(DRAWS):
            chosen = np.concatenate([rng.permutation(each)[:most] for each in by_species]).tolist()
            fit(net, known[chosen], [labels[n] for n in chosen])
            right.append(accuracy(net, tested, truth))
        rows.append([most, len(chosen), float(np.mean(right)), min(right), max(right)])
    print_table(["Most of a species", "Fish", "Species accuracy", "Least", "Most"], rows)


if __name__ == "__main__":
    main()
