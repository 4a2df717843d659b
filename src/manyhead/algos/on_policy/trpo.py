"""Trust region policy optimisation (Schulman et al. 2015)."""

from collections.abc import Callable
from dataclasses import field
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils import parameters_to_vector

from manyhead.algos.algorithm import algorithm
from manyhead.algos.on_policy.a2c import A2C
from manyhead.algos.on_policy.rollout import Rollout
from manyhead.algos.task import Workload
from manyhead.batch import Tensors, map_values
from manyhead.ops.distributions import Distribution
from manyhead.pieces.policy import MEMORY, SAMPLE
from manyhead.ranges import Count, NonNegative, Positive

BACKTRACKS, SHRINK = 10, 0.8


@algorithm
class TRPO(A2C):
    """One natural-gradient step of the policy for each rollout. The optimiser is the critic's."""

    value_coeff: float = field(init=False, default=1.0)
    target_kl: Positive
    conjugate_steps: Count
    damping: NonNegative
    epochs: Count  # of the critic
    batch_count: Count

    def build(self) -> None:
        self.estimator = self.make_estimator()
        self.optimizer = self.make_optimizer(self.estimator.parameters(), self.gradient_clip, 1e-5)
        self.update = self.graph(self.fit_critic)

    def workload(self) -> Workload:
        rows = self.steps_per_env * self.copies
        return Workload(self.epochs * self.batch_count / rows, rows // self.batch_count)

    def improve(self, rollout: Rollout) -> Tensors:
        waits = self.frozen_actor is not None and self.frozen_actor.is_frozen
        metrics = {} if waits else self.move_policy(*rollout.rows())
        with self.updating():
            for index in rollout.minibatches(self.epochs, self.batch_count):
                (critic,) = self.update(rollout.view, rollout.data, index)
        return metrics | critic

    def fit_critic(self, view: Tensors, data: Tensors, index: Tensor) -> tuple[Tensors]:
        view, data = Rollout(view, data).rows(index)
        self.optimizer.minimize(
            loss := (self.estimator.loss(view, data)[0] * data["weight"]).mean()
        )
        return ({"value_loss": loss.detach()},)

    def move_policy(self, view: Tensors, data: Tensors) -> Tensors:
        weights = list(self.policy.parameters())

        def mean(rows: Tensor) -> Tensor:
            return (rows * data["weight"]).mean()

        def flat_gradient(scalar: Tensor, **options: Any) -> Tensor:
            parts = torch.autograd.grad(scalar, weights, materialize_grads=True, **options)
            return torch.cat([part.reshape(-1) for part in parts])

        def gain_of(policy: Distribution) -> Tensor:
            ratio = (policy.log_prob(data[SAMPLE]) - log_prob).exp()
            gain = mean(ratio * data["advantage"] + self.entropy_coeff * policy.entropy())
            return gain - sum(self.extension_losses(policy, view, data).values())

        policy = self.policy.distribution(view, data.get(MEMORY), data["first"])
        old, log_prob = (
            map_values(Tensor.detach, policy.parameters()),
            policy.log_prob(data[SAMPLE]).detach(),
        )
        old = map_values(Tensor.clone, old)
        gradient = flat_gradient(before := gain_of(policy), retain_graph=True)
        slope = flat_gradient(mean(policy.kl_from(old)), create_graph=True)

        def curvature(vector: Tensor) -> Tensor:
            return flat_gradient(slope @ vector, retain_graph=True) + self.damping * vector

        direction = conjugate_gradient(curvature, gradient, self.conjugate_steps)
        step = direction * (2 * self.target_kl / (direction @ curvature(direction) + 1e-20)).sqrt()
        with torch.no_grad():
            start = parameters_to_vector(weights)
            for fraction in [*(SHRINK**k for k in range(BACKTRACKS)), 0.0]:  # appendix C
                moved = start + fraction * step if fraction else start
                for weight, part in zip(
                    weights, moved.split([w.numel() for w in weights]), strict=True
                ):
                    weight.copy_(part.view_as(weight))
                policy = self.policy.distribution(view, data.get(MEMORY), data["first"])
                if (kl := mean(policy.kl_from(old))) <= self.target_kl and gain_of(policy) > before:
                    break
            return {
                "kl": kl,
                "entropy": mean(policy.entropy()),
                "step_fraction": torch.tensor(fraction),
            }


def conjugate_gradient(product: Callable[[Tensor], Tensor], target: Tensor, steps: int) -> Tensor:
    """The x with `product(x) = target`, for a symmetric, positive definite product."""
    solution, residual, direction = torch.zeros_like(target), target, target
    for _ in range(steps):
        if (size := residual @ residual) < 1e-20:
            break
        image = product(direction)
        length = size / (direction @ image)
        solution, residual = solution + length * direction, residual - length * image
        direction = residual + (residual @ residual) / size * direction
    return solution
