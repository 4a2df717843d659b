"""Saving an environment that has `state_dict` and `load_state_dict` methods of its own."""

from copy import deepcopy
from typing import Any

import gymnasium as gym


def _time_limits(env: gym.Env) -> list[Any]:
    inner = _time_limits(env.env) if isinstance(env, gym.Wrapper) else []
    return [env, *inner] if isinstance(env, gym.wrappers.TimeLimit) else inner


def save_own(env: Any) -> dict[str, Any]:
    """The environment's state, with the parts that Gymnasium keeps on its behalf."""
    return {
        "state": deepcopy(env.unwrapped.state_dict()),
        "generator": env.unwrapped.np_random.bit_generator.state,
        "elapsed": [limit._elapsed_steps for limit in _time_limits(env)],
    }


def load_own(env: Any, saved: dict[str, Any]) -> None:
    env.unwrapped.load_state_dict(saved["state"])
    env.unwrapped.np_random.bit_generator.state = saved["generator"]
    for limit, elapsed in zip(_time_limits(env), saved["elapsed"], strict=True):
        limit._elapsed_steps = elapsed
