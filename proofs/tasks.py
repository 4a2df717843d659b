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


class Vaults(gym.Env):
    """Each episode is at one of 16 vaults, which has two doors, one behind the other.

    At either door, action 0 leaves with 0.3. One of the other three actions opens the door, and
    the rest end the episode with nothing. Behind both doors lies 1. A greedy policy soon learns
    to leave, so the prize takes two exploring actions in a row. With many vaults, luck evens out.
    """

    COUNT, DOORS, ACTIONS = 16, 2, 4

    def __init__(self) -> None:
        self.keys = np.random.default_rng(0).integers(1, self.ACTIONS, self.COUNT * self.DOORS)
        self.observation_space = gym.spaces.Discrete(len(self.keys))
        self.action_space = gym.spaces.Discrete(self.ACTIONS)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.door = self.DOORS * self.np_random.integers(self.COUNT)
        return self.door, {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if action != self.keys[self.door]:
            return self.door, 0.0 if action else EXIT_REWARD, True, False, {}
        is_inside = bool((self.door + 1) % self.DOORS == 0)
        self.door += not is_inside
        return self.door, float(is_inside), is_inside, False, {}
