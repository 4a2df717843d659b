"""A recommendation task in which what is clicked most now loses the user soonest."""

from itertools import combinations
from typing import Any

import gymnasium as gym
import numpy as np

from manyhead.envs.spec import CLICK, ITEMS
from manyhead.errors import SettingError


class Slates(gym.Env):
    """Show `size` of `candidates` items, each of some quality and some bait. `problem` seeds them.

    The user clicks one, or none, in proportion to its appeal. Bait raises appeal and pay, but a
    step costs one unit of patience and bait up to six more. The episode ends with the patience.
    """

    def __init__(
        self, candidates: int = 6, size: int = 2, patience: int = 20, problem: int = 0
    ) -> None:
        if not 0 < size <= candidates:
            raise SettingError("env.kwargs.size must be from 1 to env.kwargs.candidates.")
        quality = np.random.default_rng(problem).uniform(0.3, 1, candidates)
        bait = np.linspace(0, 1, candidates)
        self.items = np.stack([quality, bait], 1).astype(np.float32)
        self.appeal, self.pay = np.exp(quality + 1.5 * bait), quality + bait
        self.cost = 1 + (6 * bait**2).round().astype(int)
        self.size, self.first_patience = size, patience
        self.observation_space = gym.spaces.Dict(
            {
                "patience": gym.spaces.Box(0, patience, (1,)),
                ITEMS: gym.spaces.Box(0, 1, (candidates, 2)),
                CLICK: gym.spaces.Discrete(size + 1),
            }
        )
        self.action_space = gym.spaces.MultiDiscrete([candidates] * size)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.patience = self.first_patience
        return self._obs(self.size), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        slate = self.order[action]
        is_first_showing = np.array([item not in slate[:i] for i, item in enumerate(slate)])
        odds = np.append(self.appeal[slate] * is_first_showing, 1.0).cumsum()
        click = int(np.searchsorted(odds, self.np_random.random() * odds[-1], "right"))
        pay, cost = (
            (0, 1) if click == self.size else (self.pay[slate[click]], self.cost[slate[click]])
        )
        self.patience = max(0, self.patience - cost)
        return self._obs(click), float(pay), self.patience == 0, False, {}

    def _obs(self, click: int) -> dict[str, Any]:
        self.order = self.np_random.permutation(len(self.items))
        patience = np.array([self.patience], np.float32)
        return {"patience": patience, ITEMS: self.items[self.order], CLICK: click}

    def solve(self, myopic: bool = False) -> float:
        """The exact expected return of the best policy, or of the best for each step alone."""
        slates = np.array(list(combinations(range(len(self.items)), self.size)))
        odds = self.appeal[slates] / (1 + self.appeal[slates].sum(1, keepdims=True))
        at_once = (odds * self.pay[slates]).sum(1)
        values = np.zeros(self.first_patience + 1)
        for patience in range(1, len(values)):
            later = values[np.maximum(0, patience - self.cost[slates])]
            total = at_once + (odds * later).sum(1) + (1 - odds.sum(1)) * values[patience - 1]
            values[patience] = total[(at_once if myopic else total).argmax()]
        return float(values[-1])
