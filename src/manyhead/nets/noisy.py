"""Linear layers with learned noise on their weights (Fortunato et al. 2018)."""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import linear


class NoisyLinear(nn.Module):
    """Factorised noise (eq. 10 and 11), drawn afresh for each row of each call."""

    def __init__(self, layer: nn.Linear, std: float) -> None:
        super().__init__()
        self.weight, self.bias = layer.weight, layer.bias
        start = std / math.sqrt(layer.in_features)
        self.weight_std = nn.Parameter(torch.full_like(layer.weight, start))
        self.bias_std = nn.Parameter(torch.full_like(layer.bias, start))
        self.is_noisy = True

    def forward(self, rows: Tensor) -> Tensor:
        mean = linear(rows, self.weight, self.bias)
        if not self.is_noisy:
            return mean
        return mean + linear(rows * _noise(rows), self.weight_std, self.bias_std) * _noise(mean)


def _noise(like: Tensor) -> Tensor:
    """One draw for all the quantiles of a row, so that they describe the same network."""
    shape = (like.shape[0], *[1] * (like.ndim - 2), like.shape[-1])
    noise = torch.randn(shape, device=like.device)
    return noise.sign() * noise.abs().sqrt()


def make_noisy(module: nn.Module, std: float) -> list[NoisyLinear]:
    """Swap every linear layer within `module` for a noisy one."""
    swapped = []
    for name, child in list(module.named_children()):
        if isinstance(child, nn.Linear):
            swapped.append(NoisyLinear(child, std))
            setattr(module, name, swapped[-1])
        else:
            swapped += make_noisy(child, std)
    return swapped
