"""Critics that predict quantiles of the return: QR-DQN's and IQN's."""

import math
from typing import Any, Literal

import torch
from torch import Tensor, nn

from manyhead.nets.mlp import linear, make_body
from manyhead.ops.quantiles import (
    Returns,
    energy_distance,
    midpoints,
    narrow_quantile_huber,
    quantile_huber,
    quantile_l1,
    quantile_l1_mse,
)
from manyhead.pieces.critics import Critic, chosen
from manyhead.ranges import Count, Positive, Whole

QuantileLoss = Literal["l1_mse", "l1", "huber", "energy"]
Taus = Literal["uniform", "midpoints"]
# Of `l1_mse`. At 8, its two terms pull about equally on Gaussian errors. A tail is pulled far more
# weakly than the middle, and would then be learned too slowly in the noise of the squared error.
SHAPE_WEIGHT, TAIL_SHAPE_WEIGHT = 8.0, 128.0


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
        return Returns(self.head(inputs))

    def loss(self, inputs: Tensor, choice: Tensor | None, target: Returns) -> tuple[Tensor, Tensor]:
        atoms = chosen(self.head(inputs), choice)
        return self.distance(atoms, midpoints(self.count, atoms.device), target), atoms.mean(-1)

    def resolution(self, resampled: bool) -> tuple[str, int] | None:
        return "quantile_count", self.count

    def distance(self, atoms: Tensor, taus: Tensor, target: Returns) -> Tensor:
        drawn = self.taus == "uniform"
        match self.kind:
            case "l1_mse":
                if self.reads_tails:
                    return quantile_l1_mse(atoms, taus, target, TAIL_SHAPE_WEIGHT, drawn)
                # With drawn τ, this narrows the distribution a little and keeps its mean. Without
                # that pull, the noise of the draws drives the tails further out at every backup.
                return quantile_l1_mse(atoms, taus, target, SHAPE_WEIGHT)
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

    The first `feature_layers` of `hidden` come before the product with τ's embedding. A `body`
    takes their place.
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
        before = self.hidden[: self.feature_layers]
        self.features, self.width = make_body(self.make_body, self.width, before, self.activation)
        self.hidden, self.make_body = self.hidden[self.feature_layers :], None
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
        embedded = self.embedding((taus.unsqueeze(-1) * self.frequencies).cos()).relu()
        product = self.features(inputs).unsqueeze(1) * embedded
        return self.head(product).squeeze(-1).transpose(1, 2), taus

    def forward(self, inputs: Tensor) -> Returns:
        count, mode = self.for_acting
        return Returns(self.quantiles(inputs, count, mode if self.is_noisy else "midpoints")[0])

    def future(self, inputs: Tensor) -> Returns:
        return Returns(self.quantiles(inputs, *self.for_targets)[0])

    def resolution(self, resampled: bool) -> tuple[str, int] | None:
        return "acting_count", self.for_acting[0]

    def for_choosing(self, inputs: Tensor, future: Returns) -> Returns:
        """Other τ than the target's own, or the choice would favour a lucky draw."""
        return self(inputs)

    def loss(self, inputs: Tensor, choice: Tensor | None, target: Returns) -> tuple[Tensor, Tensor]:
        atoms, taus = self.quantiles(inputs, self.count, self.taus)
        atoms = chosen(atoms, choice)
        return self.distance(atoms, taus, target), atoms.mean(-1)
