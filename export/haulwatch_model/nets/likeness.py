"""What a classifier's features say besides the species: which fish it is, and whether training showed its like.

A net is as sure of a picture that it has never seen the like of as of any other. But its features then point nowhere
near those of any species.
"""

import torch
from torch import nn
from torch.nn import functional

MARKINGS_SIZE = 64
# As shares of the closeness that held-back crops usually have. Below STRANGE a crop says nothing of its species, and
# from FAMILIAR on its scores stand. Another boat on a fair day lies above both.
STRANGE, FAMILIAR = 0.3, 0.55


def trust_in(closeness: torch.Tensor) -> torch.Tensor:
    """From 0 to 1."""
    return ((closeness - STRANGE) / (FAMILIAR - STRANGE)).clamp(0, 1)


class Likeness(nn.Module):
    """Fitted in closed form, after the net. It takes (N, channels) features.

    `whitening` evens out how one species varies, and `species` then has a unit vector for each.
    `individuals` keeps what varies from fish to fish, and not from one view of a fish to the next.
    """

    mean: torch.Tensor
    whitening: torch.Tensor
    species: torch.Tensor
    usual_closeness: torch.Tensor
    individuals: torch.Tensor

    def __init__(self, **fitted: torch.Tensor) -> None:
        super().__init__()
        for name, values in fitted.items():
            self.register_buffer(name, values.float())

    def closeness(self, features: torch.Tensor) -> torch.Tensor:
        """The cosine to the nearest species, as a share of the usual one."""
        cosines = functional.normalize((features - self.mean) @ self.whitening) @ self.species.T
        return cosines.amax(1) / self.usual_closeness

    def markings(self, features: torch.Tensor) -> torch.Tensor:
        """Unit vectors that stay alike for one fish."""
        return functional.normalize((features - self.mean) @ self.individuals)
