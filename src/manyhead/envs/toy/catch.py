"""A small task that is seen only as pixels."""

from typing import Any

import gymnasium as gym
import numpy as np

SIDE = 8


class Catch(gym.Env):
    """A ball falls from a random column. Pays 1 if the paddle is under it, and -1 if not."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 4}
    observation_space = gym.spaces.Box(0, 255, (SIDE, SIDE, 1), np.uint8)
    action_space = gym.spaces.Discrete(3, start=-1)

    def __init__(self, render_mode: str | None = None) -> None:
        self.render_mode = render_mode

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.row, self.column, self.paddle = 0, int(self.np_random.integers(SIDE)), SIDE // 2
        return self._screen(), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self.row, self.paddle = self.row + 1, min(max(self.paddle + int(action), 0), SIDE - 1)
        has_landed = self.row == SIDE - 1
        reward = (1.0 if self.paddle == self.column else -1.0) if has_landed else 0.0
        return self._screen(), reward, has_landed, False, {}

    def _screen(self) -> np.ndarray:
        screen = np.zeros((SIDE, SIDE, 1), np.uint8)
        screen[self.row, self.column] = screen[-1, self.paddle] = 255
        return screen

    def render(self) -> Any:
        return self._screen().repeat(32, 0).repeat(32, 1).repeat(3, 2)
