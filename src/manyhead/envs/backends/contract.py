"""Holding `reset` and `step` to Gymnasium's contract. Workers import this without torch."""

import reprlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import gymnasium as gym
import numpy as np

from manyhead.envs.backends.backend import numeric
from manyhead.errors import OLD_GYM, EnvError, ManyheadError, SettingError

PLAIN_REWARDS = frozenset({float, np.float64, np.float32})
PLAIN_FLAGS = frozenset({bool, np.bool_})


def require_spaces(env: Any, prefix: str = "") -> None:
    if env is None:
        raise SettingError("The function of env.id returned None. It must return the environment.")
    if any(cls.__module__.startswith("gym.") for cls in type(env).__mro__):
        raise SettingError(
            f"{type(env).__name__} is an environment of the old package gym. {OLD_GYM}"
        )
    for name in (f"{prefix}observation_space", f"{prefix}action_space"):
        if getattr(env, name, None) is None:
            raise SettingError(f"{type(env).__name__} has no {name}. Set it in its __init__.")


def seeded_reset(env: Any, seed: int) -> Any:
    """The first observation."""
    try:
        result = env.reset(seed=seed)
    except TypeError as error:
        if "reset() got an unexpected keyword argument" not in str(error):
            raise
        raise EnvError(
            f"{error}. Define it as reset(self, *, seed=None, options=None), and call "
            "super().reset(seed=seed) in it."
        ) from None
    if not (isinstance(result, tuple) and len(result) == 2):
        raise EnvError("reset() must return (observation, info), as in Gymnasium.")
    return result[0]


def five_values(result: Any) -> tuple[Any, Any, Any, Any, Mapping[Any, Any]]:
    if not (isinstance(result, tuple | list) and len(result) == 5):
        raise EnvError("step() must return (observation, reward, terminated, truncated, info)")
    observation, reward, terminated, truncated, info = result
    if type(info) is not dict and not isinstance(info := {} if info is None else info, Mapping):
        raise EnvError(f"the info is {reprlib.repr(info)}, and must be a dict")
    return observation, reward, terminated, truncated, info


def rewards_of(reward: Any, count: int) -> np.ndarray:
    if (array := numeric(reward, "the reward")).size != count:
        raise EnvError(
            f"the reward has shape {array.shape}, and must be one number for each copy. Add up its "
            "parts, and put each in `info` to have it logged"
        )
    return array.reshape(count).astype(float)


def flags_of(flags: Any, name: str, count: int) -> np.ndarray:
    array = numeric(flags, f"`{name}`")
    if array.size != count or (array.dtype != bool and not np.isin(array, (0, 1)).all()):
        raise EnvError(
            f"`{name}` is {reprlib.repr(flags)}, and must be True or False for each copy"
        )
    return array.reshape(count).astype(bool)


@contextmanager
def another_copy() -> Iterator[None]:
    """Around making an environment that has been made once already."""
    try:
        yield
    except ManyheadError:
        raise
    except Exception as error:
        raise SettingError(
            f"The environment was made once, but a second copy failed ({type(error).__name__}: "
            f"{error}). If a process can hold only one, give each copy its own: env.count=N "
            "env.workers=N. If the machine can run only one: env.count=1 eval.episodes=0."
        ) from None


def distinct_copies(make: Callable[[], gym.Env], count: int) -> list[gym.Env]:
    envs = [make()]
    require_spaces(envs[0])
    if not isinstance(envs[0], gym.Env):
        raise SettingError(
            f"env.id made a {type(envs[0]).__name__}, and not a gymnasium.Env. A function that "
            "makes a vector environment must take the argument num_envs."
        )
    with another_copy():
        envs += [make() for _ in range(count - 1)]
    if len({id(env.unwrapped) for env in envs}) < count:
        raise SettingError("env.id returned the same environment twice. It must make a new one.")
    return envs
