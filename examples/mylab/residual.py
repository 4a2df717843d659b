"""A body: a residual block in place of the plain hidden layers."""

from torch import Tensor, nn


class Residual(nn.Module):
    def __init__(self, in_features: int, width: int = 32) -> None:
        super().__init__()
        self.out_features, self.first = width, nn.Linear(in_features, width)
        self.block = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width), nn.SiLU())

    def forward(self, features: Tensor) -> Tensor:
        features = self.first(features)
        return features + self.block(features)
