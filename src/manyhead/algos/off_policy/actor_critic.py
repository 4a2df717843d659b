"""What SAC and TD3 share: an ensemble of critics, its target, and an actor that maximises it."""

from typing import ClassVar

import torch
from torch import Tensor

from manyhead.algos.algorithm import algorithm
from manyhead.algos.off_policy.off_policy import OffPolicy
from manyhead.algos.off_policy.replayed import Replayed
from manyhead.batch import Tensors
from manyhead.envs.actions import require_bounds
from manyhead.errors import SettingError
from manyhead.ops.quantiles import Returns
from manyhead.pieces.critics import chosen
from manyhead.pieces.ensemble import Ensemble, TruncatedEnsemble
from manyhead.ranges import Count, Positive, Whole


@algorithm
class ActorCritic(OffPolicy):
    critic_count: Count
    critic_learning_rate: Positive | None  # null follows learning_rate
    dropped_quantiles: Whole  # of each critic; 0 takes the lowest critic instead

    has_targets: ClassVar[bool] = True

    def build(self) -> None:
        super().build()
        require_bounds(self.spec, f"algo={type(self).__name__.lower()}")
        shape = self.spec.continuous_size, sum(self.spec.choices) or 1
        critics = [self.pieces.make_critic(self.spec, *shape) for _ in range(self.critic_count)]
        self.critics = (
            TruncatedEnsemble(critics, self.pieces.measure, self.dropped_quantiles)
            if self.dropped_quantiles
            else Ensemble(critics, self.pieces.measure)
        )
        with torch.enable_grad():
            example = critics[0](torch.zeros(2, critics[0].input_width))
            has_slope = self.pieces.measure.value(example, {}).requires_grad
        if self.spec.continuous_size and not has_slope:
            raise SettingError(
                "With this critic, the measure has no gradient, so the actor cannot optimise it. "
                "Use critic=quantile, or measure=cvar."
            )
        self.target_critics = self.target_of(self.critics) if self.has_targets else self.critics
        self.critic_optimizer = self.make_optimizer(
            self.critics.parameters(), self.gradient_clip, rate="critic_learning_rate"
        )

    def actor_weights(self) -> list[Tensor]:
        """The noise stays free, so that SAC can bring it to its target entropy meanwhile."""
        return list(self.policy.actor.parameters())

    @torch.no_grad()
    def future(self, steps: Replayed, action: Tensor | None) -> Returns:
        """[R, options, K]: what the target critics expect from each step's successor."""
        embeddings = [steps.after(c.reader, acted=False) for c in self.target_critics.critics]
        return self.target_critics.future(embeddings, action, steps.next_view)

    def predicted_returns(self) -> Tensor:
        actor, exploration, critic = (
            self.policy.actor,
            self.policy.exploration,
            self.critics.critics[0],
        )
        view, seen = self.present(actor.reader)
        action = exploration.action(exploration.best(actor(seen, view)))
        _, inputs = self.present(critic.reader)
        if self.spec.continuous_size:
            atoms = critic(torch.cat([inputs, action], -1)).equally_likely()
        else:
            atoms = chosen(critic(inputs).equally_likely(), action)
        return self.in_reward_units(atoms)

    def critic_losses(
        self, steps: Replayed, target: Returns
    ) -> tuple[Tensor, Tensor, Tensor, list[Tensor]]:
        """Each row's loss, value and priority, and each critic's embeddings."""
        embeddings = [steps.now(critic.reader, acted=False) for critic in self.critics.critics]
        action, choice = (steps.action, None) if self.spec.continuous_size else (None, steps.action)
        return *self.critics.loss(embeddings, action, choice, target), embeddings

    def fit_critics(self, steps: Replayed, target: Returns) -> tuple[Tensors, Tensor, list[Tensor]]:
        """One step; gives the metrics, the priorities, and embeddings for the actor's loss."""
        loss, value, priority, embeddings = self.critic_losses(steps, target)
        self.critic_optimizer.minimize(mean := steps.mean(loss))
        metrics = {"critic_loss": mean / self.critic_count, "value": steps.mean(value)}
        return metrics, priority, [embedding.detach() for embedding in embeddings]
