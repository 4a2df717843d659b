"""Wrappers that make a simulator more like a real robot, for `env.wrappers`."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from manyhead.envs.agents import blank
from manyhead.envs.spec import MASK, Spec
from manyhead.errors import SettingError

HISTORY = "history"


def _neutral(space: spaces.Space) -> Any:
    """The action nearest to 0."""
    action = blank(Spec.of(spaces.Discrete(1), space).actions)
    return action[()] if isinstance(space, spaces.Discrete) else action


class ActionDelay(gym.Wrapper):
    """An action takes effect `delay` steps later. Until the first does, the action nearest 0 acts.

    `delay` is read at each reset, so `env.randomize.delay` can draw it.
    """

    def __init__(self, env: gym.Env, delay: int = 1) -> None:
        super().__init__(env)
        self.delay, self.waiting = delay, list[Any]()
        self.neutral = _neutral(env.action_space)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        if self.delay < 0 or self.delay != int(self.delay):
            raise SettingError(f"ActionDelay: delay={self.delay} must be a whole number of steps.")
        self.waiting = [deepcopy(self.neutral) for _ in range(int(self.delay))]
        return self.env.reset(seed=seed, options=options)

    def step(self, action: Any) -> Any:
        self.waiting.append(action)
        return self.env.step(self.waiting.pop(0))

    def state_dict(self) -> list[Any]:
        return self.waiting

    def load_state_dict(self, state: list[Any]) -> None:
        self.waiting = state


def _boxes(who: str, space: spaces.Space, keys: Sequence[str] | None) -> dict[Any, spaces.Box]:
    """The Boxes of floats among a Dict's `keys`, or a bare one under the key None."""
    parts: dict[Any, Any] = dict(space.spaces) if isinstance(space, spaces.Dict) else {None: space}
    floats = {k: v for k, v in parts.items() if isinstance(v, spaces.Box) and v.dtype.kind == "f"}
    floats.pop(MASK, None)
    if not floats or set(keys or ()) - floats.keys():
        raise SettingError(f"{who} needs a Box of floats, or `keys` of a Dict that are such Boxes.")
    return {key: floats[key] for key in keys or floats}


class ObservationNoise(gym.ObservationWrapper):
    """Adds Gaussian noise of `std`, in the observation's units, to it or to some of its `keys`."""

    def __init__(
        self, env: gym.Env, std: float | list[float], keys: Sequence[str] | None = None
    ) -> None:
        super().__init__(env)
        self.noise_std, self.generator = std, np.random.default_rng()
        self.boxes = _boxes("ObservationNoise", env.observation_space, keys)
        wide = {
            k: spaces.Box(-np.inf, np.inf, v.shape, v.dtype.type) for k, v in self.boxes.items()
        }
        seen: Any = env.observation_space
        self.observation_space = wide.get(None) or spaces.Dict(list((seen.spaces | wide).items()))

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        if seed is not None:
            self.generator = np.random.default_rng([seed, 2])
        return super().reset(seed=seed, options=options)

    def observation(self, observation: Any) -> Any:
        parts = {None: observation} if None in self.boxes else dict(observation)
        for key, box in self.boxes.items():
            noise = self.generator.normal(0, self.noise_std, box.shape)
            parts[key] = (parts[key] + noise).astype(box.dtype)
        return parts.get(None, parts)

    def state_dict(self) -> Any:
        return self.generator.bit_generator.state

    def load_state_dict(self, state: Any) -> None:
        self.generator.bit_generator.state = state


class ObservationHistory(gym.ObservationWrapper):
    """Shows the last `length` observations, oldest first, as one vector.

    A Dict keeps its keys, and gains the key `history`, which is made of its `keys`. At a reset, the
    first observation fills the history. With `actions`, each is followed by the action before it.
    """

    def __init__(
        self, env: gym.Env, length: int, keys: Sequence[str] | None = None, actions: bool = False
    ) -> None:
        super().__init__(env)
        if isinstance(env.observation_space, spaces.Dict) and not keys:
            raise SettingError(
                "ObservationHistory needs `keys`, so that no privileged one is shown."
            )
        self.length, self.past = length, list[np.ndarray]()
        self.boxes = _boxes("ObservationHistory", env.observation_space, keys)
        self.actions, self.action = actions, _neutral(env.action_space)
        size = length * sum(
            map(spaces.flatdim, [*self.boxes.values(), *[env.action_space] * actions])
        )
        history = spaces.Box(-np.inf, np.inf, (size,))
        seen: Any = env.observation_space
        self.observation_space = (
            history if None in self.boxes else spaces.Dict([*seen.items(), (HISTORY, history)])
        )

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        self.past, self.action = [], _neutral(self.action_space)
        return super().reset(seed=seed, options=options)

    def step(self, action: Any) -> Any:
        self.action = deepcopy(action)
        return super().step(action)

    def observation(self, observation: Any) -> Any:
        parts = [observation if key is None else observation[key] for key in self.boxes]
        parts += [spaces.flatten(self.action_space, self.action)] if self.actions else []
        now = np.concatenate([np.ravel(part) for part in parts]).astype(np.float32)
        self.past = [*self.past[1:], now] if self.past else [now] * self.length
        history = np.concatenate(self.past)
        return history if None in self.boxes else {**observation, HISTORY: history}

    def state_dict(self) -> list[np.ndarray]:
        return self.past

    def load_state_dict(self, state: list[np.ndarray]) -> None:
        self.past = state
