"""A critic that predicts the probabilities of fixed returns, as in C51."""

import math
from typing import Any, Literal

import torch
from torch import Tensor, nn

from manyhead.errors import SettingError
from manyhead.ops.quantiles import (
    Returns,
)
from manyhead.pieces.critics import Critic, chosen
from manyhead.ranges import Count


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
        probs = (self.head(inputs) + self.prior).softmax(-1)
        return Returns(self.support.expand_as(probs), probs, ascending=True)

    def resolution(self, resampled: bool) -> tuple[str, int] | None:
        return ("atom_count", len(self.support)) if resampled else None

    def project(self, target: Returns) -> Tensor:
        """Each atom's mass, shared between its two neighbours in the support (eq. 7)."""
        atoms = target.atoms.clamp(self.support[0], self.support[-1]).contiguous()
        upper = torch.searchsorted(self.support, atoms).clamp(1, len(self.support) - 1)
        below, above = self.support[upper - 1], self.support[upper]
        fraction, masses = (atoms - below) / (above - below), target.masses()
        probs = atoms.new_zeros(len(atoms), len(self.support))
        probs = probs.scatter_add(-1, upper, masses * fraction)
        return probs.scatter_add(-1, upper - 1, masses * (1 - fraction))

    def loss(self, inputs: Tensor, choice: Tensor | None, target: Returns) -> tuple[Tensor, Tensor]:
        log_probs = (chosen(self.head(inputs), choice) + self.prior).log_softmax(-1)
        probs = self.project(target)
        divergence = (probs * (probs.clamp(min=1e-12).log() - log_probs)).sum(-1)
        return divergence, (log_probs.exp() * self.support).sum(-1)
