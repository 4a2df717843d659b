"""The `exploration` group: the distribution of actions around an actor's preference."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from manyhead.batch import Tensors
from manyhead.envs.spec import Spec
from manyhead.errors import SettingError
from manyhead.nets.mlp import linear
from manyhead.ops.distributions import (
    FORBIDDEN,
    Choices,
    Distribution,
    Mixed,
    Normal,
    argmax_choices,
    join,
    sample_choices,
)
from manyhead.pieces.actors import Actor, Preference
from manyhead.ranges import Positive


class Exploration(nn.Module):
    """By itself, no exploration. A *sample* is an action before any squashing."""

    squash = False
    most_noise = math.inf  # a ceiling on a learned spread, as a multiple of the first spread

    def __init__(self, spec: Spec, actor: Actor) -> None:
        super().__init__()
        self.size, self.choices = spec.continuous_size, spec.choices

    def initial(self, count: int) -> Tensors:
        """The state that each copy carries from step to step."""
        return {}

    def renew(self, state: Tensors, first: Tensor, tick: int) -> Tensors:
        """Entries of the state to replace before step number `tick`. Never compiled."""
        return {}

    def schedule(self, env_steps: int, budget: int) -> None:
        """Called before each iteration."""

    def keep_in_bounds(self) -> None:
        """Called after each iteration's updates."""

    def assign(self, worker: int, workers: int) -> None:
        """Called once, in a worker's replica."""

    def distribution(self, preference: Preference) -> Distribution:
        raise SettingError(f"{type(self).__name__} gives actions no probability to learn from.")

    def explore(self, preference: Preference, state: Tensors) -> Tensor:
        return self.best(preference)

    def best(self, preference: Preference) -> Tensor:
        if not self.choices:
            return preference.mean
        return self._beside(preference.mean, argmax_choices(preference.scores, self.choices))

    def action(self, sample: Tensor) -> Tensor:
        if not self.squash:
            return sample
        squashed = sample[:, : self.size].tanh()
        return join([squashed, sample[:, self.size :]]) if self.choices else squashed

    def sample_of(self, action: Tensor) -> Tensor:
        """The inverse of `action`. One on a bound is taken as just inside it."""
        if not self.squash:
            return action
        return join([action[:, : self.size].clamp(-0.999, 0.999).atanh(), action[:, self.size :]])

    def uniform(self, preference: Preference) -> Tensor:
        """An action, not a sample: any within the bounds, and any that the mask allows."""
        continuous = 2 * torch.rand_like(preference.mean) - 1
        if not self.choices:
            return continuous
        logits = torch.where(preference.scores > FORBIDDEN, 0.0, FORBIDDEN)
        return self._beside(continuous, sample_choices(logits, self.choices))

    def _beside(self, continuous: Tensor, choices: Tensor) -> Tensor:
        return join([continuous, choices]) if self.size else choices


class Uniform(Exploration):
    """Ignores the actor, in evaluation too."""

    def best(self, preference: Preference) -> Tensor:
        return self.uniform(preference)


class Softmax(Exploration):
    """Each choice is drawn from the softmax of its scores."""

    def __init__(self, *structure: Any, temperature: Positive) -> None:
        super().__init__(*structure)
        self.temperature = temperature

    def _logits(self, preference: Preference) -> Tensor:
        if self.temperature == 1:
            return preference.scores
        return (preference.scores / self.temperature).clamp(min=FORBIDDEN)

    def distribution(self, preference: Preference) -> Distribution:
        return Choices(self._logits(preference), self.choices)

    def explore(self, preference: Preference, state: Tensors) -> Tensor:
        return sample_choices(self._logits(preference), self.choices)


class Gaussian(Exploration):
    """Independent noise at each step, `std` at first, where the action's range is [-1, 1].

    Any discrete elements beside the continuous ones are drawn from their softmax.
    """

    def __init__(
        self,
        spec: Spec,
        actor: Actor,
        *,
        std: Positive,
        state_dependent: bool,
        squash: bool,
        min_log_std: float,
        max_log_std: float,
        tanh_epsilon: Positive,
    ) -> None:
        super().__init__(spec, actor)
        if min_log_std >= max_log_std:
            raise SettingError("exploration.min_log_std must be below exploration.max_log_std.")
        if not (state_dependent or min_log_std <= math.log(std) <= max_log_std):
            raise SettingError(f"exploration.std={std:g} is outside min_log_std and max_log_std.")
        self.squash, self.tanh_epsilon = squash, tanh_epsilon
        self.bounds, self.start = (min_log_std, max_log_std), math.log(std)
        # What is learned is the change from `start`, so a new `std` also applies on resuming.
        self.head = linear(actor.width, self.size, gain=0.01) if state_dependent else None
        self.change = None if state_dependent else nn.Parameter(torch.zeros(self.size))

    @torch.no_grad()
    def keep_in_bounds(self) -> None:
        """The spread would otherwise drift far past a bound, and take as long to come back."""
        if self.change is not None:
            low, high = (bound - self.start for bound in self.bounds)
            self.change.clamp_(low, max(low, min(high, math.log(self.most_noise))))

    def normal(self, preference: Preference) -> Normal:
        if self.head is not None:
            log_std = (self.head(preference.features) + self.start).clamp(*self.bounds)
        else:
            assert self.change is not None
            # It keeps its gradient at a bound, or it would stick there.
            free = self.change + self.start
            log_std = free + (free.clamp(*self.bounds) - free).detach()
        return Normal(preference.mean, log_std, self.squash, self.tanh_epsilon)

    def distribution(self, preference: Preference) -> Distribution:
        normal = self.normal(preference)
        return Mixed(normal, Choices(preference.scores, self.choices)) if self.choices else normal

    def explore(self, preference: Preference, state: Tensors) -> Tensor:
        sample = self.normal(preference).rsample()
        if not self.choices:
            return sample
        return join([sample, sample_choices(preference.scores, self.choices)])
