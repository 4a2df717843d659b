"""An environment: keep a draughty room at 21 °C."""

from typing import Any

import gymnasium as gym
import numpy as np


class Thermostat(gym.Env):
    """Observations and actions are in their own units, °C and kW. manyhead scales both."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}

    def __init__(self, target: float = 21.0, render_mode: str | None = None) -> None:
        self.target, self.render_mode = target, render_mode
        self.observation_space = gym.spaces.Box(-50, 80, (1,), np.float64)
        self.action_space = gym.spaces.Box(0, 3, (1,), np.float64)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)  # with all randomness from np_random, a run resumes exactly
        self.temperature, self.minutes = self.np_random.uniform(15, 25), 0
        return np.array([self.temperature]), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        loss = 0.1 * (self.temperature - 10) + self.np_random.normal(0, 0.1)
        self.temperature += action[0] - loss
        self.minutes += 1
        error = abs(self.temperature - self.target)
        return (
            np.array([self.temperature]),
            -error,
            False,
            self.minutes == 50,
            {"comfortable": error < 0.5},
        )

    def render(self) -> Any:
        picture = np.full((200, 40, 3), 255, np.uint8)
        picture[-max(1, int(5 * self.temperature)) :, 10:30] = (200, 40, 40)
        return picture
