"""Monotonic advantage re-weighted imitation learning (Wang et al. 2018)."""

from collections.abc import Sequence
from dataclasses import field, replace

import torch
from torch import nn

from manyhead.algos.algorithm import algorithm
from manyhead.algos.off_policy.off_policy import Update
from manyhead.algos.off_policy.replayed import Replayed
from manyhead.algos.offline.bc import BC
from manyhead.batch import Batch, Tensors
from manyhead.ops.quantiles import Returns
from manyhead.ops.returns import backward_sum, discounted_returns
from manyhead.ranges import Fraction, NonNegative, Positive

SPREAD_RATE = 0.01


@algorithm
class MARWIL(BC):
    """Cloning, with each action weighted by exp(β A / c): A = R - V, and c² its mean square."""

    gamma: Fraction = field()
    burn_in: int = field(init=False, default=0)
    beta: NonNegative
    max_weight: Positive

    def annotated(self, episodes: Sequence[Batch]) -> Sequence[Batch]:
        """R = `return` + `reach` × V(the episode's last observation): a time-out is no end."""
        self.endings = {
            name: torch.cat([episode.next_obs[name][-1] for episode in episodes])
            for name in episodes[0].obs
        }
        returns = [discounted_returns(each.reward, each.done, self.gamma) for each in episodes]
        self.scale = float(torch.cat(returns).square().mean().sqrt()) or 1.0
        annotated = []
        for number, (episode, total) in enumerate(zip(episodes, returns, strict=True)):
            reach = backward_sum(self.gamma * episode.truncated, self.gamma * ~episode.done)
            extras = {"return": total / self.scale, "reach": reach}
            extras["episode"] = torch.full(total.shape, number)
            annotated.append(replace(episode, extras=extras))
        self.ending_values = nn.Buffer(torch.zeros(len(episodes)))
        return annotated

    def build(self) -> None:
        super().build()
        self.critic = self.pieces.make_critic(self.spec)
        self.critic_optimizer = self.make_optimizer(self.critic.parameters())
        self.spread = nn.Buffer(torch.ones(()))  # c²

    def improve(self) -> Tensors:
        with torch.no_grad():
            view = self.policy.view({k: v.to(self.device) for k, v in self.endings.items()}, {})
            values = self.critic(self.critic.reader(view)[0]).mean()
            self.ending_values.copy_(values.squeeze(-1))
        return super().improve()

    def step(self, steps: Replayed) -> Update:
        data = steps.data
        outcome = data["return"] + data["reach"] * self.ending_values[data["episode"]]
        embedding = steps.now(self.critic.reader, acted=False)
        errors, value = self.critic.loss(embedding, None, Returns(outcome.unsqueeze(-1)))
        self.critic_optimizer.minimize(critic_loss := steps.mean(errors))
        advantage = outcome - value.detach()
        self.spread.lerp_(steps.mean(advantage.square()), SPREAD_RATE)
        weight = (self.beta * advantage / (self.spread.sqrt() + 1e-8)).exp()
        weight = weight.clamp(max=self.max_weight)
        loss = -steps.mean(weight * self.likelihood(self.distribution(steps), steps))  # eq. 7
        self.optimizer.minimize(loss)
        return {"policy_loss": loss, "critic_loss": critic_loss, "weight": weight.mean()}, errors
