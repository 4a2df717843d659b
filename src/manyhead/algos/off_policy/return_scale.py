"""Scaling rewards by the spread of the return, for critics whose features have a fixed size."""

import torch
from torch import Tensor, nn

from manyhead.batch import Batch
from manyhead.nets.moments import RunningMoments

LARGEST_RETURN = 5.0  # after scaling; XQC's atoms reach this far


class ReturnScale(RunningMoments):
    """A `gain` of one over the spread of the discounted return, or less if the largest needs it."""

    def __init__(self, copies: int) -> None:
        super().__init__(())
        self.returns = nn.Buffer(torch.zeros(copies))
        self.largest, self.gain = nn.Buffer(torch.zeros(())), nn.Buffer(torch.ones(()))

    def follow(self, batch: Batch, gamma: float, first_copy: int) -> None:
        returns = self.returns[first_copy : first_copy + batch.reward.shape[1]]
        for reward, first, valid in zip(batch.reward, batch.first, batch.valid, strict=True):
            returns.copy_(gamma * returns * ~first + reward)
            self.update(returns, valid)
            self.largest.clamp_(min=returns.abs().max())
        scale = self.variance.sqrt().clamp(min=self.largest / LARGEST_RETURN)
        self.gain.copy_(torch.where(scale > 0, 1 / scale, 1))

    def observe(self, reward: Tensor) -> None:
        """`follow` sees the run's own steps. This is for demonstrations, which come first."""
        if not self.count:
            self.largest.clamp_(min=reward.abs().max())
