"""From a world model's state back to each field of the observation."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from torch import Tensor, nn

from manyhead.batch import Tensors
from manyhead.envs.spec import Field
from manyhead.nets.encoder import Convolutions
from manyhead.nets.rssm import RSSM, WorldNet
from manyhead.ops.distributions import Choices


class Decoder(nn.Module):
    """Works in the encoder's terms: scaled planes, one-hot elements and squashed vectors."""

    def __init__(self, net: WorldNet, fields: Sequence[Field], model: RSSM) -> None:
        super().__init__()
        self.fields, self.scaled = fields, model.scaled
        parts: list[Any] = list(model.encoder.parts)
        self.converters = [getattr(part, "planes", part.forward) for part in parts]
        self.heads = nn.ModuleList(
            _painter(net, model.width, part)
            if isinstance(part, Convolutions)
            else net.mlp(model.width, part.width)
            for part in parts
        )

    def targets(self, view: Tensors) -> Tensors:
        view, pairs = self.scaled(view), zip(self.fields, self.converters, strict=True)
        return {field.name: convert(view[field.name]) for field, convert in pairs}

    def forward(self, states: Tensor) -> Tensors:
        """Of a discrete field, the probabilities."""
        return {
            field.name: Choices(output, field.options).log_probs.exp()
            if field.kind == "discrete"
            else output
            for field, output in self._outputs(states)
        }

    def loss(self, states: Tensor, view: Tensors) -> Tensor:
        """[R]: the negative log-likelihood, up to a constant."""
        targets, total = self.targets(view), states.new_zeros(len(states))
        for field, output in self._outputs(states):
            if field.kind == "discrete":
                errors = -Choices(output, field.options).log_probs * targets[field.name]
            else:
                errors = 0.5 * (output - targets[field.name]).square()
            total = total + errors.flatten(1).sum(-1)
        return total

    def _outputs(self, states: Tensor) -> list[tuple[Field, Tensor]]:
        return [(field, head(states)) for field, head in zip(self.fields, self.heads, strict=True)]


def _painter(net: WorldNet, inputs: int, part: Convolutions) -> nn.Module:
    """The encoder's tower in reverse."""
    shapes = net.stages(part.depth, part.sides)[::-1]
    layers = nn.Sequential(nn.Linear(inputs, math.prod(shapes[0])), nn.Unflatten(1, shapes[0]))
    for (depth, *_), (outputs, height, width) in pairwise(shapes):
        doubling = nn.ConvTranspose2d(depth, outputs, 4, 2, 1, (height % 2, width % 2))
        layers.extend([nn.GroupNorm(1, depth), nn.SiLU(), doubling])
    return layers
