"""The two-step game of Rashid et al. 2018, section 5, with PettingZoo's parallel interface."""

from typing import Any

import numpy as np
from gymnasium import spaces

PAYOFFS = np.array([[[7, 7], [7, 7]], [[0, 1], [1, 8]]], float)  # by game, then by each action


class TwoStep:
    """The first agent's first action picks a game, which both then play once.

    The second game pays most, but its values are no sum of one term for each agent.
    """

    metadata = {"name": "two_step"}
    possible_agents = ["first", "second"]
    state_space = spaces.Discrete(3)

    def observation_space(self, agent: str) -> spaces.Space:
        return self.state_space

    def action_space(self, agent: str) -> spaces.Space:
        return spaces.Discrete(2)

    def state(self) -> int:
        return self.stage

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[Any, Any]:
        self.stage, self.agents = 0, list(self.possible_agents)
        return self._for_each(self.stage), self._for_each({})

    def step(self, actions: dict[str, int]) -> tuple[Any, ...]:
        first, second = (int(actions[agent]) for agent in self.possible_agents)
        if is_last := self.stage > 0:
            reward, self.agents = PAYOFFS[self.stage - 1, first, second], []
        else:
            reward, self.stage = 0.0, 1 + first
        return tuple(map(self._for_each, (self.stage, reward / 2, is_last, False, {})))

    def _for_each(self, value: Any) -> dict[str, Any]:
        return dict.fromkeys(self.possible_agents, value)

    def close(self) -> None:
        """It holds nothing."""


parallel_env = TwoStep
