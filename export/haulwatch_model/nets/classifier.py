"""The hierarchical classifier of Mei et al."""

from typing import NamedTuple

import torch
from torch import nn
from torch.nn import functional

from haulwatch.formats.taxonomy import Taxonomy
from haulwatch_model.nets.backbone import Backbone, as_planes
from haulwatch_model.nets.likeness import Likeness, trust_in
from haulwatch_model.settings import Scheme

DROPOUT = 0.2
LEAST_SCORE = 1e-12
# The fish fills the middle of a crop, and the corners show hull and sea. This is a share of the crop's side.
POOLING_SPREAD = 0.18


class CentrePooling(nn.Module):
    """(N, C, H, W) to (N, C): a mean that favours the middle."""

    weights: torch.Tensor

    def __init__(self, side: int) -> None:
        super().__init__()
        bell = torch.exp(-0.5 * (((torch.arange(side) + 0.5) / side - 0.5) / POOLING_SPREAD) ** 2)
        self.register_buffer("weights", torch.outer(bell, bell).flatten() / bell.sum() ** 2)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return (features.float().flatten(2) * self.weights).sum(2)


class GroupHead(nn.Module):
    """Two fully connected layers, with one hidden unit for each kind of fish and a softmax after each.

    A group's species need not look alike, so the first layer scores kinds, and the second shares each kind out
    among the groups. That form lets a few hundred fish fit the first layer in closed form.
    """

    def __init__(self, channels: int, group_of_kind: list[int]) -> None:
        super().__init__()
        self.kinds = nn.Linear(channels, len(group_of_kind))
        self.sharing = nn.Parameter(12 * functional.one_hot(torch.tensor(group_of_kind)).float())

    def forward(self, features: torch.Tensor, temperature: float, leads: torch.Tensor) -> torch.Tensor:
        """The logs of the group scores."""
        return ((self.kinds(features) / temperature + leads).softmax(1) @ self.sharing.softmax(1)).log()


class LogScores(NamedTuple):
    """Of each group, of each species within its group, and of each species' product."""

    groups: torch.Tensor
    within: torch.Tensor
    products: torch.Tensor


class HierarchicalNet(nn.Module):
    """A group head on shallower features, and a one-layer species head for each group.

    The species heads read the shallower features as well as the deepest. With few fish to learn from, the
    middle of a pretrained net tells species apart better than its end does.
    The flat scheme has one head for all kinds, and a group's score is the sum of its own.

    With a `likeness` it also gives each crop's markings and closeness, and spreads a strange crop's scores over all
    fish.
    """

    def __init__(
        self, backbone: str, taxonomy: Taxonomy, size_px: int, scheme: Scheme, pretrained: bool = False
    ) -> None:
        super().__init__()
        self.backbone_name, self.scheme, self.temperature = backbone, scheme, 1.0
        self.backbone = Backbone(backbone, size_px, pretrained)
        with torch.no_grad():
            shapes = [each.shape for each in self.backbone.eval()(torch.zeros(1, 3, size_px, size_px))]
        channels = [shape[1] for shape in shapes]
        self.poolings = nn.ModuleList(CentrePooling(shape[2]) for shape in shapes)
        self.scaling = nn.BatchNorm1d(sum(channels), eps=1e-3)
        self.dropout = nn.Dropout(DROPOUT)
        self.group_sizes = taxonomy.group_sizes
        # The kinds are the species, and then the groups that have none.
        self.group_of_kind = taxonomy.group_of_species + [n for n, size in enumerate(self.group_sizes) if not size]
        self.group_head = None if scheme == "flat" else GroupHead(sum(channels[:-1]), self.group_of_kind)
        # The species heads are slices of one layer.
        self.species_heads = nn.Linear(
            sum(channels), sum(self.group_sizes) if self.group_head else len(self.group_of_kind)
        )
        members = functional.one_hot(torch.tensor(self.group_of_kind)).float()
        self.register_buffer("members", members, persistent=False)
        self.no_fish = taxonomy.no_fish
        is_fish = torch.tensor([group != self.no_fish for group in self.group_of_kind]).float()
        self.register_buffer("even_shares", is_fish / is_fish.sum(), persistent=False)
        self.likeness: Likeness | None = None

    @property
    def heads(self) -> list[nn.Linear]:
        """The layers that give a logit for each species."""
        return [self.species_heads, *([self.group_head.kinds] if self.group_head else [])]

    def features(self, images: torch.Tensor) -> torch.Tensor:
        """(N, H, W, 3) uint8 RGB gives (N, channels), shallowest first."""
        maps = self.backbone(as_planes(images))
        return torch.cat([pooling(each) for pooling, each in zip(self.poolings, maps, strict=True)], 1)

    def log_scores(
        self, pooled: torch.Tensor, temperature: float = 1.0, leads: torch.Tensor | None = None
    ) -> LogScores:
        """Always in full precision. In training, `leads` are added to each kind's logit."""
        leads = torch.zeros_like(self.get_buffer("even_shares")) if leads is None else leads
        with torch.autocast(pooled.device.type, enabled=False):
            features = self.dropout(self.scaling(pooled))
            logits = self.species_heads(features) / temperature + leads[: self.species_heads.out_features]
            if self.group_head:
                groups = self.group_head(features[:, : self.group_head.kinds.in_features], temperature, leads)
            else:
                groups = (logits.softmax(1) @ self.get_buffer("members") + LEAST_SCORE).log()
            return with_products(groups, logits, self.group_sizes)

    def forward(self, images: torch.Tensor) -> tuple[torch.Tensor, ...]:
        pooled = self.features(images)
        scores = self.log_scores(pooled, self.temperature)
        groups, species = scores.groups.exp(), scores.products.exp()
        if self.likeness is None:
            return groups, species
        features, even = self.scaling(pooled), self.get_buffer("even_shares")
        closeness = self.likeness.closeness(features)
        trust, even_groups = trust_in(closeness)[:, None], even @ self.get_buffer("members")
        # Whether it is a fish at all is left as it is.
        is_fish = (even_groups > 0).float()
        spread = (1 - trust) * (groups * is_fish).sum(1, keepdim=True)
        groups = groups * (1 - (1 - trust) * is_fish) + spread * even_groups
        species = trust * species + spread * even[: sum(self.group_sizes)]
        return groups, species, self.likeness.markings(features), closeness


def with_products(log_groups: torch.Tensor, species_logits: torch.Tensor, group_sizes: tuple[int, ...]) -> LogScores:
    """Each species' share of its group, times the group's score. A group with no species keeps its own."""
    within, products, start = [], [], 0
    for group, size in enumerate(group_sizes):
        if size:
            within.append(species_logits[:, start : start + size].log_softmax(1))
            products.append(within[-1] + log_groups[:, group : group + 1])
        start += size
    return LogScores(log_groups, torch.cat(within, 1), torch.cat(products, 1))
