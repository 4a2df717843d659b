"""Running statistics, kept in buffers so that they are saved and placed with their owner."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from manyhead.ops.arrays import cheap
from manyhead.ops.returns import discounted_returns


class RunningMoments(nn.Module):
    """The mean and variance of every row seen, by its weight (Chan et al.'s merge)."""

    count: Tensor
    mean: Tensor
    variance: Tensor

    def __init__(self, shape: tuple[int, ...]) -> None:
        super().__init__()
        # Replaced where several processes must keep the same statistics.
        self.all_gather: Callable[[Tensor, Tensor], tuple[Tensor, Tensor]] = lambda *both: both
        self.register_buffer("count", torch.zeros((), dtype=torch.float64))
        self.register_buffer("mean", torch.zeros(shape, dtype=torch.float64))
        self.register_buffer("variance", torch.zeros(shape, dtype=torch.float64))

    def update(self, rows: Tensor, weight: Tensor) -> None:
        rows, weight = self.all_gather(rows, weight)
        count, mean, variance = self._arrays("count", "mean", "variance")
        weight = cheap(weight.double()).reshape(-1, *[1] * mean.ndim)
        count += weight.sum()
        weight = weight / count.clip(1)
        offset = cheap(rows) - mean[None]  # in float64, like the mean
        shift = (weight * offset).sum(0)
        # The first weights may sum to just over 1, which would make a constant's variance negative.
        kept = (1 - weight.sum()).clip(0) * (variance + shift**2)
        variance[...] = kept + (weight * (offset - shift) ** 2).sum(0)
        mean += shift

    def _arrays(self, *names: str) -> list[Any]:
        buffers: Any = self._buffers
        return [cheap(buffers[name]) for name in names]


def condensed(rows: Tensor, weight: Tensor) -> dict[str, Tensor]:
    """Arguments for `update`: two rows with the same weight, mean and variance as all of these."""
    moments = RunningMoments(rows.shape[1:]).to(rows.device)
    moments.update(rows, weight)
    spread = moments.variance.sqrt()
    pair = torch.stack([moments.mean - spread, moments.mean + spread])
    return {"rows": pair, "weight": (moments.count / 2).repeat(2)}


class Normalizer(RunningMoments):
    """Standardises rows. It learns only in `update`, never while it is applied.

    With `pooled`, each row is a list of like items, which all get the same shift and gain.
    """

    LIMIT = 10.0
    shift: Tensor
    gain: Tensor

    def __init__(self, shape: tuple[int, ...], pooled: bool = False, clip: float = LIMIT) -> None:
        super().__init__(shape)
        self.pooled, self.clip, self.is_frozen = pooled, clip, False
        self.register_buffer("shift", torch.zeros(shape))
        self.register_buffer("gain", torch.ones(shape))

    def forward(self, rows: Tensor) -> Tensor:
        return ((rows - self.shift) * self.gain).clamp(-self.clip, self.clip)

    def update(self, rows: Tensor, weight: Tensor) -> None:
        super().update(rows, weight)
        if self.is_frozen:
            return
        mean, variance, shift, gain = self._arrays("mean", "variance", "shift", "gain")
        if self.pooled:
            mean, variance = mean.mean(0), (variance + (mean - mean.mean(0)) ** 2).mean(0)
        shift[...] = mean
        # The floor grows with the mean, so that float32 rounding is never taken for signal.
        gain[...] = 1 / (variance**0.5 + 1e-6 * abs(mean) + 1e-8)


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


class RewardRange(nn.Module):
    """A gain that brings the largest reward seen so far to a size between 1 and `most`.

    Adam moves a network's output by about the same amount whatever the error, so values in very
    large or very small units are learned slowly or coarsely. Rewards of ordinary size are left as
    they are, and the gain changes seldom, which keeps replayed targets steady.
    """

    def __init__(self, most: float) -> None:
        super().__init__()
        self.most = most
        self.largest, self.gain = nn.Buffer(torch.zeros(())), nn.Buffer(torch.ones(()))

    def observe(self, reward: Tensor) -> None:
        if abs(cheap(reward)).max() > cheap(self.largest):
            largest = reward.abs().max()
            self.largest.copy_(largest)
            self.gain.copy_(largest.clamp(1, self.most) / largest.clamp(min=1e-30))
