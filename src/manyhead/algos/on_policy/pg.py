"""REINFORCE (Williams 1992)."""

from typing import Literal

from torch import Tensor

from manyhead.algos.algorithm import Algorithm, algorithm
from manyhead.algos.on_policy.rollout import Rollout, observing
from manyhead.batch import Batch, Tensors, map_values
from manyhead.ops.returns import discounted_returns
from manyhead.pieces.policy import MEMORY, SAMPLE
from manyhead.ranges import Fraction, NonNegative, Positive


@algorithm
class PG(Algorithm):
    """One step a rollout up log π × return. No critic, baseline or ratio."""

    learning_rate: Positive
    schedule: Literal["fixed", "linear"]
    gamma: Fraction
    entropy_coeff: NonNegative
    gradient_clip: Positive | None

    joints = ("collector", "collected", "actor_loss")

    def build(self) -> None:
        self.optimizer = self.make_optimizer(self.policy.parameters(), self.gradient_clip)
        self.update = self.graph(self.step)

    def learn(self, batch: Batch) -> Tensors:
        self.follow_schedule(self.schedule)
        returns = discounted_returns(batch.reward, batch.done, self.gamma)
        with observing(self.policy, batch, self.iterations == 0), self.updating():
            rollout = Rollout.of(batch, self.policy, self.pieces.net.span, returns=returns)
            (metrics,) = self.update(*rollout.rows())
        return metrics

    def step(self, view: Tensors, data: Tensors) -> tuple[Tensors]:
        distribution = self.policy.distribution(view, data.get(MEMORY), data["first"])
        loss = -(distribution.log_prob(data[SAMPLE]) * data["returns"] * data["weight"]).mean()
        entropy = (distribution.entropy() * data["weight"]).mean()
        added = self.extension_losses(distribution, view, data)
        self.optimizer.minimize(sum(added.values(), loss - self.entropy_coeff * entropy))
        return (map_values(Tensor.detach, {"policy_loss": loss, "entropy": entropy} | added),)
