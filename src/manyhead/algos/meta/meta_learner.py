"""What MAML and MB-MPO share: inner steps on each task, and an outer step through them."""

from collections.abc import Callable, Sequence
from dataclasses import field
from typing import Literal

import torch
from torch import Tensor

from manyhead.algos.algorithm import Algorithm, algorithm
from manyhead.algos.meta.family import Experience, Family, FamilyCollector, Weights
from manyhead.batch import Batch, Tensors, map_values
from manyhead.envs.actions import require_bounds
from manyhead.ops.distributions import overshoot
from manyhead.ranges import Count, Fraction, NonNegative, Positive, Whole
from manyhead.streams import derive_seed


@algorithm
class MetaLearner(Algorithm):
    inner_steps: Whole  # 0 trains one policy on all tasks jointly
    inner_learning_rate: Positive
    first_order: bool  # treat the inner gradient as a constant
    inner_kl_penalty: NonNegative  # keeps the unadapted policy near the one that acted
    bounds_coeff: NonNegative  # as in PPO, on the unadapted policy
    epochs: Count
    clip_ratio: Positive
    learning_rate: Positive
    schedule: Literal["fixed", "linear"]
    gamma: Fraction
    gae_lambda: Fraction
    gradient_clip: Positive | None

    collector: FamilyCollector = field(init=False)

    joints = ()

    def build(self) -> None:
        if self.bounds_coeff:
            require_bounds(self.spec, "algo.bounds_coeff")
        family = Family(self.policy)
        self.collector = FamilyCollector(self.task.env, family, derive_seed(self.task.seed, "env"))
        self.graphs.clear()
        self.optimizer = self.make_optimizer(self.policy.parameters(), self.gradient_clip)

    @property
    def family(self) -> Family:
        return self.collector.family

    def rollouts(
        self, tasks: int, roll_out: Callable[[Weights], Batch]
    ) -> tuple[list[Experience], Weights]:
        """A fresh one before each inner step and after the last; and the adapted weights."""
        weights = self.family.unadapted(tasks)
        stages: list[Experience] = []
        for _ in range(self.inner_steps + 1):
            if stages:
                weights, _ = self.family.adapt(weights, stages[-1], self.inner_learning_rate)
            stages.append(
                self.family.experience(weights, roll_out(weights), self.gamma, self.gae_lambda)
            )
        return stages, map_values(Tensor.detach, weights)

    def meta_loss(self, stages: Sequence[Experience]) -> tuple[Tensor, Tensors]:
        """PPO's loss of the adapted policies (Rothfuss et al. 2019, eq. 13)."""
        *inner, last = stages
        advantage, weight = last.data["advantage"], last.data["weight"]
        weights, drift = self.family.unadapted(len(weight)), weight.new_zeros(())
        for stage in inner:
            rate, second_order = self.inner_learning_rate, not self.first_order
            weights, divergence = self.family.adapt(weights, stage, rate, second_order)
            drift = drift + divergence
        ratio, divergence = self.family.compared(weights, last)
        clipped = ratio.clamp(1 - self.clip_ratio, 1 + self.clip_ratio)
        loss = -(torch.min(ratio * advantage, clipped * advantage) * weight).mean()
        metrics = {"policy_loss": loss, "inner_kl": drift, "kl": (divergence * weight).mean()}
        if self.bounds_coeff and self.spec.continuous_size:
            view = map_values(lambda rows: rows.flatten(0, 1), last.view)
            excess = overshoot(self.policy.distribution(view, None, None))
            loss = loss + self.bounds_coeff * (excess * weight.flatten()).mean()
        return loss + self.inner_kl_penalty * drift, map_values(Tensor.detach, metrics)

    def improve(self, stages: Sequence[Experience]) -> Tensors:
        self.follow_schedule(self.schedule)
        for _ in range(self.epochs):
            loss, metrics = self.meta_loss(stages)
            self.optimizer.minimize(loss)
        return metrics
