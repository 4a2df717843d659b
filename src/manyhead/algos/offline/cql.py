"""Conservative Q-learning (Kumar et al. 2020)."""

import math
from typing import Literal

import torch
from torch import Tensor, nn

from manyhead.algos.algorithm import algorithm
from manyhead.algos.off_policy.off_policy import Update
from manyhead.algos.off_policy.replayed import Replayed
from manyhead.algos.off_policy.sac import SAC
from manyhead.algos.offline.offline import Offline
from manyhead.batch import Tensors
from manyhead.envs.spec import MASK
from manyhead.graphs.graph import Graph
from manyhead.nets.moments import RewardRange
from manyhead.ops.distributions import Normal, masked
from manyhead.ops.quantiles import Returns
from manyhead.optim.adam import Adam
from manyhead.pieces.critics import chosen
from manyhead.ranges import Count, NonNegative, Whole

LARGEST_REWARD = 5.0  # with reward_scale=auto
MARGIN = 0.25  # of the automatic threshold, since random logs allow no gap below a flat critic's


@algorithm
class CQL(Offline, SAC):
    """SAC whose critics are also pushed down on all actions, and up on the logged ones."""

    penalty_weight: NonNegative
    lagrange_threshold: float | Literal["auto"] | None  # a factor on the weight holds the gap here
    action_samples: Count  # from each of three proposals
    importance_sampling: bool  # false: the soft maximum is over the samples and the logged action
    cloning_updates: Whole  # at first, in which the actor only clones

    def build(self) -> None:
        super().build()
        self.log_factor = nn.Parameter(torch.zeros(()))
        self.factor_optimizer = self.make_optimizer(
            [self.log_factor], rate="critic_learning_rate", kind=Adam
        )
        self.cloning_update = self.replay_graph(self.clone)

    def make_reward_range(self, most: float) -> RewardRange:
        """The penalty grows with Q and the TD loss with its square, so large rewards undo it."""
        return RewardRange(min(most, LARGEST_REWARD))

    @property
    def wanted_gap(self) -> float | None:
        """`auto` is a little over the gap of a critic that values all the samples alike.

        The exact gap of a choice, and the importance-sampled one, fall far below that on the logs
        of a good policy. There `auto` keeps the weight fixed.
        """
        if not isinstance(self.lagrange_threshold, str):
            return self.lagrange_threshold
        if self.importance_sampling or not self.spec.continuous_size:
            return None
        return math.log(3 * self.action_samples + 1) + MARGIN

    def next_update(self) -> Graph:
        return self.cloning_update if self.updates_done < self.cloning_updates else self.update

    def clone(self, steps: Replayed) -> Update:
        metrics, priority, _ = self.fit_critics(steps, self.targets(steps, self.alpha))
        loss = -steps.mean(self.likelihood(self.distribution(steps), steps))
        self.actor_optimizer.minimize(loss)
        return metrics | {"cloning_loss": loss}, priority

    def targets(self, steps: Replayed, alpha: Tensor) -> Returns:
        """With no entropy in the backup."""
        return super().targets(steps, torch.zeros_like(alpha))

    def fit_critics(self, steps: Replayed, target: Returns) -> tuple[Tensors, Tensor, list[Tensor]]:
        errors, value, priority, embeddings = self.critic_losses(steps, target)
        gap, loss = steps.mean(self.gaps(steps, embeddings).mean(0)), steps.mean(errors)
        weight = self.penalty_weight * self.log_factor.detach().exp()
        self.critic_optimizer.minimize(loss + self.critic_count * weight * gap)  # eq. 4
        if (wanted := self.wanted_gap) is not None:  # eq. 30
            self.factor_optimizer.minimize(self.log_factor * (wanted - gap.detach()))
            with torch.no_grad():
                self.log_factor.clamp_(-14, 14)
        metrics = {"critic_loss": loss / self.critic_count, "value": steps.mean(value)}
        metrics |= {"gap": gap, "penalty_weight": weight}
        return metrics, priority, [embedding.detach() for embedding in embeddings]

    def gaps(self, steps: Replayed, embeddings: list[Tensor]) -> Tensor:
        """log Σ_a exp Q(s, a) - Q(s, logged a), [critics, R]."""
        if not self.spec.continuous_size:
            values = self.critics.each_value(embeddings, None, {})
            logged = chosen(values.permute(1, 2, 0), steps.action).T
            return masked(values, steps.view.get(MASK)).logsumexp(-1) - logged
        actions, log_density = self.proposals(steps)
        actions = torch.cat([steps.action.unsqueeze(0), actions])
        repeated = [embedding.repeat(len(actions), 1) for embedding in embeddings]
        values = self.critics.each_value(repeated, actions.flatten(0, 1), {})
        values = values.view(self.critic_count, len(actions), -1)
        if not self.importance_sampling:
            return values.logsumexp(1) - values[:, 0]
        # Appendix F. It has no floor where logged actions pile up, as they do on a bound.
        return (
            (values[:, 1:] - log_density).logsumexp(1) - math.log(len(log_density)) - values[:, 0]
        )

    @torch.no_grad()
    def proposals(self, steps: Replayed) -> tuple[Tensor, Tensor]:
        """Actions [3 n, R, size], uniform and from π at s and s', with their log-densities."""
        shape, actor = (self.action_samples, *steps.action.shape), self.policy.actor
        actions = [2 * torch.rand(shape, device=self.device) - 1]
        densities = [actions[0].new_full(shape[:2], -shape[2] * math.log(2))]
        for read, view in ((steps.now, steps.view), (steps.after, steps.next_view)):
            policy = self.policy.exploration.distribution(actor(read(actor.reader, True), view))
            assert isinstance(policy, Normal)
            samples = policy.mean + policy.log_std.exp() * torch.randn_like(actions[0])
            actions.append(samples.tanh())
            densities.append(policy.log_prob(samples))
        return torch.cat(actions), torch.cat(densities)
