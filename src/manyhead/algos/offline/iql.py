"""Implicit Q-learning (Kostrikov et al. 2022)."""

import torch

from manyhead.algos.algorithm import algorithm
from manyhead.algos.off_policy.actor_critic import ActorCritic
from manyhead.algos.off_policy.off_policy import Update
from manyhead.algos.off_policy.replayed import Replayed
from manyhead.algos.offline.offline import Offline
from manyhead.graphs.graph import Graph
from manyhead.ops.quantiles import Returns
from manyhead.pieces.critics import chosen
from manyhead.ranges import NonNegative, Positive, PositiveFraction


@algorithm
class IQL(Offline, ActorCritic):
    """Never values an action that is not in the logs: V is an upper expectile of their Q."""

    expectile: PositiveFraction
    beta: NonNegative  # of the weights exp(β × advantage / its root mean square)
    max_weight: Positive

    def build(self) -> None:
        super().build()
        self.value = self.pieces.make_critic(self.spec)
        self.value_optimizer = self.make_optimizer(
            self.value.parameters(), self.gradient_clip, rate="critic_learning_rate"
        )
        self.optimizer = self.make_optimizer(self.policy.parameters(), self.gradient_clip)
        self.update = self.replay_graph(self.step)

    def next_update(self) -> Graph:
        return self.update

    def step(self, steps: Replayed) -> Update:
        with torch.no_grad():
            seen = [steps.now(critic.reader, acted=False) for critic in self.target_critics.critics]
            action, choice = (
                (steps.action, None) if self.spec.continuous_size else (None, steps.action)
            )
            options = self.target_critics.value(seen, action, steps.view)
            logged = chosen(options.unsqueeze(-1), choice).squeeze(-1)
            future = self.value(steps.after(self.value.reader, acted=False)).mean()
        gap = logged - self.value(steps.now(self.value.reader, acted=False)).mean().squeeze(-1)
        sides = torch.where(gap > 0, self.expectile, 1 - self.expectile)
        self.value_optimizer.minimize(value_loss := steps.mean(sides * gap.square()))  # eq. 5
        metrics, priority, _ = self.fit_critics(steps, steps.backup(Returns(future)))  # eq. 6
        # In units of its own size, so that one β serves every scale of reward.
        advantage = gap.detach() / (steps.mean(gap.detach().square()).sqrt() + 1e-12)
        weight = (self.beta * advantage).exp().clamp(max=self.max_weight)
        loss = -steps.mean(weight * self.likelihood(self.distribution(steps), steps))  # eq. 7
        self.optimizer.minimize(loss)
        return metrics | {"value_loss": value_loss, "policy_loss": loss}, priority
