"""Two families of tasks. Any environment with `sample_task` and `set_task` is one."""

import math
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.random import Generator


class PointGoal(gym.Env):
    """Walk towards a goal that only the reward reveals (Finn et al. 2017, section 5.3)."""

    STEPS = 20
    observation_space = gym.spaces.Box(-2, 2, (2,))
    action_space = gym.spaces.Box(-0.1, 0.1, (2,))
    goal = np.array([0.5, 0.5])

    def sample_task(self, generator: Generator) -> np.ndarray:
        return generator.uniform(-1, 1, 2)

    def set_task(self, task: np.ndarray) -> None:
        self.goal = task

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.place, self.elapsed = np.zeros(2, np.float32), 0
        return self.place, {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self.place, self.elapsed = self.place + action, self.elapsed + 1
        return self.place, -math.dist(self.place, self.goal), False, self.elapsed == self.STEPS, {}


class PendulumMass(gym.Wrapper):
    """Gymnasium's Pendulum, with a mass between 0.5 and 2."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(gym.make("Pendulum-v1", disable_env_checker=True, **kwargs))

    def sample_task(self, generator: Generator) -> float:
        return generator.uniform(0.5, 2)

    def set_task(self, task: float) -> None:
        self.set_wrapper_attr("m", task)
