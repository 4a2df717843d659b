"""Gymnasium wrappers for `env.wrappers`."""

from typing import Any

import gymnasium as gym
import numpy as np

from manyhead.envs.spec import MASK, Spec
from manyhead.errors import SettingError


class KeepEntries(gym.ObservationWrapper):
    """Shows only some entries of a vector observation."""

    def __init__(self, env: gym.Env, entries: list[int]) -> None:
        super().__init__(env)
        self.entries = list(entries)
        space: Any = env.observation_space
        low, high = space.low[self.entries], space.high[self.entries]
        self.observation_space = gym.spaces.Box(low, high, dtype=space.dtype)

    def observation(self, observation: Any) -> Any:
        return observation[self.entries]


class ActionMask(gym.Wrapper):
    """Puts `info["action_mask"]`, or the result of `action_masks()`, in the observation."""

    def __init__(self, env: gym.Env) -> None:
        super().__init__(env)
        options = sum(Spec.of(env.observation_space, env.action_space).choices)
        self.observation_space = gym.spaces.Dict(
            {"observation": env.observation_space, MASK: gym.spaces.MultiBinary(options)}
        )

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        return self._with_mask(observation, info), info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return self._with_mask(observation, info), reward, terminated, truncated, info

    def _with_mask(self, observation: Any, info: dict[str, Any]) -> dict[str, Any]:
        mask = info[MASK] if MASK in info else self.env.get_wrapper_attr("action_masks")()
        return {"observation": observation, MASK: np.ravel(mask).astype(np.int8)}


class FixAction(gym.ActionWrapper):
    """Overrules one key of a Dict action: for example, to silence one agent of a team."""

    def __init__(self, env: gym.Env, key: str, value: Any) -> None:
        super().__init__(env)
        keys = getattr(env.action_space, "spaces", {})
        if key not in keys:
            raise SettingError(f"FixAction: the action has no key '{key}'.")
        self.fixed = {key: np.array(value, keys[key].dtype)[()]}

    def action(self, action: Any) -> Any:
        return action | self.fixed
