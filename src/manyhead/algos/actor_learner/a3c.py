"""Asynchronous advantage actor-critic (Mnih et al. 2016)."""

from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from manyhead.algos.algorithm import algorithm
from manyhead.algos.on_policy.a2c import A2C
from manyhead.algos.on_policy.estimator import explained_variance
from manyhead.algos.on_policy.rollout import Rollout
from manyhead.batch import Tensors
from manyhead.collect.group import Work
from manyhead.nets.moments import condensed
from manyhead.ops.returns import discounted_returns


@algorithm
class A3C(A2C):
    """A worker takes A2C's gradient at its own stale weights, and the centre applies it at once."""

    tolerates_lag = needs_workers = True
    prefetches = False  # a worker waits to be refreshed with its own gradient applied
    shared = ("policy", "estimator.critic", "estimator.scaler")

    joints = ("collector",)

    def work(self) -> Work:
        work = super().work()
        batch, rows = work.data, work.data.rows()
        with self.learning.active(self.device):
            columns = self.estimate(batch)
            rollout = Rollout.of(batch, self.policy, self.pieces.net.span, **columns)
            with self.updating():
                (results,) = self.update(*rollout.rows())
        results["explained_variance"] = explained_variance(columns, batch.valid)
        returns = discounted_returns(batch.reward, batch.done, self.gamma).flatten()
        seen = self.policy.observer.summary(rows.obs, rows.valid)
        data = {"results": results, "seen": seen, "returns": condensed(returns, rows.valid)}
        return replace(work, data=data | {"version": torch.tensor(self.iterations)})

    def step(self, view: Tensors, data: Tensors) -> tuple[Tensors]:
        means = self.losses(view, data)
        gradient = self.optimizer.gradient(self.total(means))
        return ({name: mean.detach() for name, mean in means.items()} | {"gradient": gradient},)

    def learn(self, data: Any) -> Tensors:
        metrics: dict[str, Tensor] = dict(data["results"])
        self.follow_schedule(self.schedule)
        self.optimizer.descend(metrics.pop("gradient"))
        self.policy.observer.absorb(data["seen"])
        if self.scale_rewards:
            self.estimator.scaler.update(**data["returns"])
        return metrics | {"staleness": self.iterations - data["version"]}
