"""XQC (Palenicek et al. 2025): SAC whose critics are kept well conditioned."""

import torch
from torch import Tensor, nn

from manyhead.algos.algorithm import algorithm
from manyhead.algos.off_policy.crossq import JointBatchSAC
from manyhead.batch import Batch, Tensors
from manyhead.nets.moments import RunningMoments
from manyhead.nets.normed import BatchNorm

LARGEST_RETURN = 5.0  # after scaling; the default critic's atoms reach this far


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


@algorithm
class XQC(JointBatchSAC):
    """Batch normalisation, weights of unit length, and by default a categorical critic."""

    def build(self) -> None:
        super().build()
        self.after_step(self.critics)
        self.after_step(self.policy)
        self.restart_targets()

    def make_reward_range(self, most: float) -> ReturnScale:
        return ReturnScale(self.all_copies)

    def learn(self, batch: Batch) -> Tensors:
        if isinstance(self.reward_range, ReturnScale):
            self.reward_range.follow(batch, self.gamma, self.first_copy)
        return super().learn(batch)

    @torch.no_grad()
    def after_step(self, module: nn.Module) -> None:
        """Each unit's incoming weights get the length 1, so the effective rate stays steady."""
        layers = list(module.modules())
        # Without a normalisation, as in an actor from `start_from`, that would change its output.
        for layer in layers * any(isinstance(each, BatchNorm | nn.LayerNorm) for each in layers):
            if isinstance(layer, nn.Linear):
                layer.weight /= layer.weight.norm(dim=1, keepdim=True).clamp(min=1e-12)
