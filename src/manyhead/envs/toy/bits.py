"""The bit-flipping task of Andrychowicz et al. 2017."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces


class BitFlip(gym.Env):
    """An action flips one bit. Each step costs 1, unless the bits then equal the goal."""

    def __init__(self, bits: int = 15) -> None:
        self.size, self.action_space = bits, spaces.Discrete(bits)
        row = spaces.MultiBinary(bits)
        self.observation_space = spaces.Dict(achieved_goal=row, desired_goal=row)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.bits, self.goal = self.np_random.integers(2, size=(2, self.size), dtype=np.int8)
        self.steps = 0
        return {"achieved_goal": self.bits, "desired_goal": self.goal}, {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self.bits[action] ^= 1
        self.steps += 1
        is_done = bool(self.compute_terminated(self.bits, self.goal, {}))
        obs = {"achieved_goal": self.bits, "desired_goal": self.goal}
        return obs, is_done - 1.0, is_done, self.steps == self.size, {"is_success": is_done}

    def compute_terminated(self, achieved: np.ndarray, desired: np.ndarray, info: Any) -> Any:
        return (achieved == desired).all(-1)

    def compute_reward(self, achieved: np.ndarray, desired: np.ndarray, info: Any) -> Any:
        return self.compute_terminated(achieved, desired, info) - 1.0
