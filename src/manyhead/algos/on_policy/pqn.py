"""Parallelised Q-network (Gallici et al. 2025): Q(λ) on fresh rollouts, without replay."""

from typing import Literal

import torch
from torch import Tensor

from manyhead.algos.algorithm import Algorithm, algorithm
from manyhead.algos.on_policy.rollout import Rollout, observing
from manyhead.algos.task import Workload
from manyhead.batch import Batch, Tensors
from manyhead.envs.spec import MASK
from manyhead.errors import SettingError
from manyhead.nets.moments import RewardScaler
from manyhead.ops.distributions import masked
from manyhead.ops.quantiles import Returns
from manyhead.ops.returns import lambda_returns
from manyhead.pieces.actors import GreedyActor
from manyhead.pieces.critics import Critic, chosen
from manyhead.pieces.policy import SAMPLE
from manyhead.ranges import Count, Fraction, Positive


@algorithm
class PQN(Algorithm):
    """Layer normalisation, in its default critic's body, is what keeps it stable."""

    learning_rate: Positive
    schedule: Literal["fixed", "linear"]
    gamma: Fraction
    value_lambda: Fraction
    epochs: Count
    batch_count: Count
    gradient_clip: Positive | None

    @property
    def critic(self) -> Critic:
        if not isinstance(self.policy.actor, GreedyActor):
            raise SettingError("Q-learning needs actor=greedy.")
        return self.policy.actor.critic

    def build(self) -> None:
        self.scaler = RewardScaler()
        self.optimizer = self.make_optimizer(self.critic.parameters(), self.gradient_clip)
        self.update = self.graph(self.step)

    def workload(self) -> Workload:
        rows = self.steps_per_env * self.copies
        return Workload(self.epochs * self.batch_count / rows, rows // self.batch_count)

    def learn(self, batch: Batch) -> Tensors:
        self.follow_schedule(self.schedule)
        self.scaler.observe(batch.reward, batch.done, batch.valid, self.gamma)
        with observing(self.policy, batch, self.iterations == 0):
            rollout = Rollout.of(batch, self.policy, 1, target=self.targets(batch))
            with self.updating():
                for index in rollout.minibatches(self.epochs, self.batch_count):
                    (metrics,) = self.update(rollout.view, rollout.data, index)
        return metrics

    @torch.no_grad()
    def targets(self, batch: Batch) -> Tensor:
        """Sorted atoms [T, B, K] of Peng's λ-return, which ends in the best action's value."""
        rows = batch.rows()
        view = self.policy.view(rows.next_obs, rows.extras)
        future = self.critic(self.critic.reader(view)[0])
        best = masked(self.pieces.measure.value(future, view), view.get(MASK)).argmax(-1)
        atoms = chosen(future.equally_likely(), best).unflatten(0, batch.reward.shape)
        reward, discount = batch.reward / self.scaler.scale, self.gamma * ~batch.terminated
        keep = self.critic.trace(atoms, self.value_lambda)
        return lambda_returns(reward, discount, batch.done, atoms, keep).sort(-1).values

    def step(self, view: Tensors, data: Tensors, index: Tensor) -> tuple[Tensors]:
        view, data = Rollout(view, data).rows(index)
        target = Returns(data["target"], ascending=True)
        losses, value = self.critic.loss(self.critic.reader(view)[0], data[SAMPLE], target)
        self.optimizer.minimize(loss := (losses * data["weight"]).mean())
        return ({"critic_loss": loss.detach(), "value": value.detach().mean() * self.scaler.scale},)
