"""CrossQ (Bhatt et al. 2024): SAC with batch normalisation in place of target networks."""

from dataclasses import field
from functools import partial
from typing import Annotated, ClassVar

import torch
from annotated_types import Ge, Lt

from manyhead.algos.algorithm import algorithm
from manyhead.algos.off_policy.off_policy import Update
from manyhead.algos.off_policy.replayed import Replayed
from manyhead.algos.off_policy.sac import SAC
from manyhead.batch import Tensors
from manyhead.graphs.graph import Graph
from manyhead.nets.normed import in_mode
from manyhead.ops.quantiles import Returns
from manyhead.optim.adam import Adam
from manyhead.ranges import Count


@algorithm
class JointBatchSAC(SAC):
    """The critics see (s, a) and (s′, a′) as one batch, so that both share its statistics."""

    actor_every_updates: Count
    burn_in: int = field(init=False, default=0)
    priority_max_share: float = field(init=False, default=0.0)

    def build(self) -> None:
        super().build()
        self.without_actor = self.replay_graph(partial(self.step, moves_actor=False))

    def next_update(self) -> Graph:
        is_due = (self.updates_done + 1) % self.actor_every_updates == 0
        return self.update if is_due else self.without_actor

    def step(self, steps: Replayed, moves_actor: bool = True) -> Update:
        alpha, count = self.alpha, len(steps.action)
        view = {name: torch.cat([rows, steps.next_view[name]]) for name, rows in steps.view.items()}
        with torch.no_grad():
            with in_mode(self.policy, training=False):
                move = self.propose(steps.after(self.policy.actor.reader, True), steps.next_view)
            assert move.action is not None
            action = torch.cat([steps.action, move.action])
            with in_mode(self.target_critics, training=True):
                seen = [critic.reader(view)[0] for critic in self.target_critics.critics]
                both = self.target_critics.future(seen, action, view).mixture(None)
            future = Returns(both.atoms[count:], None if both.probs is None else both.probs[count:])
            target = steps.backup(
                future._replace(atoms=future.atoms + alpha * move.entropy[:, None])
            )
        # The second half is there for its statistics. Its own loss is thrown away.
        probs = None if target.probs is None else target.probs.repeat(2, 1)
        doubled = Returns(target.atoms.repeat(2, 1), probs, both.ascending)
        embeddings = [critic.reader(view)[0] for critic in self.critics.critics]
        loss, value, priority = (
            rows[:count] for rows in self.critics.loss(embeddings, action, None, doubled)
        )
        self.critic_optimizer.minimize(mean := steps.mean(loss))
        self.after_step(self.critics)
        metrics: Tensors = {"critic_loss": mean / self.critic_count, "value": steps.mean(value)}
        if moves_actor:
            with in_mode(self.critics, training=False):
                metrics |= self.fit_actor(
                    steps, [rows[:count].detach() for rows in embeddings], alpha
                )
            self.after_step(self.policy)
        return metrics, priority

    def after_step(self, module: torch.nn.Module) -> None:
        """Called once an optimiser has changed `module`."""


@algorithm
class CrossQ(JointBatchSAC):
    tau: float = field(init=False, default=1.0)
    target_every_updates: int = field(init=False, default=1)
    adam_beta1: Annotated[float, Ge(0), Lt(1)]  # of optimizer=adam and adamw

    has_targets: ClassVar[bool] = False

    def build(self) -> None:
        super().build()
        for optimizer in (self.actor_optimizer, self.critic_optimizer):
            if isinstance(optimizer, Adam):
                optimizer.BETAS = self.adam_beta1, optimizer.BETAS[1]
