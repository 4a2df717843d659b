"""The random part of a world model's state. `stats` [R, stats_size] describe its distribution."""

import torch
from torch import Tensor
from torch.nn.functional import softplus

from manyhead.ops.distributions import Normal, with_uniform


class GaussianLatent:
    def __init__(self, count: int) -> None:
        self.size, self.stats_size = count, 2 * count

    def _normal(self, stats: Tensor) -> Normal:
        mean, spread = stats.chunk(2, -1)
        return Normal(mean, (softplus(spread) + 0.1).log())

    def draw(self, stats: Tensor, is_noisy: bool) -> Tensor:
        return self._normal(stats).rsample() if is_noisy else stats[:, : self.size]

    def divergence(self, posterior: Tensor, prior: Tensor) -> Tensor:
        return self._normal(prior).kl_from(self._normal(posterior).parameters())


class CategoricalLatent:
    """`count` one-hot vectors, whose gradient is that of their probabilities."""

    def __init__(self, count: int, classes: int, uniform_mix: float) -> None:
        self.size = self.stats_size = count * classes
        self.classes, self.uniform_mix = classes, uniform_mix

    def probs(self, stats: Tensor) -> Tensor:
        return with_uniform(stats.unflatten(-1, (-1, self.classes)), self.uniform_mix)

    def draw(self, stats: Tensor, is_noisy: bool) -> Tensor:
        probs = self.probs(stats)
        fixed = probs.detach()
        race = fixed / -torch.rand_like(fixed).clamp(min=1e-20).log() if is_noisy else fixed
        drawn = race.argmax(-1, keepdim=True) == torch.arange(self.classes, device=stats.device)
        return (drawn.to(probs.dtype) + (probs - fixed)).flatten(-2)

    def divergence(self, posterior: Tensor, prior: Tensor) -> Tensor:
        seen, expected = self.probs(posterior), self.probs(prior)
        return (seen * ((seen + 1e-12).log() - (expected + 1e-12).log())).sum((-2, -1))
