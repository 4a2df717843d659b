"""Tasks in which risk builds up over a whole episode, with known optima."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

Step = tuple[Any, float, bool, bool, dict[str, Any]]


class Betting(gym.Env):
    """Six rounds, from a wealth of 16. A stake of 0 to 8 eighths is won 88 times in 100.

    Wealth is capped at 256, and the return is the gain. The best mean is 151.52, and the best CVaR
    at 0.1 and 0.2 is 16.12 and 23.88.
    """

    observation_space, action_space = spaces.Box(0, 256, (2,)), spaces.Discrete(9)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.wealth, self.round = 16.0, 0
        return np.array([self.wealth, 0], np.float32), {}

    def step(self, action: Any) -> Step:
        before, sign = self.wealth, 1 if self.np_random.random() < 0.88 else -1
        self.wealth, self.round = min(256.0, before * (1 + sign * int(action) / 8)), self.round + 1
        return (
            np.array([self.wealth, self.round], np.float32),
            self.wealth - before,
            self.round == 6,
            False,
            {},
        )


class GuardedMaze(gym.Env):
    """A step costs 1, the goal pays 10, and the guard adds N(0, 30²) once.

    The way past the guard takes 6 steps, for a mean of 4. The other takes 14, for a sure -4.
    """

    PLAN = ("S..!..G", ".#####.", ".#####.", ".#####.", ".......")
    MOVES = ((-1, 0), (0, 1), (1, 0), (0, -1))
    LONGEST = 60
    observation_space, action_space = spaces.MultiDiscrete([5, 7]), spaces.Discrete(4)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.place, self.steps, self.was_seen = (0, 0), 0, False
        return np.array(self.place), {}

    def step(self, action: Any) -> Step:
        row, column = (at + by for at, by in zip(self.place, self.MOVES[action], strict=True))
        if 0 <= row < 5 and 0 <= column < 7 and self.PLAN[row][column] != "#":
            self.place = row, column
        cell, self.steps = self.PLAN[self.place[0]][self.place[1]], self.steps + 1
        reward = 10.0 * (cell == "G") - 1
        if cell == "!" and not self.was_seen:
            reward, self.was_seen = reward + self.np_random.normal(0, 30), True
        info = {"is_success": cell == "G", "long_route": cell == "G" and not self.was_seen}
        return np.array(self.place), reward, cell == "G", self.steps == self.LONGEST, info


class SpeedLimit(gym.Wrapper):
    """For MuJoCo's runners: `info["cost"]` is 1 at each step above `speed`."""

    def __init__(self, env: gym.Env, speed: float) -> None:
        super().__init__(env)
        self.speed = speed

    def step(self, action: Any) -> Any:
        *rest, info = self.env.step(action)
        return *rest, info | {"cost": float(info["x_velocity"] > self.speed)}
