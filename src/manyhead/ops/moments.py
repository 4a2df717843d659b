"""Running statistics, kept in buffers so that they are saved and placed with their owner."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from manyhead.ops.returns import discounted_returns


class RunningMoments(nn.Module):
    """The mean and variance of every row seen, by its weight (Chan et al.'s merge)."""

    count: Tensor
    mean: Tensor
    variance: Tensor

    def __init__(self, shape: tuple[int, ...]) -> None:
        super().__init__()
        # Replaced where several processes must keep the same statistics.
        self.share: Callable[[Tensor, Tensor], tuple[Tensor, Tensor]] = lambda *both: both
        self.register_buffer("count", torch.zeros((), dtype=torch.float64))
        self.register_buffer("mean", torch.zeros(shape, dtype=torch.float64))
        self.register_buffer("variance", torch.zeros(shape, dtype=torch.float64))

    def update(self, rows: Tensor, weight: Tensor) -> None:
        rows, weight = self.share(rows, weight)
        weight = weight.double().view(-1, *[1] * self.mean.ndim)
        self.count += weight.sum()
        weight = weight / self.count.clamp(min=1)
        offset = rows.double() - self.mean
        shift = (weight * offset).sum(0)
        kept = (1 - weight.sum()) * (self.variance + shift.square())
        self.variance.copy_(kept + (weight * (offset - shift).square()).sum(0))
        self.mean += shift


def condensed(rows: Tensor, weight: Tensor) -> dict[str, Tensor]:
    """Arguments for `update`: two rows with the same weight, mean and variance as all of these."""
    moments = RunningMoments(rows.shape[1:]).to(rows.device)
    moments.update(rows, weight)
    spread = moments.variance.sqrt()
    pair = torch.stack([moments.mean - spread, moments.mean + spread])
    return {"rows": pair, "weight": (moments.count / 2).repeat(2)}


class Normalizer(RunningMoments):
    """Standardises rows. It learns only in `update`, never while it is applied."""

    LIMIT = 10.0
    shift: Tensor
    gain: Tensor

    def __init__(self, shape: tuple[int, ...]) -> None:
        super().__init__(shape)
        self.register_buffer("shift", torch.zeros(shape))
        self.register_buffer("gain", torch.ones(shape))

    def forward(self, rows: Tensor) -> Tensor:
        return ((rows - self.shift) * self.gain).clamp(-self.LIMIT, self.LIMIT)

    def update(self, rows: Tensor, weight: Tensor) -> None:
        super().update(rows, weight)
        self.shift.copy_(self.mean)
        # The floor grows with the mean, so that float32 rounding is never taken for signal.
        self.gain.copy_(1 / (self.variance.sqrt() + 1e-6 * self.mean.abs() + 1e-8))


class RewardScaler(RunningMoments):
    """Brings discounted returns to a root mean square of 1, whatever the reward's units.

    Nothing is shifted or clipped, so every risk measure ranks policies as it did before.
    """

    def __init__(self) -> None:
        super().__init__(())

    @property
    def scale(self) -> Tensor:
        power = self.variance + self.mean.square()
        return torch.where(power > 0, power.sqrt(), 1.0).float()

    def observe(self, reward: Tensor, done: Tensor, valid: Tensor, gamma: float) -> None:
        self.update(discounted_returns(reward, done, gamma).flatten(), valid.flatten())
