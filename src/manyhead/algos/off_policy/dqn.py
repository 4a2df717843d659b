"""Deep Q-learning (Mnih et al. 2015). Its pieces make it QR-DQN, IQN, Rainbow or R2D2."""

import torch
from torch import Tensor

from manyhead.algos.algorithm import algorithm
from manyhead.algos.off_policy.off_policy import OffPolicy, Update
from manyhead.algos.off_policy.replayed import Replayed
from manyhead.envs.spec import MASK
from manyhead.errors import SettingError
from manyhead.graphs.graph import Graph
from manyhead.ops.distributions import masked
from manyhead.ops.quantiles import Returns
from manyhead.ops.returns import rescale, unrescale
from manyhead.pieces.actors import GreedyActor
from manyhead.pieces.critics import Critic, chosen
from manyhead.ranges import Positive


@algorithm
class DQN(OffPolicy):
    double_q: bool  # the online network chooses the next action (van Hasselt et al. 2016)
    value_rescaling: bool  # the critic predicts h(return) (Pohlen et al. 2018)
    adam_epsilon: Positive

    @property
    def critic(self) -> Critic:
        if not isinstance(self.policy.actor, GreedyActor):
            raise SettingError("Q-learning needs actor=greedy.")
        return self.policy.actor.critic

    def build(self) -> None:
        super().build()
        self.target = self.target_of(self.critic)
        weights = self.critic.parameters()
        self.optimizer = self.make_optimizer(weights, self.gradient_clip, self.adam_epsilon)
        self.update = self.replay_graph(self.step)

    def next_update(self) -> Graph:
        return self.update

    def step(self, steps: Replayed) -> Update:
        loss, value, priority = self.losses(steps)
        self.optimizer.minimize(mean := steps.mean(loss))
        return {"critic_loss": mean, "value": steps.mean(value)}, priority

    def losses(self, steps: Replayed) -> tuple[Tensor, Tensor, Tensor]:
        """Each row's loss, value and priority."""
        target = self.targets(steps)
        embedding = steps.now(self.critic.reader, acted=True)
        loss, value = self.critic.loss(embedding, steps.action, target)
        return loss, value, self.critic.priority(loss, value - target.mean())

    @torch.no_grad()
    def targets(self, steps: Replayed) -> Returns:
        embedding = steps.after(self.target.reader, acted=True)
        future = self.target.future(embedding)
        if self.double_q:
            judged = self.critic(steps.after(self.critic.reader, acted=True))
        else:
            judged = self.target.for_choosing(embedding, future)
        values = self.pieces.measure.value(judged, steps.next_view)
        best = masked(values, steps.next_view.get(MASK)).argmax(-1)
        probs = None if future.probs is None else chosen(future.probs, best)
        future = future._replace(atoms=chosen(future.atoms, best), probs=probs)
        if not self.value_rescaling:
            return steps.backup(future)
        target = steps.backup(future._replace(atoms=unrescale(future.atoms)))
        return target._replace(atoms=rescale(target.atoms))

    def predicted_returns(self) -> Tensor:
        view, embedding = self.present(self.critic.reader)
        best = self.policy.actor(embedding, view).scores.argmax(-1)
        atoms = chosen(self.critic(embedding).equally_likely(), best)
        return self.in_reward_units(unrescale(atoms) if self.value_rescaling else atoms)
