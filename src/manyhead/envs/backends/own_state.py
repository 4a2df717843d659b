"""The state of an environment and its wrappers. Workers import this without torch."""

import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorWrapper
from gymnasium.wrappers.utils import RunningMeanStd

# Those that a reset and the actions since bring back, and recorders, which change nothing.
NOT_SAVED = ("TimeLimit", "OrderEnforcing", "PassiveEnvChecker", "Record", "Render", "HumanRender")
KNOWN_TO_RESET = ("gymnasium.", "ale_py.", "manyhead.")  # a seed fixes their whole episode
MOMENTS, QUEUE = "running moments", "queue"
LONGEST_LIST = 1000


def layers_of(env: Any) -> Iterator[Any]:
    """Each wrapper from the outermost, and then the environment."""
    yield env
    if isinstance(env, gym.Wrapper | VectorWrapper):
        yield from layers_of(env.env)


def stateful_wrappers(env: Any) -> list[Any]:
    """Gymnasium's wrappers that may hold state, and any other with a `load_state_dict` method."""
    *wrappers, _ = layers_of(env)
    return [
        each
        for each in wrappers
        if hasattr(type(each), "load_state_dict")
        or type(each).__module__.startswith("gymnasium.")
        and not type(each).__name__.startswith(NOT_SAVED)
    ]


def save_wrappers(wrappers: list[Any]) -> list[Any]:
    return [
        deepcopy(each.state_dict()) if hasattr(type(each), "load_state_dict") else _data_in(each)
        for each in wrappers
    ]


def load_wrappers(wrappers: list[Any], states: list[Any]) -> None:
    for each, state in zip(wrappers, deepcopy(states), strict=False):
        if hasattr(type(each), "load_state_dict"):
            each.load_state_dict(state)
        else:
            vars(each).update({k: _unpacked(v) for k, v in state.items() if k in vars(each)})


def _data_in(holder: Any) -> dict[str, Any]:
    """Copies of the attributes that are numbers, or containers of them."""
    data = {}
    for name, value in vars(holder).items():
        with suppress(TypeError):
            data[name] = _packed(value)
    return data


def _packed(value: Any) -> Any:
    if isinstance(value, RunningMeanStd):
        return {MOMENTS: _data_in(value)}
    if isinstance(value, deque):
        return {QUEUE: _packed(list(value)), "maxlen": value.maxlen}
    if type(value) is dict:
        return {key: _packed(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_packed, value))
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
        return value.copy()
    if value is None or type(value) in (bool, int, float):
        return value
    raise TypeError


def _unpacked(value: Any) -> Any:
    if type(value) is dict and MOMENTS in value:
        vars(moments := RunningMeanStd()).update(value[MOMENTS])
        return moments
    if type(value) is dict and QUEUE in value:
        return deque(value[QUEUE], value["maxlen"])
    return value


def fingerprints(env: Any) -> dict[str, int]:
    """A checksum of each numeric attribute of the user's own classes, by `Class.attribute`."""
    return {
        f"{type(layer).__name__}.{name}": zlib.crc32(content)
        for layer in layers_of(env)
        if not type(layer).__module__.startswith(KNOWN_TO_RESET)
        for name, value in vars(layer).items()
        if not name.startswith("_np_random") and (content := _bytes_of(value)) is not None
    }


def _bytes_of(value: Any) -> bytes | None:
    if isinstance(value, np.random.Generator):
        return repr(value.bit_generator.state).encode()
    if isinstance(value, np.ndarray | np.generic):
        return value.tobytes() if value.dtype.kind in "biuf" else None
    if isinstance(value, list | tuple | deque | dict):
        items = list(value.values() if isinstance(value, dict) else value)[-LONGEST_LIST:]
        plain = (item for item in items if not isinstance(item, list | tuple | deque | dict))
        return b"%d:" % len(value) + b"".join(_bytes_of(item) or b"" for item in plain)
    return repr(value).encode() if isinstance(value, int | float) else None


def _time_limits(env: gym.Env) -> list[Any]:
    return [layer for layer in layers_of(env) if isinstance(layer, gym.wrappers.TimeLimit)]


def save_own(env: Any) -> dict[str, Any]:
    """Of one with `state_dict` and `load_state_dict`, with what Gymnasium keeps on its behalf."""
    return {
        "state": deepcopy(env.unwrapped.state_dict()),
        "generator": env.unwrapped.np_random.bit_generator.state,
        "elapsed": [limit._elapsed_steps for limit in _time_limits(env)],
        "wrappers": save_wrappers(stateful_wrappers(env)),
    }


def load_own(env: Any, saved: dict[str, Any]) -> None:
    env.unwrapped.load_state_dict(saved["state"])
    env.unwrapped.np_random.bit_generator.state = saved["generator"]
    for limit, elapsed in zip(_time_limits(env), saved.get("elapsed", ()), strict=True):
        limit._elapsed_steps = elapsed
    load_wrappers(stateful_wrappers(env), saved.get("wrappers", []))
