"""From the fields of an observation to one vector a row."""

from collections.abc import Callable, Sequence
from typing import Literal

import torch
from torch import Tensor, nn

from manyhead.batch import Tensors
from manyhead.envs.agents import ACTING, CUT_SHORT, STATUS
from manyhead.envs.spec import Field
from manyhead.errors import SettingError
from manyhead.ops.distributions import join

Channels = Literal["auto", "first", "last"]
Tower = Callable[[int, list[int]], tuple[nn.Module, int]]  # from depth and sides: layers, width

# (filters, kernel, stride), by the shortest side that they accept.
CONVOLUTIONS = {
    36: ((32, 8, 4), (64, 4, 2), (64, 3, 1)),  # Mnih et al. 2015
    13: ((16, 4, 2), (32, 3, 2)),
    3: ((16, 3, 1),),  # Young and Tian 2019
}


class Flat(nn.Module):
    def __init__(self, field: Field) -> None:
        super().__init__()
        self.width = field.size

    def forward(self, rows: Tensor) -> Tensor:
        return rows if rows.ndim == 2 else rows.reshape(-1, self.width)


class OneHot(nn.Module):
    def __init__(self, field: Field) -> None:
        super().__init__()
        self.size, self.width = field.size, sum(field.options)
        elements = [i for i, options in enumerate(field.options) for _ in range(options)]
        starts = zip(field.low, field.options, strict=True)
        values = [int(low) + option for low, options in starts for option in range(options)]
        self.elements = nn.Buffer(torch.tensor(elements), persistent=False)
        self.values = nn.Buffer(torch.tensor(values), persistent=False)

    def forward(self, rows: Tensor) -> Tensor:
        return (rows.reshape(-1, self.size).index_select(1, self.elements) == self.values).float()


class TeamStatus(OneHot):
    """At a time limit, agents that were cut short read as acting.

    A critic never learns from a state in which no agent acts, but its value there is bootstrapped.
    """

    def forward(self, rows: Tensor) -> Tensor:
        is_over = (rows != ACTING).all(-1, keepdim=True)
        return super().forward(rows.masked_fill(is_over & (rows == CUT_SHORT), ACTING))


def shrinking_tower(depth: int, sides: list[int]) -> tuple[nn.Module, int]:
    layers = nn.Sequential()
    for filters, kernel, stride in next(v for k, v in CONVOLUTIONS.items() if min(sides) >= k):
        layers.extend([nn.Conv2d(depth, filters, kernel, stride), nn.ReLU()])
        depth, sides = filters, [(side - kernel) // stride + 1 for side in sides]
    return layers, depth * sides[0] * sides[1]


class Convolutions(nn.Module):
    """Bytes are scaled to [0, 1] by their space's upper bound; floats are taken as they are."""

    def __init__(self, field: Field, channels: Channels, tower: Tower) -> None:
        super().__init__()
        self.shape = field.shape if len(field.shape) == 3 else (1, *field.shape)
        self.channels_last = len(field.shape) == 3 and _channels_last(field, channels)
        depth, *sides = (self.shape[2], *self.shape[:2]) if self.channels_last else self.shape
        self.scale = 1 / max(field.high[0], 1) if field.storage.kind == "u" else 1.0
        if min(sides) < min(CONVOLUTIONS):
            raise SettingError(f"net.channels={channels} leaves '{field.name}' {sides} in size.")
        self.depth, self.sides = depth, sides
        self.layers, self.width = tower(depth, sides)

    def forward(self, rows: Tensor) -> Tensor:
        return self.layers(self.planes(rows)).flatten(1)

    def planes(self, rows: Tensor) -> Tensor:
        """[R, depth, height, width]."""
        images = rows.reshape(-1, *self.shape)
        return (images.permute(0, 3, 1, 2) if self.channels_last else images).float() * self.scale


def _channels_last(field: Field, channels: Channels) -> bool:
    if channels != "auto":
        return channels == "last"
    if field.shape[0] == field.shape[2]:
        raise SettingError(
            f"'{field.name}' has shape {field.shape}, so either end could hold its channels. "
            "Set net.channels=first or net.channels=last."
        )
    return field.shape[2] < field.shape[0]


class Encoder(nn.Module):
    """Each field by its kind, side by side in the order of `fields`."""

    def __init__(
        self, fields: Sequence[Field], channels: Channels, tower: Tower = shrinking_tower
    ) -> None:
        super().__init__()
        self.names = [field.name for field in fields]
        parts = [_part(field, channels, tower) for field in fields]
        self.parts = nn.ModuleList(parts)
        self.width = sum(part.width for part in parts)

    def forward(self, view: Tensors) -> Tensor:
        pairs = zip(self.names, self.parts, strict=True)
        return join([part(view[name]) for name, part in pairs])


def _part(field: Field, channels: Channels, tower: Tower) -> Flat | OneHot | Convolutions:
    if field.kind == "image":
        return Convolutions(field, channels, tower)
    if field.name == STATUS:
        return TeamStatus(field)
    return OneHot(field) if field.kind == "discrete" else Flat(field)
