"""The `critic` group: what a critic predicts about the return, and the loss that teaches it."""

import math
from abc import ABC, abstractmethod
from typing import Any, Literal

import torch
from torch import Tensor, nn
from torch.nn.functional import smooth_l1_loss

from manyhead.errors import SettingError
from manyhead.nets.heads import DuelingHead, Head
from manyhead.nets.mlp import MLP, Activation, linear
from manyhead.nets.net import Reader
from manyhead.ops.quantiles import (
    Returns,
    energy_distance,
    midpoints,
    narrow_quantile_huber,
    quantile_huber,
    quantile_l1,
    quantile_l1_mse,
)
from manyhead.ranges import Count, Positive, Whole

QuantileLoss = Literal["l1_mse", "l1", "huber", "energy"]
Taus = Literal["uniform", "midpoints"]
# Of `l1_mse`. At 8, its two terms pull about equally on Gaussian errors. A tail is pulled far more
# weakly than the middle, and would then be learned too slowly in the noise of the squared error.
SHAPE_WEIGHT, TAIL_SHAPE_WEIGHT = 8.0, 128.0


class Critic(nn.Module, ABC):
    """Predicts [R, options, K] atoms from `inputs`: a reader's embedding, then any action vector.

    `options` is the number of discrete actions of a Q-function, and otherwise 1.
    """

    reads_tails = False  # whether a risk measure reads its distribution, and not only the mean

    def __init__(
        self,
        reader: Reader,
        action_size: int,
        options: int,
        *,
        hidden: list[Count],
        activation: Activation,
        dueling: bool,
    ) -> None:
        super().__init__()
        self.reader, self.options = reader, options
        self.width = self.input_width = reader.width + action_size
        self.hidden, self.activation = hidden, activation
        self.head_type = DuelingHead if dueling and options > 1 else Head

    def make_head(self, atoms: int, gain: float = 1.0) -> nn.Module:
        return self.head_type(self.width, self.hidden, self.activation, (self.options, atoms), gain)

    @abstractmethod
    def forward(self, inputs: Tensor) -> Returns:
        """The distribution by which actions and states are valued."""

    def future(self, inputs: Tensor) -> Returns:
        """The distribution from which targets are made."""
        return self.forward(inputs)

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
        """The share of each atom of a λ-return that follows the rollout: here SR(λ)'s coins."""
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
        return Returns(self.head.forward(inputs), ascending=True)

    def loss(self, inputs: Tensor, choice: Tensor | None, target: Returns) -> tuple[Tensor, Tensor]:
        value = chosen(self.head.forward(inputs), choice).squeeze(-1)
        if self.is_squared:
            return (value - target.mean()).square(), value
        return smooth_l1_loss(value, target.mean(), reduction="none"), value

    def priority(self, loss: Tensor, error: Tensor) -> Tensor:
        return error.abs()

    def trace(self, next_atoms: Tensor, lam: float) -> Tensor | float:
        return lam


class QuantileCritic(Critic):
    """Quantiles at fixed, evenly spaced levels (Dabney et al. 2018a)."""

    taus: Taus = "midpoints"

    def __init__(
        self,
        *structure: Any,
        quantile_count: Count,
        loss: QuantileLoss,
        kappa: Positive,
        **settings: Any,
    ) -> None:
        super().__init__(*structure, **settings)
        self.count, self.kind, self.kappa = quantile_count, loss, kappa
        self.build()

    def build(self) -> None:
        self.head = self.make_head(self.count, gain=0.1)

    def forward(self, inputs: Tensor) -> Returns:
        return Returns(self.head.forward(inputs))

    def loss(self, inputs: Tensor, choice: Tensor | None, target: Returns) -> tuple[Tensor, Tensor]:
        atoms = chosen(self.head.forward(inputs), choice)
        return self.distance(atoms, midpoints(self.count, atoms.device), target), atoms.mean(-1)

    def resolution(self, resampled: bool) -> tuple[str, int] | None:
        return "quantile_count", self.count

    def distance(self, atoms: Tensor, taus: Tensor, target: Returns) -> Tensor:
        drawn = self.taus == "uniform"
        match self.kind:
            case "l1_mse":
                weight = TAIL_SHAPE_WEIGHT if self.reads_tails else SHAPE_WEIGHT
                return quantile_l1_mse(atoms, taus, target, weight, drawn)
            case "l1":
                return quantile_l1(atoms, taus, target)
            case "huber":
                huber = narrow_quantile_huber if self.reads_tails else quantile_huber
                return huber(atoms, taus, target, self.kappa)
            case "energy":
                return energy_distance(atoms, target, drawn)

    def priority(self, loss: Tensor, error: Tensor) -> Tensor:
        return loss.clamp(min=0).sqrt() if self.kind == "l1_mse" else loss


class ImplicitCritic(QuantileCritic):
    """The quantile function itself, with τ as an input (Dabney et al. 2018b).

    The first `feature_layers` of `hidden` come before the product with τ's embedding.
    """

    def __init__(
        self,
        *structure: Any,
        feature_layers: Whole,
        cosine_count: Count,
        taus: Taus,
        target_count: Count,
        target_taus: Taus,
        acting_count: Count,
        acting_taus: Taus,
        **settings: Any,
    ) -> None:
        self.feature_layers, self.cosine_count, self.taus = feature_layers, cosine_count, taus
        self.is_noisy = True
        self.for_targets = (target_count, target_taus)
        self.for_acting = (acting_count, acting_taus)
        super().__init__(*structure, **settings)

    def build(self) -> None:
        self.features = MLP(self.width, self.hidden[: self.feature_layers], self.activation)
        self.width, self.hidden = self.features.width, self.hidden[self.feature_layers :]
        frequencies = math.pi * torch.arange(self.cosine_count)
        self.frequencies = nn.Buffer(frequencies, persistent=False)
        self.embedding = linear(self.cosine_count, self.width, gain=0.3)
        nn.init.ones_(self.embedding.bias)  # the product starts by passing the features on
        self.head = self.make_head(1, gain=0.1)

    def quantiles(self, inputs: Tensor, count: int, mode: Taus) -> tuple[Tensor, Tensor]:
        """Atoms [R, options, count] and their τ (eq. 4)."""
        if mode == "uniform":
            taus = torch.rand(inputs.shape[0], count, device=inputs.device)
        else:
            taus = midpoints(count, inputs.device).unsqueeze(0)
        embedded = self.embedding.forward((taus.unsqueeze(-1) * self.frequencies).cos()).relu()
        product = self.features.forward(inputs).unsqueeze(1) * embedded
        return self.head.forward(product).squeeze(-1).transpose(1, 2), taus

    def forward(self, inputs: Tensor) -> Returns:
        count, mode = self.for_acting
        return Returns(self.quantiles(inputs, count, mode if self.is_noisy else "midpoints")[0])

    def future(self, inputs: Tensor) -> Returns:
        return Returns(self.quantiles(inputs, *self.for_targets)[0])

    def resolution(self, resampled: bool) -> tuple[str, int] | None:
        return "acting_count", self.for_acting[0]

    def for_choosing(self, inputs: Tensor, future: Returns) -> Returns:
        """Other τ than the target's own, or the choice would favour a lucky draw."""
        return self.forward(inputs)

    def loss(self, inputs: Tensor, choice: Tensor | None, target: Returns) -> tuple[Tensor, Tensor]:
        atoms, taus = self.quantiles(inputs, self.count, self.taus)
        atoms = chosen(atoms, choice)
        return self.distance(atoms, taus, target), atoms.mean(-1)


class CategoricalCritic(Critic):
    """Probabilities of fixed returns from `low` to `high` (Bellemare et al. 2017).

    With `spacing=symlog` the returns are dense near 0, so one range serves many tasks.
    """

    def __init__(
        self,
        *structure: Any,
        atom_count: Count,
        low: float,
        high: float,
        spacing: Literal["linear", "symlog"],
        **settings: Any,
    ) -> None:
        super().__init__(*structure, **settings)
        if low >= high or atom_count < 2:
            raise SettingError("critic.low must be below critic.high, with at least 2 atoms.")
        support = torch.linspace(low, high, atom_count)
        prior = torch.zeros(atom_count)
        if spacing == "symlog":
            support = torch.linspace(math.asinh(low), math.asinh(high), atom_count).sinh()
            prior = -2 * support.abs().log1p()  # or stray mass on far atoms would swamp the mean
        self.prior = nn.Buffer(prior, persistent=False)
        self.support = nn.Buffer(support, persistent=False)
        self.head = self.make_head(atom_count, gain=0.01)

    def forward(self, inputs: Tensor) -> Returns:
        probs = (self.head.forward(inputs) + self.prior).softmax(-1)
        return Returns(self.support.expand_as(probs), probs, ascending=True)

    def resolution(self, resampled: bool) -> tuple[str, int] | None:
        return ("atom_count", len(self.support)) if resampled else None

    def project(self, target: Returns) -> Tensor:
        """Each atom's mass, shared between its two neighbours in the support (eq. 7)."""
        atoms = target.atoms.clamp(self.support[0], self.support[-1]).contiguous()
        upper = torch.searchsorted(self.support, atoms).clamp(1, len(self.support) - 1)
        below, above = self.support[upper - 1], self.support[upper]
        share, masses = (atoms - below) / (above - below), target.masses()
        probs = atoms.new_zeros(len(atoms), len(self.support))
        probs = probs.scatter_add(-1, upper, masses * share)
        return probs.scatter_add(-1, upper - 1, masses * (1 - share))

    def loss(self, inputs: Tensor, choice: Tensor | None, target: Returns) -> tuple[Tensor, Tensor]:
        log_probs = (chosen(self.head.forward(inputs), choice) + self.prior).log_softmax(-1)
        probs = self.project(target)
        divergence = (probs * (probs.clamp(min=1e-12).log() - log_probs)).sum(-1)
        return divergence, (log_probs.exp() * self.support).sum(-1)
