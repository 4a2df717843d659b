"""Critic-regularised regression (Wang et al. 2020)."""

from typing import Any, Literal

import torch
from torch import Tensor

from manyhead.algos.algorithm import algorithm
from manyhead.algos.off_policy.actor_critic import ActorCritic
from manyhead.algos.off_policy.off_policy import Update
from manyhead.algos.off_policy.replayed import Replayed
from manyhead.algos.offline.offline import Offline
from manyhead.graphs.graph import Graph
from manyhead.ops.quantiles import Returns
from manyhead.pieces.critics import chosen
from manyhead.ranges import Count, Positive


@algorithm
class CRR(Offline, ActorCritic):
    """Clones the logged actions that a TD critic prefers to the policy's own."""

    weighting: Literal["binary", "exponential"]
    temperature: Positive
    max_weight: Positive
    baseline: Literal["mean", "max"]  # of Q over the policy's actions
    action_samples: Count  # for continuous actions; over a choice, the expectation is exact

    def build(self) -> None:
        super().build()
        self.target_actor = self.target_of(self.policy.actor)
        self.optimizer = self.make_optimizer(self.policy.parameters(), self.gradient_clip)
        self.update = self.replay_graph(self.step)

    def next_update(self) -> Graph:
        return self.update

    def step(self, steps: Replayed) -> Update:
        metrics, priority, embeddings = self.fit_critics(steps, self.targets(steps))
        distribution = self.distribution(steps)
        weight = self.weights(self.advantage(steps, embeddings, distribution))
        loss = -steps.mean(weight * self.likelihood(distribution, steps))  # eq. 2
        self.optimizer.minimize(loss)
        return metrics | {"policy_loss": loss, "weight": steps.mean(weight)}, priority

    def weights(self, advantage: Tensor) -> Tensor:
        """Eq. 3 and 4."""
        if self.weighting == "binary":
            return (advantage > 0).float()
        return (advantage / self.temperature).exp().clamp(max=self.max_weight)

    @torch.no_grad()
    def advantage(self, steps: Replayed, embeddings: list[Tensor], policy: Any) -> Tensor:
        if self.spec.continuous_size:
            drawn = (self.bounded(policy.rsample()) for _ in range(self.action_samples))
            values = [self.critics.value(embeddings, a, steps.view) for a in (steps.action, *drawn)]
            logged, others = values[0].squeeze(-1), torch.cat(values[1:], -1)
            return logged - (others.mean(-1) if self.baseline == "mean" else others.amax(-1))
        options = self.critics.value(embeddings, None, steps.view)
        logged, probs = (
            chosen(options.unsqueeze(-1), steps.action),
            policy.parameters()["log_probs"].exp(),
        )
        if self.baseline == "mean":
            return logged.squeeze(-1) - (probs * options).sum(-1)
        # The best action ties with itself, so it is given the benefit.
        return logged.squeeze(-1) - torch.where(probs > 0, options, -torch.inf).amax(-1) + 1e-6

    def bounded(self, sample: Tensor) -> Tensor:
        return self.policy.exploration.action(sample).clamp(-1, 1)

    @torch.no_grad()
    def targets(self, steps: Replayed) -> Returns:
        embedding = steps.after(self.target_actor.reader, acted=True)
        preference = self.target_actor(embedding, steps.next_view)
        policy: Any = self.policy.exploration.distribution(preference)
        if self.spec.continuous_size:
            return steps.backup(self.future(steps, self.bounded(policy.rsample())).mixture(None))
        return steps.backup(
            self.future(steps, None).mixture(policy.parameters()["log_probs"].exp())
        )
