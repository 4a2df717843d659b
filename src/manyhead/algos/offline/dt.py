"""The decision transformer (Chen et al. 2021)."""

from collections.abc import Sequence
from dataclasses import field, replace

import torch
from torch import Tensor
from torch.nn.functional import pad

from manyhead.algos.algorithm import algorithm
from manyhead.algos.off_policy.off_policy import Update
from manyhead.algos.off_policy.replayed import Replayed
from manyhead.algos.offline.bc import BC
from manyhead.batch import Batch
from manyhead.buffers.replay import Replay, Window
from manyhead.buffers.ring import Columns
from manyhead.errors import SettingError
from manyhead.ops.distributions import Choices
from manyhead.ops.returns import discounted_returns
from manyhead.pieces.sequence import SequenceActor


@algorithm
class DecisionTransformer(BC):
    """Predicts each logged action from the steps before it and the return that followed."""

    burn_in: int = field(init=False, default=0)

    @property
    def actor(self) -> SequenceActor:
        if not isinstance(self.policy.actor, SequenceActor):
            raise SettingError("algo=dt needs actor=transformer.")
        return self.policy.actor

    def make_replay(self, extras: Columns) -> Replay:
        self.window = Window(1.0, length=self.actor.context.length, is_recurrent=True)
        return super().make_replay({})  # the context is read afresh, so no memory is stored

    def annotated(self, episodes: Sequence[Batch]) -> Sequence[Batch]:
        to_go = [discounted_returns(each.reward, each.truncated, 1.0) for each in episodes]
        totals, actor = torch.cat([returns[0] for returns in to_go]), self.actor
        actor.aim_at(float(totals.max()) if actor.target_return is None else actor.target_return)
        actor.context.scale.fill_(float(torch.cat(to_go).square().mean().sqrt()) or 1.0)
        spread, mean = torch.std_mean(torch.cat([each.reward for each in episodes]), correction=0)
        actor.reward_moments.copy_(torch.stack([mean, spread + 1e-8]))
        return [
            replace(episode, extras={"goal": goal, "time": torch.arange(len(goal))[:, None]})
            for episode, goal in zip(episodes, to_go, strict=True)
        ]

    def embeddings(self, steps: Replayed) -> tuple[Tensor, Tensor]:
        """The transformer's output at each step's observation, and each action's token."""
        context, data = self.actor.context, steps.data
        reward = data["reward"].view(context.length, -1)
        goal = data["goal"] - (reward.cumsum(0) - reward)
        time = data["time"] + torch.arange(context.length, device=self.device).unsqueeze(-1)
        acted = context.action_token(steps.action)
        tokens = context.tokens(goal.flatten(), steps.view, time.flatten())
        tokens = (tokens + pad(acted.unsqueeze(1), (0, 0, 2, 0))).unflatten(0, reward.shape)
        outputs = context.attend(tokens.transpose(0, 1), data["valid"].view_as(reward).T)
        return outputs.transpose(0, 1).flatten(0, 1), acted

    def step(self, steps: Replayed) -> Update:
        embedding, acted = self.embeddings(steps)
        preference, size = self.actor(embedding, steps.view), self.spec.continuous_size
        losses = (preference.mean - steps.action[:, :size]).square().sum(-1)
        if self.spec.choices:
            choices = Choices(preference.scores, self.spec.choices)
            losses = losses - choices.log_prob(steps.action[:, size:])
        mean, spread = self.actor.reward_moments
        paid = (steps.data["reward"] - mean) / spread * steps.data["valid"]
        reward_loss = steps.mean((self.actor.standard_reward(embedding, acted) - paid).square())
        loss = steps.mean(losses)
        self.optimizer.minimize(loss + reward_loss)
        return {"policy_loss": loss, "reward_loss": reward_loss}, losses
