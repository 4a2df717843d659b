"""Keeping costs under their limits with cost critics and Lagrange multipliers."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, nn

from manyhead.algos.extensions import Extension
from manyhead.algos.features.cost_critic import CostCritic
from manyhead.algos.features.limits import PID, Limits
from manyhead.algos.on_policy.value_head import ValueHead
from manyhead.batch import Batch, Tensors
from manyhead.errors import SettingError
from manyhead.ops.returns import standardize, valid_weights
from manyhead.ranges import NonNegative, PositiveFraction

WINDOW = 16  # the latest training episodes that give a mean; for a tail, this many in it
# On-policy, the noise falls to a fraction of its first size between these two parts of the run.
LAST_NOISE, FADING = 0.15, (0.5, 0.9)


class Lagrangian(Extension):
    """The policy maximises reward - Σ λ × cost, with each term brought to the same scale."""

    def __init__(
        self,
        *,
        key: str | list[str],
        limit: float | list[float],
        measure: Literal["mean", "cvar"],
        level: PositiveFraction | None,
        proportional_gain: NonNegative,
        integral_gain: NonNegative,
        derivative_gain: NonNegative,
    ) -> None:
        super().__init__()
        self.limits = Limits.of({"key": key, "limit": limit, "measure": measure, "level": level})
        self.signals, self.tail = tuple(self.limits.by_key), self.limits.level
        self.pid = PID(len(self.signals), (proportional_gain, integral_gain, derivative_gain))
        self.latest = np.empty((0, len(self.signals)))  # the episodes' sums
        self.multipliers = nn.Buffer(torch.zeros(len(self.signals)))

    def hooks(self, offered: Any) -> set[str]:
        return {"collected", *(("update", "actor_loss") if "update" in offered else ("advantage",))}

    def build(self, algorithm: Any) -> None:
        if algorithm.policy.actor.reader.memory_size and "update" in algorithm.joints:
            raise SettingError("With replay, constraint=lagrangian needs a net without memory.")
        self.so_far = nn.Buffer(torch.zeros(algorithm.all_copies, len(self.signals)))
        if "update" in algorithm.joints:
            self.critic = CostCritic(algorithm, self.signals)
        else:
            settings = algorithm.gamma, algorithm.gae_lambda, 2e-3, 20
            self.heads: Any = nn.ModuleList(ValueHead(algorithm, *settings) for _ in self.signals)

    def collected(self, algorithm: Any, batch: Batch) -> Batch:
        sums = self.limits.sums(algorithm.episodes)
        self.latest = np.concatenate([self.latest, sums])[
            -max(len(sums), round(WINDOW / self.tail)) :
        ]
        if len(self.latest):
            costs, limits = self.limits.costs(self.latest), np.array([*self.limits.by_key.values()])
            self.pid.update(costs, limits, batch.valid.numel() / algorithm.task.steps)
            self.multipliers.copy_(torch.from_numpy(self.pid.multipliers))
            for key, cost, multiplier in zip(
                self.signals, costs, self.pid.multipliers, strict=True
            ):
                self.metrics |= {f"cost/{key}": cost, f"multiplier/{key}": multiplier}
        if self.tail < 1:
            batch = self._beyond_quantile(batch, algorithm.first_copy)
        if "update" in algorithm.joints:
            self.critic.observe(batch)
        else:
            # The controller sees noisy episodes, so they must come to cost what the policy will.
            faded = np.interp(algorithm.budget_used, FADING, (0, 1))
            algorithm.policy.exploration.most_noise = LAST_NOISE**faded
        return batch

    def _beyond_quantile(self, batch: Batch, first_copy: int) -> Batch:
        """CVaR is the least v + E[(C - v)₊] / α, so only the cost past its quantile v counts."""
        quantile = np.quantile(self.latest, 1 - self.tail, 0) if len(self.latest) else [0.0]
        # At most the limit: if every episode cost the same, nothing would lie beyond the quantile.
        edge = self.so_far.new_tensor(
            np.minimum(quantile, 0.8 * np.array([*self.limits.by_key.values()]))
        )
        costs = torch.stack([batch.signals[key] for key in self.signals], -1)
        so_far = self.so_far[first_copy : first_copy + costs.shape[1]]
        for cost, first in zip(costs, batch.first, strict=True):
            before = so_far * ~first.unsqueeze(-1)
            so_far.copy_(before + cost)
            cost.copy_((so_far - edge).relu() - (before - edge).relu())
        return replace(
            batch, signals=batch.signals | dict(zip(self.signals, costs.unbind(-1), strict=True))
        )

    def advantage(self, algorithm: Any, batch: Batch, advantage: Tensor) -> Tensor:
        weight = valid_weights(batch.valid)
        mixed = standardize(advantage, weight)
        for key, head, multiplier in zip(self.signals, self.heads, self.multipliers, strict=True):
            mixed = mixed - multiplier * standardize(
                head.learn(algorithm, batch, batch.signals[key])[0], weight
            )
        return mixed / (1 + self.multipliers.sum())

    def update(self, steps: Any) -> None:
        self.critic.fit(steps)

    def actor_loss(self, distribution: Any, view: Tensors, data: Tensors) -> Tensor:
        return (self.critic.in_units_of_value(distribution, view) * self.multipliers).sum(-1)

    def get_extra_state(self) -> Tensors:
        return {"latest": torch.tensor(self.latest), "pid": torch.tensor(self.pid.state)}

    def set_extra_state(self, state: Tensors) -> None:
        self.latest, self.pid.state = (state[name].numpy(force=True) for name in ("latest", "pid"))
