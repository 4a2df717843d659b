"""Gymnasium wrappers for `env.wrappers`."""

from typing import Any

import gymnasium as gym
import numpy as np

from manyhead.envs.backends.backend import numeric
from manyhead.envs.spec import MASK, Spec, without_keys
from manyhead.errors import EnvError, SettingError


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


class SplitEntries(gym.ObservationWrapper):
    """Moves some entries of a vector to the key `hidden`, for `env.privileged=[hidden]`."""

    def __init__(self, env: gym.Env, hidden: list[int]) -> None:
        super().__init__(env)
        space: Any = env.observation_space
        self.parts = {"observation": np.delete(np.arange(space.shape[0]), hidden), "hidden": hidden}
        self.observation_space = gym.spaces.Dict(
            {
                key: gym.spaces.Box(space.low[part], space.high[part], dtype=space.dtype)
                for key, part in self.parts.items()
            }
        )

    def observation(self, observation: Any) -> Any:
        return {key: observation[part] for key, part in self.parts.items()}


class IgnoreKeys(gym.Wrapper):
    """`env.ignored`. Only the space changes, because a key that it lacks is never read."""

    def __init__(self, env: gym.Env, keys: Any) -> None:
        super().__init__(env)
        self.observation_space = without_keys(env.observation_space, keys)


class ActionMask(gym.Wrapper):
    """Puts `info["action_mask"]`, or the result of `action_masks()`, in the observation."""

    def __init__(self, env: gym.Env) -> None:
        super().__init__(env)
        options = sum(Spec.of(gym.spaces.Discrete(1), env.action_space).choices)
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
        if MASK not in info and not self.env.has_wrapper_attr("action_masks"):
            raise EnvError(f"ActionMask needs info['{MASK}'], or a method action_masks().")
        mask = info[MASK] if MASK in info else self.env.get_wrapper_attr("action_masks")()
        return {"observation": observation, MASK: flat_mask(mask)}


def flat_mask(mask: Any) -> np.ndarray:
    """From one array, or from one for each choice, as the `sample` of a space takes it."""
    if isinstance(mask, dict):
        mask = [mask[key] for key in sorted(mask)]
    if isinstance(mask, list | tuple) and not all(map(np.isscalar, mask)):
        return np.concatenate([flat_mask(part) for part in mask])
    return (np.ravel(numeric(mask, "The action mask")) != 0).astype(np.int8)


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
