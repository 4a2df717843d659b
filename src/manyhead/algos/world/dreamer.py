"""Dreamer (Hafner et al. 2020): an actor and a critic that learn in imagination alone."""

from dataclasses import field
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from manyhead.algos.algorithm import Exhibit, algorithm
from manyhead.algos.off_policy.off_policy import OffPolicy, Update
from manyhead.algos.off_policy.replayed import Replayed, ReplayedSequences
from manyhead.algos.world.futures import draw_futures
from manyhead.algos.world.model import Fit, WorldModel, critic_of_states
from manyhead.batch import map_values
from manyhead.envs.actions import require_bounds
from manyhead.errors import SettingError
from manyhead.graphs.graph import Graph
from manyhead.ops.distributions import Distribution
from manyhead.ops.quantiles import Returns
from manyhead.pieces.latent import LatentActor
from manyhead.pieces.policy import MEMORY
from manyhead.ranges import Count, Fraction, NonNegative, Positive

CONTEXT = 5  # observations that a pictured forecast begins from


class Dream(NamedTuple):
    """H × n imagined steps, as flat rows."""

    states: Tensor  # without gradient
    samples: Tensor
    returns: Tensor  # λ-returns, with the gradient through the dynamics if actions are continuous
    values: Tensor
    weight: Tensor  # the discounted chance of getting there


@algorithm
class Dreamer(OffPolicy):
    """`learning_rate` is the world model's."""

    n_step: int = field(init=False, default=1)
    burn_in: int = field(init=False, default=0)
    actor_learning_rate: Positive
    critic_learning_rate: Positive
    horizon: Count
    return_lambda: Fraction
    start_every: Count  # of the replayed steps, every n-th begins a dream
    free_nats: NonNegative
    kl_weight: NonNegative
    observation_weight: NonNegative
    entropy_coeff: NonNegative

    def build(self) -> None:
        super().build()
        actor = self.policy.actor
        if not isinstance(actor, LatentActor):
            raise SettingError("A Dreamer needs actor=latent.")
        require_bounds(self.spec, "A Dreamer")
        self.world = WorldModel(self.spec, self.pieces, actor)
        self.critic = critic_of_states(self.pieces, actor.model.width)
        of_world = set(self.world.parameters())
        acting = [weight for weight in self.policy.parameters() if weight not in of_world]
        clip = self.gradient_clip
        self.world_optimizer = self.make_optimizer(self.world.parameters(), clip)
        self.actor_optimizer = self.make_optimizer(acting, clip, 1e-5, "actor_learning_rate")
        self.critic_optimizer = self.make_optimizer(
            self.critic.parameters(), clip, 1e-5, "critic_learning_rate"
        )
        self.update = self.replay_graph(self.step)

    def next_update(self) -> Graph:
        return self.update

    def step(self, steps: Replayed) -> Update:
        assert isinstance(steps, ReplayedSequences)
        fit = self.world.fit(steps)
        metrics = map_values(steps.mean, fit.losses) | {"kl_loss": self.kl_loss(fit, steps)}
        extra = (self.observation_weight - 1) * metrics["observation_loss"]
        self.world_optimizer.minimize(torch.stack([*metrics.values(), extra]).sum())

        every = slice(None, None, self.start_every)
        dream = self.dream(fit.states.detach()[every], steps.weight[every])
        distribution = self.policy.exploration.distribution(self.policy.actor(dream.states, {}))
        entropy = distribution.entropy()
        gain = self.gain(dream, distribution) + self.entropy_coeff * entropy
        self.actor_optimizer.minimize(-(gain * dream.weight).mean())
        critic_loss = (self.critic_losses(dream) * dream.weight).mean()
        self.critic_optimizer.minimize(critic_loss)
        metrics |= {
            "critic_loss": critic_loss,
            "value": dream.values.mean(),
            "entropy": entropy.mean(),
        }
        return metrics, fit.losses["observation_loss"] + fit.losses["reward_loss"]

    def kl_loss(self, fit: Fit, steps: Replayed) -> Tensor:
        divergence = steps.mean(
            fit.by_step(self.world.rssm.latent.divergence(fit.posterior, fit.prior))
        )
        return self.kl_weight * divergence.clamp(min=self.free_nats)

    def gain(self, dream: Dream, distribution: Distribution) -> Tensor:
        """What the actor climbs (eq. 7)."""
        return dream.returns

    def critic_losses(self, dream: Dream) -> Tensor:
        target = Returns(dream.returns.detach().unsqueeze(-1))
        return self.critic.loss(dream.states, None, target)[0]  # eq. 8

    def dream(self, start: Tensor, weight: Tensor) -> Dream:
        policy, world, shape = self.policy, self.world, (-1, len(start))

        def act(state: Tensor) -> tuple[Tensor, Tensor]:
            sample = policy.exploration.explore(policy.actor(state, {}), {})
            return sample, policy.exploration.action(sample)

        with torch.set_grad_enabled(bool(self.spec.continuous_size)):
            states, samples = world.dream(start, act, self.horizon)
            later = states[1:].flatten(0, 1)
            rewards = world.reward(later).mean().view(shape)
            discounts = self.gamma * world.going_on(later).sigmoid().view(shape)
            values = self.critic(states.flatten(0, 1)).mean().view(shape)
            returns = [values[-1]]
            for time in reversed(range(self.horizon)):  # eq. 6, as a recursion
                future = torch.lerp(values[time + 1], returns[-1], self.return_lambda)
                returns.append(rewards[time] + discounts[time] * future)
            stacked = torch.stack(returns[:0:-1])
        reach = torch.cat([weight.unsqueeze(0), discounts[:-1].detach()]).cumprod(0)
        parts = states[:-1].detach(), samples.detach(), stacked, values[:-1].detach(), reach
        return Dream(*(part.flatten(0, 1) for part in parts))

    def predicted_returns(self) -> Tensor:
        _, state = self.present(self.world.rssm)
        return self.in_reward_units(self.critic(state).equally_likely())

    def exhibits(self) -> dict[str, Exhibit]:
        """The longest of some stretches of replay, as it was and as it is imagined."""
        ring = self.replay.ring
        rows = ring.shifted(self.replay.draw(64)[0], np.arange(CONTEXT + self.horizon)[:, None])
        lengths = np.logical_and.accumulate(ring.is_step[rows[:-1]]).sum(0)
        rows = rows[: lengths.max() + 1, lengths.argmax()]
        obs = map_values(lambda part: part.to(self.device), ring.observations(rows))
        actions = ring.read("action", rows[:-1]).to(self.device).unsqueeze(1)
        context = max(1, len(rows) // 4)
        memory = (ring.extras(rows[:1])[MEMORY] * ~ring.read("first", rows[:1])).to(self.device)
        futures = self.world.forecast(self.policy.view(obs, {}), actions, context, memory)
        return {"futures": draw_futures(*(map_values(lambda x: x[:, 0], f) for f in futures))}
