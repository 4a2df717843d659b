"""Synchronous advantage actor-critic (Mnih et al. 2016)."""

from typing import ClassVar, Literal

from torch import Tensor

from manyhead.algos.algorithm import Algorithm, algorithm
from manyhead.algos.on_policy.estimator import Advantage, Estimator, explained_variance
from manyhead.algos.on_policy.rollout import Rollout, observing
from manyhead.batch import Batch, Tensors, map_values
from manyhead.ops.returns import standardize, valid_weights
from manyhead.pieces.policy import MEMORY, SAMPLE
from manyhead.ranges import Fraction, NonNegative, Positive


@algorithm
class A2C(Algorithm):
    """One step a rollout up log π × advantage, with the critic's loss and an entropy bonus."""

    learning_rate: Positive
    schedule: Literal["fixed", "linear"]
    gamma: Fraction
    gae_lambda: Fraction
    value_lambda: Fraction | None  # of the critic's targets; null follows gae_lambda
    advantage: Advantage
    normalize_advantage: bool
    scale_rewards: bool
    entropy_coeff: NonNegative
    value_coeff: NonNegative
    gradient_clip: Positive | None

    estimator_type: ClassVar[type[Estimator]] = Estimator

    joints: ClassVar[tuple[str, ...]] = ("collector", "collected", "advantage", "actor_loss")

    def build(self) -> None:
        self.estimator = self.make_estimator()
        self.optimizer = self.make_optimizer(self.parameters(), self.gradient_clip, 1e-5)
        self.update = self.graph(self.step)

    def make_estimator(self) -> Estimator:
        return self.estimator_type(
            self.pieces.make_critic(self.spec),
            self.all_copies,
            self.gamma,
            self.gae_lambda,
            self.gae_lambda if self.value_lambda is None else self.value_lambda,
            self.advantage,
            self.scale_rewards,
        )

    def learn(self, batch: Batch) -> Tensors:
        self.follow_schedule(self.schedule)
        with observing(self.policy, batch, self.iterations == 0):
            columns = self.estimate(batch)
            metrics = self.improve(Rollout.of(batch, self.policy, self.pieces.net.span, **columns))
        metrics["explained_variance"] = explained_variance(columns, batch.valid)
        return metrics | {"learning_rate": self.optimizer.rate.clone()}

    def actor_weights(self) -> list[Tensor]:
        return list(self.policy.parameters())

    def estimate(self, batch: Batch) -> Tensors:
        columns = self.estimator(batch, self.policy, self.first_copy)
        for extension in self.hooked["advantage"].values():
            columns["advantage"] = extension.advantage(self, batch, columns["advantage"])
        if self.normalize_advantage:
            columns["advantage"] = standardize(columns["advantage"], valid_weights(batch.valid))
        return columns

    def improve(self, rollout: Rollout) -> Tensors:
        with self.updating():
            (metrics,) = self.update(*rollout.rows())
        return metrics

    def step(self, view: Tensors, data: Tensors) -> tuple[Tensors]:
        means = self.losses(view, data)
        self.optimizer.minimize(self.total(means))
        return (map_values(Tensor.detach, means),)

    def losses(self, view: Tensors, data: Tensors) -> Tensors:
        distribution = self.policy.distribution(view, data.get(MEMORY), data["first"])
        terms = {
            "policy_loss": self.policy_loss(distribution.log_prob(data[SAMPLE]), data),
            "value_loss": self.estimator.loss(view, data)[0],
            "entropy": distribution.entropy(),
        }
        means = map_values(lambda rows: (rows * data["weight"]).mean(), terms)
        return means | self.extension_losses(distribution, view, data)

    def policy_loss(self, log_prob: Tensor, data: Tensors) -> Tensor:
        return -log_prob * data["advantage"]

    def predicted_returns(self) -> Tensor:
        critic = self.estimator.critic
        atoms = critic(self.present(critic.reader)[1]).equally_likely()
        return atoms * self.estimator.scaler.scale

    def total(self, means: Tensors) -> Tensor:
        critic = self.value_coeff * means["value_loss"]
        own = means["policy_loss"] + critic - self.entropy_coeff * means["entropy"]
        return sum((means[f"{name}/loss"] for name in self.actor_extensions), own)
