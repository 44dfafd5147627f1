"""The net whose weights Mei et al. publish, trained on Alaskan rail footage."""

from pathlib import Path

import torch
from torch import nn
from torch.nn import functional

from haulwatch.errors import HaulwatchError
from haulwatch.formats.taxonomy import Taxonomy
from haulwatch.formats.tuning import Thresholds
from haulwatch_model.nets.backbone import as_planes, feature_net
from haulwatch_model.nets.classifier import with_products

BACKBONE = "resnet101"
CROP_PX = 128
# The authors give the first. They name no threshold for groups.
THRESHOLDS = Thresholds(species=0.85, group=0.5)
_HEADS = ("fc0", "fc01", "fc_6")


class PublishedNet(nn.Module):
    """The heads have the names that they have in the checkpoint."""

    def __init__(self, taxonomy: Taxonomy) -> None:
        super().__init__()
        self.trunk = feature_net(BACKBONE, (3, 4), pretrained=False)
        self.fc0 = nn.Linear(9216, 32)
        self.fc01 = nn.Linear(32, len(taxonomy.groups))
        self.fc_6 = nn.Linear(8192, len(taxonomy.species_names))
        self.group_sizes = taxonomy.group_sizes

    def forward(self, images: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        shallow, deep = (each.float() for each in self.trunk(as_planes(images) / 255))
        groups = self.fc01(self.fc0(functional.avg_pool2d(shallow, 6, 1).flatten(1)).relu()).log_softmax(1)
        species = self.fc_6(functional.avg_pool2d(deep, 7, 1, padding=2, count_include_pad=True).flatten(1))
        return groups.exp(), with_products(groups, species, self.group_sizes).products.exp()


def load(path: Path, taxonomy: Taxonomy) -> PublishedNet:
    """Only tensors are read: code that is pickled in the file is refused, not run."""
    try:
        stored = torch.load(path, map_location="cpu", weights_only=True)
        weights = {name.removeprefix("module."): values for name, values in stored.items()}
    except Exception as error:  # A foreign file fails with the errors of zip, pickle or PyTorch.
        raise HaulwatchError(f"{path}: not a PyTorch state_dict of plain tensors, so it was not loaded") from error
    if missing := [f"{head}.weight" for head in _HEADS if f"{head}.weight" not in weights]:
        raise HaulwatchError(f"{path}: not the published checkpoint's layout, as it lacks {', '.join(missing)}")
    theirs = len(weights["fc01.weight"]), len(weights["fc_6.weight"])
    ours = len(taxonomy.groups), len(taxonomy.species_names)
    if theirs != ours:
        raise HaulwatchError(
            f"{path} has {theirs[0]} groups and {theirs[1]} species, but the taxonomy has {ours[0]} groups and "
            f"{ours[1]} species. The published weights fit deploy/taxonomies/alaska-34.yaml."
        )
    net = PublishedNet(taxonomy)
    renamed = {name if name.startswith(_HEADS) else f"trunk.{name}": values for name, values in weights.items()}
    try:
        lacking = net.load_state_dict(renamed, strict=False).missing_keys
    except RuntimeError as error:
        raise HaulwatchError(f"{path}: not the published checkpoint's layout: {error}") from error
    if lacking:
        raise HaulwatchError(f"{path}: not the published checkpoint's layout, as it lacks {lacking[0]} and others")
    return net.eval()
