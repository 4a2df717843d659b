"""SlateQ (Ie et al. 2019): Q-learning on items, which a choice model adds up to slates."""

from dataclasses import field

import torch
from torch import Tensor

from manyhead.algos.algorithm import algorithm
from manyhead.algos.off_policy.off_policy import OffPolicy, Update
from manyhead.algos.off_policy.replayed import Replayed
from manyhead.envs.spec import CLICK
from manyhead.errors import SettingError
from manyhead.graphs.graph import Graph
from manyhead.pieces.slates import SlateActor


@algorithm
class SlateQ(OffPolicy):
    n_step: int = field(init=False, default=1)  # the click is in the very next observation
    burn_in: int = field(init=False, default=0)
    priority_max_share: float = field(init=False, default=0.0)

    @property
    def actor(self) -> SlateActor:
        if not isinstance(self.policy.actor, SlateActor):
            raise SettingError("algo=slate_q needs actor=slate.")
        return self.policy.actor

    def build(self) -> None:
        super().build()
        self.target = self.target_of(self.actor)
        self.optimizer = self.make_optimizer(self.actor.parameters(), self.gradient_clip)
        self.update = self.replay_graph(self.step)

    def next_update(self) -> Graph:
        return self.update

    def step(self, steps: Replayed) -> Update:
        outlook = self.actor.outlook(steps.now(self.actor.reader, acted=True))
        shown, click = outlook.of(steps.action.long()), steps.next_view[CLICK].view(-1, 1)
        value = shown.values.gather(-1, click).squeeze(-1)  # only what was clicked learns
        error = value - self.targets(steps)
        critic_loss = steps.mean(error.square())
        choice_loss = -steps.mean(shown.logits.log_softmax(-1).gather(-1, click).squeeze(-1))
        self.optimizer.minimize(critic_loss + choice_loss)
        metrics = {"critic_loss": critic_loss, "choice_loss": choice_loss}
        return metrics | {"value": steps.mean(value)}, error.abs()

    @torch.no_grad()
    def targets(self, steps: Replayed) -> Tensor:
        """Eq. 20: the best slate of the next user and items."""
        later = self.target.outlook(steps.after(self.target.reader, acted=True))
        return steps.data["reward"] + steps.data["discount"] * later.value(
            later.best_slate(self.actor.size)
        )
