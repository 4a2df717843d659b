"""Keeping costs under their limits with cost critics and Lagrange multipliers."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress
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
RARE_EVENTS = 3  # up to this many in the window, each one adds the same to the controller's error
STUCK_MULTIPLIER = 10  # the reward then hardly counts
LEAST_GAIN_WITH_REPLAY = 0.1  # such an actor follows its critics fast, so a small multiplier swings
MARGIN = 0.05  # of a limit: the last policy's cost ends about this far from the controller's aim
# On-policy, the noise falls to a fraction of its first size between these two parts of the run.
# With replay it stays, or the policy would run along the edge of the cost, and the cost would jump.
FADING, LAST_NOISE = (0.5, 0.9), 0.15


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
        self.gains = proportional_gain, integral_gain, derivative_gain
        self.latest = np.empty((0, len(self.signals)))  # the episodes' sums
        self.smallest = np.full(len(self.signals), np.inf)  # of all the sums above 0
        self.multipliers = nn.Buffer(torch.zeros(len(self.signals)))

    def hooks(self, offered: Any) -> set[str]:
        return {"collected", *(("update", "actor_loss") if "update" in offered else ("advantage",))}

    def build(self, algorithm: Any) -> None:
        self.replays = "update" in algorithm.joints
        if algorithm.policy.actor.reader.memory_size and self.replays:
            raise SettingError("With replay, constraint=lagrangian needs a net without memory.")
        self.so_far = nn.Buffer(torch.zeros(algorithm.all_copies, len(self.signals)))
        # Whether PPO makes a fixed number of passes over each rollout.
        self.repeats = hasattr(algorithm, "auto_epochs") and algorithm.epochs != "auto"
        aims = self.limits.values - MARGIN * abs(self.limits.values)
        if self.replays:
            self.critic = CostCritic(algorithm, self.signals)
            self.pid = PID(aims, self.gains, LEAST_GAIN_WITH_REPLAY)
        else:
            settings = algorithm.gamma, algorithm.gae_lambda, 2e-3, 20
            self.heads: Any = nn.ModuleList(ValueHead(algorithm, *settings) for _ in self.signals)
            self.pid = PID(aims, self.gains, least_gain=1)

    def collected(self, algorithm: Any, batch: Batch) -> Batch:
        sums = self.limits.sums(algorithm.episodes)
        kept = max(len(sums), round(WINDOW / self.tail))
        self.latest = np.concatenate([self.latest, sums])[-kept:]
        self.smallest = np.vstack([self.smallest, np.where(sums > 0, sums, np.inf)]).min(0)
        if len(self.latest):
            self._control(kept * self.tail, batch.valid.numel() / algorithm.task.steps)
        if self.tail < 1:
            batch = self._beyond_quantile(batch, algorithm.first_copy)
        if self.replays:
            self.critic.observe(batch)
            self.critic.follow_schedule()
        else:  # the controller sees noisy episodes, so they must come to cost what the policy will
            faded = np.interp(algorithm.budget_used, FADING, (0, 1))
            algorithm.policy.exploration.most_noise = LAST_NOISE**faded
        return batch

    def _control(self, episodes: float, time: float) -> None:
        """Move the multipliers, by costs that are each a mean of so many `episodes`."""
        costs = self.limits.costs(self.latest)
        self.pid.update(costs, time, least_unit=self._rare_cost(episodes))
        self.multipliers.copy_(torch.from_numpy(self.pid.multipliers))
        for key, cost, multiplier in zip(self.signals, costs, self.pid.multipliers, strict=True):
            self.metrics |= {f"cost/{key}": cost, f"multiplier/{key}": multiplier}

    def _rare_cost(self, episodes: float) -> np.ndarray:
        """The mean cost of a few events in so many episodes, or 0 before the first event.

        An error is at most 1. With a rare cost, such as a crash, the many windows without one
        would then outweigh the few with one. So an error reaches 1 only at this cost.
        """
        return RARE_EVENTS * np.nan_to_num(self.smallest, posinf=0) / episodes

    def _beyond_quantile(self, batch: Batch, first_copy: int) -> Batch:
        """CVaR is the least v + E[(C - v)₊] / α, so only the cost past its quantile v counts."""
        quantile = np.quantile(self.latest, 1 - self.tail, 0) if len(self.latest) else [0.0]
        # At most the limit: if every episode cost the same, nothing would lie beyond the quantile.
        edge = self.so_far.new_tensor(np.minimum(quantile, 0.8 * self.limits.values))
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

    def diagnose(self) -> Iterator[str]:
        is_rare = np.isfinite(self.smallest) & (self.limits.values < self._rare_cost(WINDOW))
        is_stuck = self.repeats & is_rare & (self.pid.multipliers > STUCK_MULTIPLIER)
        for key in compress(self.signals, is_stuck):
            yield (
                f"The cost '{key}' comes from rare events, and was over its limit for much of "
                "the run. Many passes over a rollout hide such events, so try algo.epochs=auto."
            )

    def get_extra_state(self) -> Tensors:
        own = {"latest": self.latest, "pid": self.pid.state, "smallest": self.smallest}
        return {name: torch.tensor(array) for name, array in own.items()}

    def set_extra_state(self, state: Tensors) -> None:
        own = {name: tensor.numpy(force=True) for name, tensor in state.items()}
        self.latest, self.pid.state = own["latest"], own["pid"]
        self.smallest = own.get("smallest", self.smallest)
