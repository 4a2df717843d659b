"""Small tasks whose best policy depends on the attitude to risk."""

from typing import Any

import gymnasium as gym
import numpy as np

# (payment, probability) pairs.
ROUTES = (
    ((1.0, 1.0),),  # safe: the best worst tenth, 1
    ((4.0, 0.85), (-3.0, 0.15)),  # fast: the best mean, 2.95
    ((8.0, 0.25), (-2.0, 0.75)),  # long shot: the best 90th percentile, 8
)


class RiskyRoutes(gym.Env):
    """The first action picks one of `ROUTES`; the journey then takes its course.

    The payment is drawn and made with that first action or, if `delayed`, on arrival.
    The observation is the step and the route taken, both one-hot.
    """

    LENGTH = 4

    def __init__(self, delayed: bool = False) -> None:
        self.payday = self.LENGTH if delayed else 1
        self.observation_space = gym.spaces.MultiBinary(self.LENGTH + 1 + len(ROUTES))
        self.action_space = gym.spaces.Discrete(len(ROUTES))

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.time = 0
        return self._obs(), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self.time == 0:
            self.route = int(action)
        self.time += 1
        reward = 0.0
        if self.time == self.payday:
            outcomes = ROUTES[self.route]
            reward = outcomes[self.np_random.random() >= outcomes[0][1]][0]
        info = {name: self.route == i for i, name in enumerate(("safe", "fast", "long_shot"))}
        return self._obs(), reward, self.time == self.LENGTH, False, info

    def _obs(self) -> np.ndarray:
        obs = np.zeros(self.LENGTH + 1 + len(ROUTES), np.int8)
        obs[self.time] = 1
        if self.time:
            obs[self.LENGTH + 1 + self.route] = 1
        return obs


class Speeding(gym.Env):
    """Ten steps that each pay the speed, from 0 to 1. Above 0.5, a step may also cost 6.

    Full speed has the best mean, 7. A speed of 0.5 has the best worst tenth, 5.
    """

    observation_space, action_space = gym.spaces.Box(0, 1, (1,)), gym.spaces.Box(0, 1, (1,))

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.time = 0
        return np.zeros(1, np.float32), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self.time += 1
        crashed = self.np_random.random() < 0.1 * (action[0] - 0.5)
        obs = np.array([self.time / 10], np.float32)
        return obs, float(action[0]) - 6 * crashed, self.time == 10, False, {}
