"""The `critic` group: what a critic predicts about the return, and the loss that teaches it."""

from abc import ABC, abstractmethod
from typing import Any, Literal

import torch
from torch import Tensor, nn
from torch.nn.functional import smooth_l1_loss

from manyhead.nets.heads import DuelingHead, Head
from manyhead.nets.mlp import Activation, Body
from manyhead.nets.net import FeatureExtractor
from manyhead.ops.quantiles import (
    Returns,
)
from manyhead.ranges import Count


class Critic(nn.Module, ABC):
    """Predicts [R, options, K] atoms from `inputs`: a reader's embedding, then any action vector.

    `options` is the number of discrete actions of a Q-function, and otherwise 1.
    """

    reads_tails = False  # whether a risk measure reads its distribution, and not only the mean

    def __init__(
        self,
        reader: FeatureExtractor,
        action_size: int,
        options: int,
        *,
        hidden: list[Count],
        activation: Activation,
        dueling: bool,
        body: Body | None = None,
    ) -> None:
        super().__init__()
        self.reader, self.options = reader, options
        self.width = self.input_width = reader.width + action_size
        self.hidden, self.activation, self.make_body = hidden, activation, body
        self.head_type = DuelingHead if dueling and options > 1 else Head

    def make_head(self, atoms: int, gain: float = 1.0) -> nn.Module:
        """A network from inputs [R, width] to [R, options, atoms]."""
        shape = self.options, atoms
        return self.head_type(self.width, self.hidden, self.activation, shape, gain, self.make_body)

    @abstractmethod
    def forward(self, inputs: Tensor) -> Returns:
        """The distribution by which actions and states are valued."""

    def future(self, inputs: Tensor) -> Returns:
        """The distribution from which targets are made."""
        return self(inputs)

    def for_choosing(self, inputs: Tensor, future: Returns) -> Returns:
        """The distribution by which to choose among those of `future`."""
        return future

    @abstractmethod
    def loss(self, inputs: Tensor, choice: Tensor | None, target: Returns) -> tuple[Tensor, Tensor]:
        """The loss [R] of the option `choice` [R] against `target` [R, N], and its mean return."""

    def resolution(self, resampled: bool) -> tuple[str, int] | None:
        """The setting that limits how thin a tail the critic can show, and its value.

        `resampled` says that the distribution is first turned into equally likely atoms.
        """
        return None

    def priority(self, loss: Tensor, error: Tensor) -> Tensor:
        """How surprising each row was, given its loss and the error of its mean."""
        return loss

    def trace(self, next_atoms: Tensor, lam: float) -> Tensor | float:
        """The fraction of each atom of a λ-return that follows the rollout: here SR(λ)'s coins."""
        return torch.rand_like(next_atoms) < lam


def chosen(atoms: Tensor, choice: Tensor | None) -> Tensor:
    """[R, options, K] to [R, K]."""
    if choice is None:
        return atoms.squeeze(1)
    # A masked sum, because the gradient of a gather is a scatter, which does not fuse.
    is_chosen = choice.view(-1, 1) == torch.arange(atoms.shape[1], device=atoms.device)
    return (atoms * is_chosen.unsqueeze(-1)).sum(1)


class ScalarCritic(Critic):
    """The expected return: one atom."""

    def __init__(
        self, *structure: Any, loss: Literal["mse", "smooth_l1", "huber"], **settings: Any
    ) -> None:
        super().__init__(*structure, **settings)
        self.is_squared = loss == "mse"
        self.head = self.make_head(1)

    def forward(self, inputs: Tensor) -> Returns:
        return Returns(self.head(inputs), ascending=True)

    def loss(self, inputs: Tensor, choice: Tensor | None, target: Returns) -> tuple[Tensor, Tensor]:
        value = chosen(self.head(inputs), choice).squeeze(-1)
        if self.is_squared:
            return (value - target.mean()).square(), value
        return smooth_l1_loss(value, target.mean(), reduction="none"), value

    def priority(self, loss: Tensor, error: Tensor) -> Tensor:
        return error.abs()

    def trace(self, next_atoms: Tensor, lam: float) -> Tensor | float:
        return lam
