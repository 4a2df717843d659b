"""Soft actor-critic (Haarnoja et al. 2018; for discrete actions, Christodoulou 2019)."""

import math
from typing import Any, ClassVar, Literal, NamedTuple

import torch
from torch import Tensor, nn

from manyhead.algos.algorithm import algorithm
from manyhead.algos.off_policy.actor_critic import ActorCritic
from manyhead.algos.off_policy.off_policy import Update
from manyhead.algos.off_policy.replayed import Replayed
from manyhead.batch import Tensors
from manyhead.envs.spec import MASK
from manyhead.errors import SettingError
from manyhead.graphs.graph import Graph
from manyhead.ops.distributions import Distribution
from manyhead.ops.quantiles import Returns
from manyhead.optim.adam import Adam
from manyhead.ranges import NonNegative, Positive

DISCRETE_ENTROPY_FRACTION = 0.5  # a choice's target, as a fraction of the most that there can be


class Proposal(NamedTuple):
    """The policy's next move: one reparameterised draw, or the exact odds of each option."""

    action: Tensor | None
    probs: Tensor | None
    entropy: Tensor


@algorithm
class SAC(ActorCritic):
    entropy_coeff: NonNegative  # α, or its first value
    learn_entropy_coeff: bool
    entropy_learning_rate: Positive | None  # null follows learning_rate
    target_entropy: float | Literal["auto", "half"]  # minus the action's size, or half of that

    joints: ClassVar[tuple[str, ...]] = (*ActorCritic.joints, "actor_loss")

    def build(self) -> None:
        super().build()
        if self.spec.continuous_size and not self.policy.exploration.squash:
            raise SettingError("SAC needs exploration.squash=true to keep actions within bounds.")
        if self.learn_entropy_coeff and not self.entropy_coeff:
            raise SettingError("algo.entropy_coeff must be above 0 to be learned.")
        self.actor_optimizer = self.make_optimizer(self.policy.parameters(), self.gradient_clip)
        self.log_alpha_change = nn.Parameter(torch.zeros(()))
        self.alpha_optimizer = self.make_optimizer(
            [self.log_alpha_change], rate="entropy_learning_rate", kind=Adam
        )
        self.update = self.replay_graph(self.step)

    def next_update(self) -> Graph:
        return self.update

    @property
    def alpha(self) -> Tensor:
        return self.entropy_coeff * self.log_alpha_change.detach().exp()

    def step(self, steps: Replayed) -> Update:
        alpha = self.alpha
        metrics, priority, embeddings = self.fit_critics(steps, self.targets(steps, alpha))
        return metrics | self.fit_actor(steps, embeddings, alpha), priority

    def fit_actor(self, steps: Replayed, embeddings: list[Tensor], alpha: Tensor) -> Tensors:
        """One step of the actor, and one of the temperature."""
        policy = self.distribution_at(steps.now(self.policy.actor.reader, acted=True), steps.view)
        move, added = (
            self.propose_from(policy),
            self.extension_losses(policy, steps.view, steps.data),
        )
        values = self.critics.value(embeddings, move.action, steps.view)
        value = (values if move.probs is None else values * move.probs).sum(-1)
        actor_loss = -steps.mean(value + alpha * move.entropy)  # eq. 7
        self.actor_optimizer.minimize(sum(added.values(), actor_loss))
        if self.learn_entropy_coeff:
            excess = steps.mean(move.entropy.detach() - self.wanted_entropy(steps.view))
            self.alpha_optimizer.minimize(self.log_alpha_change * excess)  # eq. 18
        logged = {"actor_loss": actor_loss, "entropy": steps.mean(move.entropy), "alpha": alpha}
        return logged | added

    @torch.no_grad()
    def targets(self, steps: Replayed, alpha: Tensor) -> Returns:
        """Eq. 3 and 5."""
        move = self.propose(steps.after(self.policy.actor.reader, acted=True), steps.next_view)
        future = self.future(steps, move.action).mixture(move.probs)
        return steps.backup(
            future._replace(atoms=future.atoms + alpha * move.entropy.unsqueeze(-1))
        )

    def distribution_at(self, embedding: Tensor, view: Tensors) -> Distribution:
        return self.policy.exploration.distribution(self.policy.actor(embedding, view))

    def propose(self, embedding: Tensor, view: Tensors) -> Proposal:
        return self.propose_from(self.distribution_at(embedding, view))

    def propose_from(self, distribution: Any) -> Proposal:
        """A distribution of continuous actions must have `rsample`."""
        if self.spec.continuous_size:
            sample = distribution.rsample()
            return Proposal(sample.tanh(), None, -distribution.log_prob(sample))
        return Proposal(None, distribution.parameters()["log_probs"].exp(), distribution.entropy())

    def wanted_entropy(self, view: Tensors) -> Tensor | float:
        if not isinstance(self.target_entropy, str):
            return self.target_entropy
        if size := self.spec.continuous_size:
            return -size / 2 if self.target_entropy == "half" else -size
        if MASK in view:
            return DISCRETE_ENTROPY_FRACTION * view[MASK].sum(-1).clamp(min=1).log()
        return DISCRETE_ENTROPY_FRACTION * math.log(self.spec.choices[0])
