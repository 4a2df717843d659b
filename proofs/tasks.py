"""Small tasks that one mechanism decides, so that a control without it fails."""

from typing import Any

import gymnasium as gym
import numpy as np

EXIT_REWARD = 0.3


class Ledge(gym.Env):
    """At the start, action 0 leaves with 0.3, and action 1 steps onto a ledge.

    On the ledge, actions 1 and 0 must then alternate, and a wrong one ends the episode with
    nothing. The far end pays 1. So the ledge is best only for a policy that can cross it.
    """

    def __init__(self, length: int = 3) -> None:
        self.length = length
        self.observation_space = gym.spaces.Discrete(length + 1)
        self.action_space = gym.spaces.Discrete(2)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.place = 0
        return np.int64(0), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if action != (self.place % 2 if self.place else 1):
            return np.int64(self.place), 0.0 if self.place else EXIT_REWARD, True, False, {}
        is_across = self.place == self.length
        self.place += not is_across
        return np.int64(self.place), float(is_across), is_across, False, {}
