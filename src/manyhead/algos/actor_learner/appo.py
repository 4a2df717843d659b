"""Asynchronous PPO with a target policy: IMPACT (Luo et al. 2020)."""

from copy import deepcopy

import torch
from torch import Tensor

from manyhead.algos.actor_learner.impala import BEHAVIOUR, IMPALA, RATIO
from manyhead.algos.algorithm import algorithm
from manyhead.algos.on_policy.rollout import Rollout
from manyhead.algos.task import Workload
from manyhead.batch import Batch, Tensors
from manyhead.pieces.policy import Policy
from manyhead.ranges import Count, Positive

LARGEST_BEHAVIOUR_RATIO = 2.0


@algorithm
class APPO(IMPALA):
    """Several clipped steps on each trajectory, in a trust region around a slowly moved policy."""

    epochs: Count
    clip_ratio: Positive
    target_every_iterations: Count

    def build(self) -> None:
        super().build()
        self.target_policy = deepcopy(self.policy).requires_grad_(False)
        self.target_policy.observer = self.policy.observer  # both must read the same inputs

    def workload(self) -> Workload:
        once = super().workload()
        return once._replace(updates=self.epochs * once.updates)

    @property
    def evaluated_policy(self) -> Policy:
        return self.target_policy

    def estimate(self, batch: Batch) -> Tensors:
        if self.iterations % self.target_every_iterations == 0:
            self.target_policy.load_state_dict(self.policy.state_dict())
        return super().estimate(batch)

    def improve(self, rollout: Rollout) -> Tensors:
        return [super(APPO, self).improve(rollout) for _ in range(self.epochs)][-1]

    def policy_loss(self, log_prob: Tensor, data: Tensors) -> Tensor:
        # min(μ / π_target, 2) × π / μ, which is π / π_target unless the actor was far off.
        correction = (1 / data[RATIO]).clamp(max=LARGEST_BEHAVIOUR_RATIO)
        ratio = correction * (log_prob - data[BEHAVIOUR]).clamp(max=20).exp()
        clipped = ratio.clamp(1 - self.clip_ratio, 1 + self.clip_ratio)
        return -torch.min(ratio * data["advantage"], clipped * data["advantage"])
