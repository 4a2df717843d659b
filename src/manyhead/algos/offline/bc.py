"""Behaviour cloning (Pomerleau 1988)."""

from dataclasses import field

from manyhead.algos.algorithm import algorithm
from manyhead.algos.off_policy.off_policy import Update
from manyhead.algos.off_policy.replayed import Replayed
from manyhead.algos.offline.offline import Offline
from manyhead.envs.actions import require_bounds
from manyhead.graphs.graph import Graph


@algorithm
class BC(Offline):
    """Makes the logged actions likely."""

    gamma: float = field(init=False, default=1.0)
    n_step: int = field(init=False, default=1)
    reward_scale: float = field(init=False, default=1.0)
    tau: float = field(init=False, default=1.0)
    target_every_updates: int = field(init=False, default=1)

    def build(self) -> None:
        require_bounds(self.spec, "Learning from logs")
        super().build()
        self.optimizer = self.make_optimizer(self.policy.parameters(), self.gradient_clip)
        self.update = self.replay_graph(self.step)

    def next_update(self) -> Graph:
        return self.update

    def step(self, steps: Replayed) -> Update:
        losses = -self.likelihood(self.distribution(steps), steps)
        self.optimizer.minimize(loss := steps.mean(losses))
        return {"policy_loss": loss}, losses
