"""MinAtar's games (Young and Tian 2019), with episodes that depend on their seed alone."""

from typing import Any

import gymnasium as gym
import numpy as np

from manyhead.extras import require_extra


class MinAtar(gym.Env):
    """The minimal action set. The package's own adapter carries a sticky action over resets."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}

    def __init__(self, game: str, render_mode: str | None = None) -> None:
        require_extra("minatar")
        from minatar import Environment

        self.make_game, self.render_mode = lambda: Environment(game), render_mode
        self.game = self.make_game()
        self.actions = self.game.minimal_action_set()
        self.action_space = gym.spaces.Discrete(len(self.actions))
        self.observation_space = gym.spaces.Box(0, 1, self.game.state_shape(), np.uint8)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.game = self.make_game()
        self.game.seed(int(self.np_random.integers(2**31)))
        self.game.reset()
        return self.game.state().astype(np.uint8), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        reward, terminated = self.game.act(self.actions[action])
        return self.game.state().astype(np.uint8), reward, terminated, False, {}

    def render(self) -> Any:
        """Each kind of object in its own shade of grey."""
        planes = self.game.state()
        shades = (planes * np.linspace(80, 255, planes.shape[-1])).max(-1).astype(np.uint8)
        return np.dstack([shades.repeat(32, 0).repeat(32, 1)] * 3)
