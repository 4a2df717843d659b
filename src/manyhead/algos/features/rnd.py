"""An exploration bonus by random network distillation (Burda et al. 2019)."""

from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from manyhead.algos.features.bonus import FadingBonus
from manyhead.batch import Batch, Tensors, map_values
from manyhead.nets.encoder import Encoder
from manyhead.nets.mlp import MLP, linear
from manyhead.nets.moments import RewardScaler
from manyhead.ops.returns import standardize, valid_weights
from manyhead.ranges import Count, Positive, PositiveFraction

ROLLOUT_UPDATES, MOST_ROWS = 4, 1024  # of the predictor, for each on-policy batch


class RND(FadingBonus):
    """A predictor learns to copy a fixed random network. Where it fails, the state is new.

    The bonus is its error, standardised over the batch, in units of the reward's root mean square.
    So it favours neither ending an episode nor drawing it out. It fades to 0, so that the last
    policy maximises the task's own reward.
    """

    def __init__(
        self, *, coeff: Positive, fade: PositiveFraction, size: Count, learning_rate: Positive
    ) -> None:
        super().__init__()
        self.coeff, self.fade, self.size, self.learning_rate = coeff, fade, size, learning_rate

    def build(self, algorithm: Any) -> None:
        super().build(algorithm)

        def network() -> nn.Module:
            encoder = Encoder(algorithm.spec.critic_fields, algorithm.pieces.net.channels)
            layers = MLP(encoder.width, [self.size] * 2, "relu")
            return nn.Sequential(encoder, layers, linear(self.size, self.size, 1.0))

        self.fixed, self.predictor = network().requires_grad_(False), network()
        self.optimizer = algorithm.pieces.optimizer(self.predictor.parameters(), self.learning_rate)
        self.observers = [algorithm.policy.observer]
        self.rewards, self.weight = RewardScaler(), nn.Buffer(torch.zeros(()))

    def errors(self, obs: Tensors) -> Tensor:
        view = self.observers[0](obs)
        return (self.predictor(view) - self.fixed(view)).square().mean(-1)

    def _bonus(self, errors: Tensor, weight: Tensor) -> Tensor:
        return self.weight * standardize(errors.detach().sqrt(), weight).clamp(-5, 5)

    def collected(self, algorithm: Any, batch: Batch) -> Batch:
        # Zeros are left out, or the first sparse reward would shrink the bonus to nothing.
        self.rewards.update(batch.reward.flatten(), (batch.valid & (batch.reward != 0)).flatten())
        left = self.fraction_left(algorithm)
        self.weight.copy_(self.coeff * left * self.rewards.scale)
        self.metrics["weight"] = self.weight.clone()
        if self.replays or not left:
            return batch
        later = map_values(lambda steps: steps.flatten(0, 1), batch.next_obs)
        with torch.no_grad():
            errors = self.errors(later).view_as(batch.reward)
        for index in torch.randint(
            errors.numel(), (ROLLOUT_UPDATES, min(MOST_ROWS, errors.numel()))
        ):
            self.optimizer.minimize(self.errors({k: v[index] for k, v in later.items()}).mean())
        self.metrics["error"] = errors.mean()
        bonus = self._bonus(errors, valid_weights(batch.valid))
        return replace(batch, reward=batch.reward + bonus * batch.valid)

    def replayed(
        self, obs: Tensors, later: Tensors, data: Tensors
    ) -> tuple[Tensors, Tensors, Tensors]:
        errors = self.errors(later)
        errors = errors[data["successor"]] if "successor" in data else errors
        if torch.is_grad_enabled():
            self.optimizer.minimize(errors.mean())
        bonus = self.stored_scale * self._bonus(errors, valid_weights(data["valid"]))
        return obs, later, data | {"reward": data["reward"] + bonus}
