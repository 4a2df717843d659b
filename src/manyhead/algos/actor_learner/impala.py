"""Importance-weighted actor-learner architecture (Espeholt et al. 2018)."""

from dataclasses import replace
from typing import ClassVar

import torch
from torch import Tensor

from manyhead.algos.algorithm import algorithm
from manyhead.algos.on_policy.a2c import A2C
from manyhead.algos.on_policy.estimator import Estimator
from manyhead.batch import Batch, Tensors
from manyhead.collect.group import Work
from manyhead.ops.quantiles import Returns
from manyhead.ops.returns import vtrace
from manyhead.pieces.measures import Measure
from manyhead.pieces.policy import MEMORY, SAMPLE, Policy

BEHAVIOUR, RATIO, VERSION = "behaviour log_prob", "ratio", "version"


class VTraceEstimator(Estimator):
    def targets(
        self, batch: Batch, now: Returns, later: Returns, measure: Measure, view: Tensors
    ) -> tuple[Tensor, Tensor]:
        value, next_value = (returns.mean().view_as(batch.reward) for returns in (now, later))
        discount, ratio = self.gamma * ~batch.terminated, batch.extras[RATIO]
        advantage, target = vtrace(
            batch.reward, discount, batch.done, value, next_value, ratio, self.gae_lambda
        )
        return advantage, target.unsqueeze(-1)


@algorithm
class IMPALA(A2C):
    """A2C on trajectories from lagging actors, corrected by V-trace."""

    tolerates_lag = needs_workers = True
    estimator_type = VTraceEstimator
    joints: ClassVar[tuple[str, ...]] = ("collector", "collected", "actor_loss")

    def work(self) -> Work:
        work = super().work()
        log_prob = log_probs(self.policy, work.data)
        noted = {BEHAVIOUR: log_prob, VERSION: torch.full_like(log_prob[:1], self.iterations)}
        return replace(work, data=replace(work.data, extras=work.data.extras | noted))

    def learn(self, batch: Batch) -> Tensors:
        extras = dict(batch.extras)
        lag = self.iterations - extras.pop(VERSION).mean()
        return super().learn(replace(batch, extras=extras)) | {"lag": lag}

    @property
    def evaluated_policy(self) -> Policy:
        """The policy whose values V-trace estimates."""
        return self.policy

    def estimate(self, batch: Batch) -> Tensors:
        ratio = (
            (log_probs(self.evaluated_policy, batch) - batch.extras[BEHAVIOUR]).clamp(-20, 20).exp()
        )
        columns = super().estimate(replace(batch, extras=batch.extras | {RATIO: ratio}))
        return columns | {RATIO: ratio, BEHAVIOUR: batch.extras[BEHAVIOUR]}


@torch.no_grad()
def log_probs(policy: Policy, batch: Batch) -> Tensor:
    """Of each action taken, [T, B]."""
    extras = {name: extra for name, extra in batch.extras.items() if name != VERSION}
    rows = replace(batch, extras=extras).rows()
    memory = batch.extras[MEMORY][0] if MEMORY in extras else None
    distribution = policy.distribution(policy.view(rows.obs, rows.extras), memory, rows.first)
    return distribution.log_prob(rows.extras.get(SAMPLE, rows.action)).view_as(batch.reward)
