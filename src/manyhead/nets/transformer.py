"""A causal transformer."""

import torch
from torch import Tensor, nn


class Block(nn.Module):
    """Attention, then a two-layer network, each on a normalised input (as in GPT-2)."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.merge = nn.Linear(width, width)
        self.mix = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.ReLU(), nn.Linear(4 * width, width)
        )

    def forward(self, tokens: Tensor, sees: Tensor) -> Tensor:
        parts = self.project(tokens).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        attended = nn.functional.scaled_dot_product_attention(parts[0], parts[1], parts[2], sees)
        tokens = tokens + self.merge(attended.transpose(1, 2).flatten(2))
        return tokens + self.mix(tokens)


class CausalTransformer(nn.Module):
    def __init__(self, width: int, layers: int, heads: int) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(Block(width, heads) for _ in range(layers))
        self.norm = nn.LayerNorm(width)

    def forward(self, tokens: Tensor, real: Tensor) -> Tensor:
        """Each of the [n, L, width] tokens sees itself, and those before it that are `real`."""
        place = torch.arange(tokens.shape[1], device=tokens.device)
        sees = ((place < place[:, None]) & real[:, None, None]) | (place == place[:, None])
        for block in self.blocks:
            tokens = block(tokens, sees)
        return self.norm(tokens)
