"""A task that only memory can solve."""

from typing import Any

import gymnasium as gym
import numpy as np


class CueRecall(gym.Env):
    """A cue of -1 or 1 shows once. `delay` steps later, naming it pays 1; guessing averages 0.5.

    The observation is the cue, or 0, and whether the answer is due. A `continuous` answer is the
    sign of the action.
    """

    def __init__(self, delay: int = 10, continuous: bool = False) -> None:
        self.delay = delay
        self.observation_space = gym.spaces.Box(-1, 1, (2,))
        self.action_space = gym.spaces.Box(-1, 1, (1,)) if continuous else gym.spaces.Discrete(2)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.time, self.cue = 0, self.np_random.choice((-1, 1))
        return np.array([self.cue, 0], np.float32), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        is_due = self.time == self.delay
        self.time += 1
        reward = float(is_due and (np.ravel(action)[0] > 0) == (self.cue > 0))
        return np.array([0, self.time == self.delay], np.float32), reward, is_due, False, {}
