"""Contextual bandits: episodes of one step, whose info holds the expected reward forgone."""

from abc import ABC, abstractmethod
from typing import Any

import gymnasium as gym
import numpy as np

from manyhead.envs.spec import ITEMS


class Bandit(gym.Env, ABC):
    noise = 0.01

    @abstractmethod
    def draw(self) -> tuple[Any, np.ndarray]:
        """A context, and each arm's expected reward in it."""

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.context, self.means = self.draw()
        return self.context, {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        mean = float(self.means[action])
        reward = mean + self.noise * self.np_random.standard_normal()
        return self.context, reward, True, False, {"regret": float(self.means.max()) - mean}


class LinearBandit(Bandit):
    """Each arm pays the context times unit weights of its own, which `problem` seeds.

    With `items`, each arm has a context of its own, and all share the weights.
    """

    def __init__(self, arms: int = 4, size: int = 8, items: bool = False, problem: int = 0) -> None:
        weights = np.random.default_rng(problem).standard_normal((1 if items else arms, size))
        self.weights = weights / np.linalg.norm(weights, axis=1, keepdims=True)
        self.items, self.shape = items, (arms, size) if items else (size,)
        box = gym.spaces.Box(-np.inf, np.inf, self.shape)
        self.observation_space = gym.spaces.Dict({ITEMS: box}) if items else box
        self.action_space = gym.spaces.Discrete(arms)

    def draw(self) -> tuple[Any, np.ndarray]:
        context = self.np_random.normal(0, 1 / 3, self.shape).astype(np.float32)
        return {ITEMS: context} if self.items else context, (context * self.weights).sum(-1)


class WheelBandit(Bandit):
    """Arm 0 pays 1.2 and the rest 1, but beyond `radius` the arm of the context's quadrant pays 50.

    Riquelme, Tucker and Snoek 2018.
    """

    def __init__(self, radius: float = 0.5) -> None:
        self.radius = radius
        self.observation_space = gym.spaces.Box(-1, 1, (2,))
        self.action_space = gym.spaces.Discrete(5)

    def draw(self) -> tuple[Any, np.ndarray]:
        distance, turn = np.sqrt(self.np_random.random()), self.np_random.random()
        means = np.array([1.2, 1, 1, 1, 1])
        if distance >= self.radius:
            means[1 + int(4 * turn)] = 50
        angle = 2 * np.pi * turn
        return (distance * np.array([np.cos(angle), np.sin(angle)])).astype(np.float32), means
