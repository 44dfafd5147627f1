"""The hierarchical classifier of Mei et al."""

import torch
from torch import nn

from edge.taxonomy import Taxonomy
from export.nets.backbone import Backbone, as_planes

GROUP_HEAD_WIDTH = 256


class HierarchicalNet(nn.Module):
    """A two-layer group head on the backbone's last stage but one, and a species head a group on its last."""

    def __init__(self, backbone: str, taxonomy: Taxonomy, size_px: int, pretrained: bool = False) -> None:
        super().__init__()
        self.backbone = Backbone(backbone, (-2, -1), size_px, pretrained)
        shallow, deep = self.backbone.channels
        self.group_head = nn.Sequential(
            nn.Linear(shallow, GROUP_HEAD_WIDTH), nn.ReLU(), nn.Linear(GROUP_HEAD_WIDTH, len(taxonomy.groups))
        )
        # The species heads are slices of one layer.
        self.species_heads = nn.Linear(deep, len(taxonomy.species_names))
        self.group_sizes = [len(group.species) for group in taxonomy.groups]

    def log_scores(self, images: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """(N, H, W, 3) uint8 RGB gives the logs of the group scores and of the species products."""
        shallow, deep = self.backbone(as_planes(images))
        groups = self.group_head(shallow.mean((2, 3))).float().log_softmax(1)
        return groups, log_products(groups, self.species_heads(deep.mean((2, 3))).float(), self.group_sizes)

    def forward(self, images: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        groups, species = self.log_scores(images)
        return groups.exp(), species.exp()


def log_products(log_groups: torch.Tensor, species_logits: torch.Tensor, group_sizes: list[int]) -> torch.Tensor:
    """Each species' share of its group, times the group's score. A group with no species keeps its own."""
    products, start = [], 0
    for group, size in enumerate(group_sizes):
        if size:
            within = species_logits[:, start : start + size].log_softmax(1)
            products.append(within + log_groups[:, group : group + 1])
        start += size
    return torch.cat(products, 1)
