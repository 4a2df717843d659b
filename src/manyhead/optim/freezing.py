"""Holding some weights still for the first steps of a run."""

from collections.abc import Sequence

import torch
from torch import Tensor

from manyhead.nets.moments import Normalizer
from manyhead.optim.optimizer import Optimizer


class FrozenWeights:
    """Until `steps`, the optimisers leave `weights` alone and the normalisers keep their scale.

    Both still gather statistics, so that the first step after the thaw has the usual size.
    """

    def __init__(
        self,
        weights: Sequence[Tensor],
        optimizers: Sequence[Optimizer],
        normalizers: Sequence[Normalizer],
        steps: int,
    ) -> None:
        self.optimizers, self.normalizers, self.steps = optimizers, normalizers, steps
        self.is_frozen, frozen = True, set(weights)
        for optimizer in optimizers:
            parts = [torch.full((w.numel(),), w not in frozen) for w in optimizer.weights]
            optimizer.moving = torch.cat(parts).to(optimizer.rate)
        for normalizer in normalizers:
            normalizer.is_frozen = True

    def follow(self, env_steps: int) -> None:
        if self.is_frozen and env_steps >= self.steps:
            self.is_frozen = False
            for optimizer in self.optimizers:
                assert optimizer.moving is not None
                optimizer.moving.fill_(1)
            for normalizer in self.normalizers:
                normalizer.is_frozen = False
