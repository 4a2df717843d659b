"""A residual network for boards, which keeps every square."""

from collections.abc import Sequence
from dataclasses import dataclass

from torch import Tensor, nn

from manyhead.envs.spec import Field
from manyhead.nets.encoder import Encoder
from manyhead.nets.net import FeatureExtractor, Net
from manyhead.ranges import Count


class Block(nn.Module):
    """Starts as the identity, which lets it train without batch norm (Zhang et al. 2019)."""

    def __init__(self, filters: int) -> None:
        super().__init__()
        self.first, self.second = (nn.Conv2d(filters, filters, 3, padding=1) for _ in range(2))
        nn.init.kaiming_normal_(self.first.weight)
        for weight in self.second.parameters():
            nn.init.zeros_(weight)

    def forward(self, planes: Tensor) -> Tensor:
        return (planes + self.second(self.first(planes).relu())).relu()


@dataclass(frozen=True, kw_only=True)
class ResidualNet(Net):
    blocks: Count
    filters: Count

    def reader(self, fields: Sequence[Field]) -> FeatureExtractor:
        return FeatureExtractor(Encoder(fields, self.channels, self.tower))

    def tower(self, depth: int, sides: list[int]) -> tuple[nn.Module, int]:
        entry = nn.Conv2d(depth, self.filters, 3, padding=1)
        nn.init.kaiming_normal_(entry.weight, mode="fan_out")  # most input planes are empty
        blocks = (Block(self.filters) for _ in range(self.blocks))
        return nn.Sequential(entry, nn.ReLU(), *blocks), self.filters * sides[0] * sides[1]
