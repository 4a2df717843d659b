"""Exploration that gives actions no probability, and so serves only off-policy learning."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from manyhead.batch import Tensors
from manyhead.envs.spec import Spec
from manyhead.errors import SettingError
from manyhead.nets.noisy import make_noisy
from manyhead.ops.distributions import FORBIDDEN, argmax_choices
from manyhead.pieces.actors import Actor, GreedyActor, Preference
from manyhead.pieces.exploration import Exploration
from manyhead.ranges import Count, Fraction, NonNegative, Positive, PositiveFraction


class EpsilonGreedy(Exploration):
    """Each choice is uniform with probability ε, which falls linearly over `decay_steps`."""

    def __init__(self, *structure: Any, start: Fraction, end: Fraction, decay_steps: Count) -> None:
        super().__init__(*structure)
        self.ends, self.decay_steps = (start, end), decay_steps
        self.epsilon = nn.Buffer(torch.tensor(start))

    @property
    def coins(self) -> int:
        return len(self.choices)

    def schedule(self, env_steps: int, budget: int) -> None:
        self.epsilon.fill_(np.interp(env_steps, (0, self.decay_steps), self.ends))

    def explore(self, preference: Preference, state: Tensors) -> Tensor:
        is_random = torch.rand_like(preference.scores[:, : self.coins]) < self.epsilon
        return torch.where(is_random, self.uniform(preference), self.best(preference))


class HeldEpsilon(EpsilonGreedy):
    """Holds the coin and the random choice for n steps, with a probability near 1 / n².

    This is εz-greedy (Dabney et al. 2021), except that ε is still the share of random steps.
    """

    def __init__(self, *structure: Any, max_hold: Count, **settings: Any) -> None:
        super().__init__(*structure, **settings)
        self.max_hold, self.widths = max_hold, [self.coins, sum(self.choices)]

    def initial(self, count: int) -> Tensors:
        return {"draws": torch.zeros(count, sum(self.widths)), "steps left": torch.zeros(count, 1)}

    def renew(self, state: Tensors, first: Tensor, tick: int) -> Tensors:
        draws, left = state["draws"], state["steps left"] - 1
        is_over = (left < 1) | first.unsqueeze(-1)
        length = torch.rand_like(left).reciprocal().floor().clamp(max=self.max_hold)
        return {
            "draws": torch.where(is_over, torch.rand_like(draws), draws),
            "steps left": torch.where(is_over, length, left),
        }

    def explore(self, preference: Preference, state: Tensors) -> Tensor:
        # A rank for each option is held, so that the choice stays within a mask that changes.
        coins, ranks = state["draws"].split(self.widths, -1)
        held = argmax_choices(torch.where(preference.scores > FORBIDDEN, ranks, -1), self.choices)
        return torch.where(coins < self.epsilon, held, self.best(preference))


class OrnsteinUhlenbeck(Exploration):
    """Noise that drifts: x ← (1 - θ) x + std × N(0, 1), from 0 in each episode."""

    def __init__(self, *structure: Any, std: Positive, theta: PositiveFraction) -> None:
        super().__init__(*structure)
        self.std, self.theta = std, theta

    def initial(self, count: int) -> Tensors:
        return {"noise": torch.zeros(count, self.size)}

    def renew(self, state: Tensors, first: Tensor, tick: int) -> Tensors:
        kept = (1 - self.theta) * state["noise"] * ~first.unsqueeze(-1)
        return {"noise": kept + self.std * torch.randn_like(kept)}

    def explore(self, preference: Preference, state: Tensors) -> Tensor:
        return preference.mean + state["noise"]


def _rung(worker: int, workers: int, base: float, power: float) -> float:
    """base^(1 + power × i / (n - 1)) for worker i of n (Horgan et al. 2018, section 4.1)."""
    return float(base ** (1 + power * worker / max(1, workers - 1)))


class EpsilonLadder(EpsilonGreedy):
    """Each worker has an ε of its own, which never changes."""

    def __init__(self, *structure: Any, base: Fraction, power: NonNegative) -> None:
        super().__init__(*structure, start=base, end=base, decay_steps=1)
        self.base, self.power = base, power

    def assign(self, worker: int, workers: int) -> None:
        epsilon = _rung(worker, workers, self.base, self.power)
        self.ends = (epsilon, epsilon)


class DriftLadder(OrnsteinUhlenbeck):
    """Each worker has a scale of Ornstein-Uhlenbeck noise of its own."""

    def __init__(
        self, *structure: Any, base: PositiveFraction, power: NonNegative, theta: PositiveFraction
    ) -> None:
        super().__init__(*structure, std=base, theta=theta)
        self.base, self.power = base, power

    def assign(self, worker: int, workers: int) -> None:
        self.std = _rung(worker, workers, self.base, self.power)


class NoisyNets(Exploration):
    """Greedy under a critic whose head has noisy weights, in acting and in learning."""

    def __init__(self, spec: Spec, actor: Actor, *, std: Positive) -> None:
        super().__init__(spec, actor)
        if not isinstance(actor, GreedyActor):
            raise SettingError("exploration=noisy perturbs a critic, so it needs actor=greedy.")
        self.layers = make_noisy(actor.critic.get_submodule("head"), std)
