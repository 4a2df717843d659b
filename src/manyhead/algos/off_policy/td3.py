"""Twin delayed DDPG (Fujimoto et al. 2018), and without its three changes, DDPG itself."""

from functools import partial

import torch

from manyhead.algos.algorithm import algorithm
from manyhead.algos.off_policy.actor_critic import ActorCritic
from manyhead.algos.off_policy.off_policy import Update
from manyhead.algos.off_policy.replayed import Replayed
from manyhead.errors import SettingError
from manyhead.graphs.graph import Graph
from manyhead.ops.quantiles import Returns
from manyhead.ranges import Count, NonNegative


@algorithm
class TD3(ActorCritic):
    actor_every_updates: Count
    target_noise: NonNegative
    target_noise_clip: NonNegative

    def build(self) -> None:
        super().build()
        if self.policy.exploration.squash:
            raise SettingError("exploration.squash must be false: a deterministic actor squashes.")
        self.target_actor = self.target_of(self.policy.actor)
        weights = self.policy.actor.parameters()
        self.actor_optimizer = self.make_optimizer(weights, self.gradient_clip)
        self.with_actor = self.replay_graph(partial(self.step, moves_actor=True))
        self.without_actor = self.replay_graph(partial(self.step, moves_actor=False))

    def next_update(self) -> Graph:
        is_due = (self.updates_done + 1) % self.actor_every_updates == 0
        return self.with_actor if is_due else self.without_actor

    def step(self, steps: Replayed, moves_actor: bool) -> Update:
        metrics, priority, embeddings = self.fit_critics(steps, self.targets(steps))
        if moves_actor:
            actor = self.policy.actor
            action = actor(steps.now(actor.reader, acted=True), steps.view).mean
            value = self.critics.first_value(embeddings, action, steps.view)
            metrics["actor_loss"] = -steps.mean(value.squeeze(-1))
            self.actor_optimizer.minimize(metrics["actor_loss"])
        return metrics, priority

    @torch.no_grad()
    def targets(self, steps: Replayed) -> Returns:
        actor = self.target_actor
        action = actor(steps.after(actor.reader, acted=True), steps.next_view).mean
        noise = self.target_noise * torch.randn_like(action)  # eq. 14
        action = (action + noise.clamp(-self.target_noise_clip, self.target_noise_clip)).clamp(
            -1, 1
        )
        return steps.backup(self.future(steps, action).mixture(None))
