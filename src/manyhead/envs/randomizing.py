"""`env.randomize`: attributes of the environment that are drawn for each episode."""

from collections.abc import Mapping
from copy import deepcopy
from functools import reduce
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from manyhead.errors import SettingError, did_you_mean

DRAWS, OWN = "randomized", "observation"  # keys of the observation, when the draws are shown
Ranges = dict[str, tuple[Any, Any]]
_USERS: WeakValueDictionary[int, gym.Wrapper] = WeakValueDictionary()  # by the address written to
_HELD: WeakKeyDictionary[gym.Wrapper, list[Any]] = WeakKeyDictionary()


def ranges_of(nested: Mapping[str, Any], prefix: str = "") -> Ranges:
    """By dotted name. One number stands for a range of no width, and null for no change."""
    ranges: Ranges = {}
    for key, value in nested.items():
        if isinstance(value, Mapping):
            ranges |= ranges_of(value, f"{prefix}{key}.")
        elif value is not None:
            pair = tuple(value) if isinstance(value, list | tuple) else (value, value)
            is_numbers = len(pair) == 2 and all(type(end) in (int, float) for end in pair)
            if not (is_numbers and -np.inf < pair[0] <= pair[1] < np.inf):
                raise SettingError(f"env.randomize.{prefix}{key} must be [LOW,HIGH], or a number.")
            ranges[f"{prefix}{key}"] = pair
    return ranges


class Randomize(gym.Wrapper):
    """Draws each attribute uniformly, from the episode's seed, before the reset.

    A whole number between whole bounds stays whole. For an array, such as MuJoCo's
    `model.body_mass`, the draw is a factor on its original values.
    """

    def __init__(self, env: gym.Env, ranges: Ranges, shows: bool) -> None:
        super().__init__(env)
        self.ranges, self.shows = ranges, shows
        self.originals = {name: deepcopy(self._get(name)) for name in ranges}
        for name, value in self.originals.items():
            if isinstance(value, np.ndarray) and not (value.dtype.kind == "f" and value.any()):
                raise SettingError(
                    f"env.randomize.{name}: the draw is a factor on an array, so the array must "
                    "hold floats that are not all 0."
                )
        self._require_unshared()
        self.generator = np.random.default_rng()
        if shows:
            seen = env.observation_space
            parts = list(seen.items()) if isinstance(seen, spaces.Dict) else [(OWN, seen)]
            draws: Any = {name: spaces.Box(-np.inf, np.inf, (1,)) for name in ranges}
            self.observation_space = spaces.Dict([*parts, (DRAWS, spaces.Dict(draws))])

    def _require_unshared(self) -> None:
        """A draw that is written into an object of all the copies would change every episode."""
        held = _HELD[self] = []  # kept, so that no other object gets their addresses
        for name, original in self.originals.items():
            is_array = isinstance(original, np.ndarray)
            if is_array or "." in name:
                holder = self._find(name if is_array else name.rpartition(".")[0])
                held.append(holder)
                first = _USERS.setdefault(holder.ctypes.data if is_array else id(holder), self)
                if first.unwrapped is not self.unwrapped:
                    raise SettingError(
                        f"env.randomize.{name}: all copies of the environment share the object "
                        "that holds it. Make a new one for each copy, in the constructor."
                    )

    def _find(self, name: str) -> Any:
        first, *rest = name.split(".")
        return reduce(getattr, rest, self.env.get_wrapper_attr(first))

    def _get(self, name: str) -> Any:
        try:
            value = self._find(name)
        except AttributeError:
            first = name.partition(".")[0]
            hint = did_you_mean(first, [key for key in vars(self.unwrapped) if key[0] != "_"])
            raise SettingError(f"env.randomize: there is no attribute '{name}'. {hint}") from None
        if "._" in f".{name}" or not isinstance(value, int | float | np.number | np.ndarray):
            raise SettingError(f"env.randomize: '{name}' must be a public number or NumPy array.")
        return value

    def _set(self, name: str, draw: float) -> None:
        owner, _, last = name.rpartition(".")
        if isinstance(original := self.originals[name], np.ndarray):
            self._get(name)[...] = original * draw
        elif owner:
            setattr(self._find(owner), last, draw)
        else:
            self.env.set_wrapper_attr(name, draw, force=False)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        if seed is not None:  # a stream of its own, unrelated to the one that the environment gets
            self.generator = np.random.default_rng([seed, 1])
        self.draws = {}
        for name, (low, high) in self.ranges.items():
            is_whole = all(isinstance(each, int) for each in (low, high, self.originals[name]))
            draw = (
                self.generator.integers(low, high + 1)
                if is_whole
                else self.generator.uniform(low, high)
            )
            self.draws[name] = int(draw) if is_whole else float(draw)
            self._set(name, self.draws[name])
        drawn = {name: deepcopy(self._get(name)) for name in self.ranges}
        observation, info = self.env.reset(seed=seed, options=options)
        for name in (name for name in drawn if not np.array_equal(drawn[name], self._get(name))):
            raise SettingError(f"env.randomize.{name} has no effect: reset() overwrites it.")
        return self._shown(observation), info

    def step(self, action: Any) -> Any:
        result = self.env.step(action)
        return (self._shown(result[0]), *result[1:]) if self.shows else result

    def _shown(self, observation: Any) -> Any:
        if not self.shows:
            return observation
        is_dict = isinstance(self.env.observation_space, spaces.Dict)
        return {**(observation if is_dict else {OWN: observation}), DRAWS: self.draws}
