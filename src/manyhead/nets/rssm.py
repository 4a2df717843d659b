"""The recurrent state-space model (Hafner et al. 2019a), and the `net` options that size it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import torch
from torch import Tensor, nn

from manyhead.batch import Tensors
from manyhead.envs.spec import Field
from manyhead.nets.encoder import Encoder
from manyhead.nets.latents import CategoricalLatent, GaussianLatent
from manyhead.nets.mlp import normed_layers
from manyhead.nets.net import FeatureExtractor, Net
from manyhead.ops.returns import symlog
from manyhead.ranges import Count, Fraction

SMALLEST_SIDE = 4


@dataclass(frozen=True, kw_only=True)
class WorldNet(Net):
    latent: Literal["gaussian", "categorical"]
    latent_count: Count
    classes: Count  # of each categorical latent
    uniform_mix: Fraction
    symlog: bool  # of vector observations
    size: Count  # of the recurrent state
    units: Count
    layers: Count  # of the encoder, the decoder and the actor
    filters: Count  # of the first convolution; each later one has twice as many
    sequence_length: Count

    @property
    def span(self) -> int:
        return self.sequence_length

    def mlp(self, inputs: int, outputs: int, layers: int | None = None) -> nn.Sequential:
        hidden = normed_layers(inputs, self.units, layers or self.layers)
        return nn.Sequential(*hidden, nn.Linear(self.units, outputs))

    def stages(self, depth: int, sides: Sequence[int]) -> list[tuple[int, ...]]:
        """The shape of an image, and of its features after each halving."""
        shapes = [(depth, *sides)]
        while len(shapes) == 1 or min(shapes[-1][1:]) >= 2 * SMALLEST_SIDE:
            _, height, width = shapes[-1]
            shapes.append((self.filters * 2 ** (len(shapes) - 1), height // 2, width // 2))
        return shapes

    def tower(self, depth: int, sides: list[int]) -> tuple[nn.Module, int]:
        shapes, layers = self.stages(depth, sides), nn.Sequential()
        for (inputs, *_), (outputs, *_) in pairwise(shapes):
            layers.extend(
                [nn.Conv2d(inputs, outputs, 4, 2, 1), nn.GroupNorm(1, outputs), nn.SiLU()]
            )
        return layers, math.prod(shapes[-1])


class RSSM(FeatureExtractor):
    """A *state* is the recurrent part, then the latent. Memory adds the action taken in it."""

    def __init__(self, net: WorldNet, fields: Sequence[Field], action_size: int) -> None:
        super().__init__(Encoder(fields, net.channels, net.tower))
        self.size, self.is_noisy = net.size, True
        self.latent = (
            GaussianLatent(net.latent_count)
            if net.latent == "gaussian"
            else CategoricalLatent(net.latent_count, net.classes, net.uniform_mix)
        )
        self.squashed = [field.name for field in fields if net.symlog and field.kind == "box"]
        self.width = net.size + self.latent.size
        self.memory_size = self.width + action_size
        self.sense = nn.Sequential(*normed_layers(self.encoder.width, net.units, net.layers))
        self.entry = nn.Sequential(*normed_layers(self.latent.size + action_size, net.units, 1))
        self.cell = nn.GRUCell(net.units, net.size)
        self.prior = net.mlp(net.size, self.latent.stats_size, 1)
        self.posterior = net.mlp(net.size + net.units, self.latent.stats_size, 1)

    def scaled(self, view: Tensors) -> Tensors:
        return view | {name: symlog(view[name]) for name in self.squashed}

    def evidence(self, view: Tensors) -> Tensor:
        return self.sense(self.encoder(self.scaled(view)))

    def _recur(self, memory: Tensor) -> Tensor:
        return self.cell(self.entry(memory[:, self.size :]), memory[:, : self.size])

    def imagine(self, state: Tensor, action: Tensor) -> Tensor:
        """The next state, with nothing seen."""
        recurrent = self._recur(torch.cat([state, action], -1))
        return torch.cat([recurrent, self.latent.draw(self.prior(recurrent), self.is_noisy)], -1)

    def observe(self, memory: Tensor, evidence: Tensor) -> tuple[Tensor, Tensor]:
        """The next state, and its posterior's statistics."""
        recurrent = self._recur(memory)
        stats = self.posterior(torch.cat([recurrent, evidence], -1))
        return torch.cat([recurrent, self.latent.draw(stats, self.is_noisy)], -1), stats

    def follow(self, memory: Tensor, view: Tensors, actions: Tensor) -> tuple[Tensor, Tensor]:
        """`observe` over T + 1 observations with `actions` [T, n, ...] between; [T + 1, n, ...]."""
        evidence = self.evidence(view).unflatten(0, (len(actions) + 1, -1)).unbind()
        seen = [self.observe(memory, evidence[0])]
        for action, later in zip(actions.unbind(), evidence[1:], strict=True):
            seen.append(self.observe(torch.cat([seen[-1][0], action], -1), later))
        states, stats = zip(*seen, strict=True)
        return torch.stack(states), torch.stack(stats)

    def forward(
        self, view: Tensors, memory: Tensor | None = None, first: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """One step. The actor's `after_action` completes the memory."""
        assert memory is not None
        memory = memory if first is None else memory * ~first.unsqueeze(-1)
        state, _ = self.observe(memory, self.evidence(view))
        return state, state
