"""DreamerV3 (Hafner et al. 2023). Its net and its critic bring categorical latents and two-hot."""

import torch
from torch import Tensor, nn

from manyhead.algos.algorithm import algorithm
from manyhead.algos.off_policy.replayed import Replayed
from manyhead.algos.world.dreamer import Dream, Dreamer
from manyhead.algos.world.model import Fit
from manyhead.ops.distributions import Distribution
from manyhead.ops.quantiles import Returns
from manyhead.ranges import NonNegative

RANGE_RATE = 0.01


@algorithm
class DreamerV3(Dreamer):
    """`kl_weight` pulls the prior towards the posterior, and `representation_weight` back."""

    representation_weight: NonNegative
    slow_critic_weight: NonNegative

    def build(self) -> None:
        super().build()
        self.slow_critic = self.target_of(self.critic)
        self.return_range = nn.Buffer(torch.zeros(()))

    def kl_loss(self, fit: Fit, steps: Replayed) -> Tensor:
        """Eq. 5."""
        divergence = self.world.rssm.latent.divergence
        dynamics = divergence(fit.posterior.detach(), fit.prior).clamp(min=self.free_nats)
        representation = divergence(fit.posterior, fit.prior.detach()).clamp(min=self.free_nats)
        both = self.kl_weight * dynamics + self.representation_weight * representation
        return steps.mean(fit.by_step(both))

    def gain(self, dream: Dream, distribution: Distribution) -> Tensor:
        """Eq. 11 and 12: large returns are scaled down, and small ones never up."""
        is_real = dream.weight > 0  # not begun from filler; the others sort to the end
        ordered = dream.returns.detach().masked_fill(~is_real, torch.inf).sort().values
        tail = is_real.sum() // 20
        low, high = ordered[torch.stack([tail, is_real.sum() - 1 - tail])].unbind()
        self.return_range.lerp_(torch.where(is_real.any(), high - low, 0), RANGE_RATE)
        advantage = (dream.returns - dream.values) / self.return_range.clamp(min=1)
        if self.spec.continuous_size:
            return advantage
        return advantage * distribution.log_prob(dream.samples)

    def critic_losses(self, dream: Dream) -> Tensor:
        """The target is a mixture of the λ-return and the slow critic's value."""
        with torch.no_grad():
            atoms = torch.stack([dream.returns, self.slow_critic(dream.states).mean()[:, 0]], -1)
        fraction = self.slow_critic_weight / (1 + self.slow_critic_weight)
        probs = torch.stack(
            [torch.full_like(dream.values, s) for s in (1 - fraction, fraction)], -1
        )
        return self.critic.loss(dream.states, None, Returns(atoms, probs))[0]
