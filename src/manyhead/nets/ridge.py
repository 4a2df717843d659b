"""Ridge regression that is updated row by row."""

import torch
from torch import Tensor, nn


class Ridge(nn.Module):
    """`models` regressions with A = λI + Σ x xᵀ and b = Σ r x.

    It keeps [R | z], where RᵀR = A and Rᵀz = b, and takes rows in by QR. Unlike an updated inverse,
    that stays positive definite however long it runs.
    """

    def __init__(self, models: int, size: int, penalty: float) -> None:
        super().__init__()
        self.penalty = penalty
        identity = torch.eye(size, size + 1, dtype=torch.float64).repeat(models, 1, 1)
        self.factor = nn.Buffer(identity * penalty**0.5)
        self.weights = nn.Buffer(torch.zeros(models, size, dtype=torch.float64))  # A⁻¹ b
        self.root = nn.Buffer(identity[..., :-1] / penalty**0.5)  # R⁻¹, so root rootᵀ = A⁻¹

    def count_faint(self) -> int:
        """The features that are not always 0, but whose Σ x² is under λ in every model."""
        shares = (self.factor[..., :-1].square().sum(1) / self.penalty - 1).amax(0)
        return int(((shares > 1e-12) & (shares < 1 - 1e-9)).sum())

    def update(self, features: Tensor, reward: Tensor, belongs: Tensor) -> None:
        """Rows [n, size] and [n]; `belongs` [models, n] says which model each is for."""
        rows = torch.cat([features.double(), reward.double().unsqueeze(-1)], -1)
        stacked = torch.cat([self.factor, rows * belongs.unsqueeze(-1)], 1)
        self.factor.copy_(torch.linalg.qr(stacked, mode="r").R[:, :-1])
        triangle, size = self.factor[..., :-1], features.shape[-1]
        identity = torch.eye(size).to(triangle)
        self.root.copy_(torch.linalg.solve_triangular(triangle, identity, upper=True))
        self.weights.copy_((self.root @ self.factor[..., -1:]).squeeze(-1))
