"""Generalised state-dependent exploration (Raffin, Kober and Stulp 2021)."""

import torch
from torch import Tensor, nn

from manyhead.batch import Tensors
from manyhead.envs.spec import Spec
from manyhead.errors import SettingError
from manyhead.ops.distributions import Normal
from manyhead.pieces.actors import Actor, Preference
from manyhead.pieces.exploration import Exploration
from manyhead.ranges import Count, Positive

EPSILON = 1e-6


class StateDependent(Exploration):
    """sample = μ + zW, for the actor's features z and a random matrix W of each copy's own.

    W holds for `sample_period` steps, across iterations too, so the noise is smooth in the state.
    """

    def __init__(
        self,
        spec: Spec,
        actor: Actor,
        *,
        log_std_init: float,
        sample_period: Count,
        full_std: bool,
        expln: bool,
        learn_features: bool,
        squash: bool,
        clip_mean: Positive | None,
        tanh_epsilon: Positive,
    ) -> None:
        super().__init__(spec, actor)
        if spec.action_kind != "box":
            raise SettingError("exploration=gsde needs continuous (Box) actions only.")
        self.sample_period, self.expln, self.learn_features = sample_period, expln, learn_features
        self.squash, self.clip_mean, self.tanh_epsilon = squash, clip_mean, tanh_epsilon
        self.shape = (actor.width, self.size)
        columns = self.size if full_std else 1
        self.log_std = nn.Parameter(torch.full((actor.width, columns), float(log_std_init)))

    def scale(self) -> Tensor:
        """The standard deviation of each entry of W."""
        if not self.expln:
            return self.log_std.exp().expand(self.shape)
        # Grows only logarithmically above 1. Each branch is clamped so that neither gives NaN.
        above = 1 + (self.log_std.clamp(min=0) + EPSILON).log1p()
        return torch.where(self.log_std > 0, above, self.log_std.clamp(max=0).exp()).expand(
            self.shape
        )

    def initial(self, count: int) -> Tensors:
        return {"noise": self.log_std.new_zeros(count, *self.shape)}

    def renew(self, state: Tensors, first: Tensor, tick: int) -> Tensors:
        return {} if tick % self.sample_period else {"noise": torch.randn_like(state["noise"])}

    def distribution(self, preference: Preference) -> Normal:
        """The marginal over W: σ_j² = Σ_i z_i² S_ij²."""
        features = preference.features if self.learn_features else preference.features.detach()
        variance = features.square() @ self.scale().square() + EPSILON
        return Normal(self.best(preference), 0.5 * variance.log(), self.squash, self.tanh_epsilon)

    def explore(self, preference: Preference, state: Tensors) -> Tensor:
        matrices = state["noise"] * self.scale()
        return self.best(preference) + (preference.features.unsqueeze(-1) * matrices).sum(1)

    def best(self, preference: Preference) -> Tensor:
        limit = self.clip_mean
        return preference.mean if limit is None else preference.mean.clamp(-limit, limit)
