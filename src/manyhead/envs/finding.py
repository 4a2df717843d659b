"""From `env.id` to what makes the environment."""

import importlib
import inspect
import sys
import uuid
from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium as gym
from gymnasium.vector import VectorEnv

from manyhead.errors import OLD_GYM, SettingError, did_you_mean

GIVEN: dict[str, Callable[..., Any]] = {}  # what this process was passed from Python, by its id
UNNAMED = "#"  # in the id of one that cannot be imported
# A stored config may name their environments, so it must not be able to call their functions.
LIBRARIES = ("manyhead", "gymnasium", "ale_py", "pettingzoo", "mpe2", "lightning")


def id_of(source: Any) -> str:
    """The id of a class or function that was passed from Python."""
    if isinstance(source, str):
        return source
    if not callable(source):
        raise SettingError(
            "env.id takes an id, a class, or a function that makes a new environment. It cannot "
            f"take an object of type {type(source).__name__}, because a run needs several copies."
        )
    module, name = source.__module__, getattr(source, "__name__", type(source).__name__)
    if getattr(sys.modules.get(module), name, None) is not source:
        name += UNNAMED + uuid.uuid4().hex[:8]
    GIVEN[f"{module}:{name}"] = source
    return f"{module}:{name}"


def find(env_id: str) -> Any:
    """The registered entry for `Id-v0` or `module:Id-v0`, or the callable `module:name`."""
    if env_id in GIVEN:
        return GIVEN[env_id]
    module_name, _, name = env_id.rpartition(":")
    if UNNAMED in name:
        raise SettingError(
            f"env.id={env_id} was passed from Python and cannot be imported. Define it at the top "
            "of a module, and add env.id=MODULE:NAME."
        )
    if (
        "/" in module_name
        or "\\" in module_name
        or module_name.endswith(".py")
        or module_name[:1] == "."
    ):
        raise SettingError(
            f"env.id={env_id}: write a module's name and not a file, as in my_env:{name}."
        )
    makers = {}
    if module_name:
        try:
            members = vars(importlib.import_module(module_name))
        except ModuleNotFoundError as error:
            raise SettingError(f"env.id={env_id}: {error}.") from None
        if any(c.__module__.startswith("gym.") for c in getattr(members.get(name), "__mro__", ())):
            raise SettingError(f"env.id={env_id} is a class of the old package gym. {OLD_GYM}")
        makers = {k: v for k, v in members.items() if _is_maker(v, module_name.split(".")[0])}
        if name in makers:
            return makers[name]
        if name in members and name not in gym.registry:
            raise SettingError(
                f"env.id={env_id} must be a subclass of gymnasium.Env, or a function of your own "
                "that is defined in that package."
            )
    if name not in gym.registry:
        hint = did_you_mean(name, {*makers, *gym.registry})
        if "." in name and not module_name:
            hint = "Write a colon before a class, as in {}:{}.".format(*name.rsplit(".", 1))
        raise SettingError(f"env.id={env_id}: no such environment class or id. {hint}")
    return gym.registry[name]


def _is_maker(value: Any, package: str) -> bool:
    if isinstance(value, type) and issubclass(value, gym.Env | VectorEnv):
        return True
    is_own = callable(value) and str(getattr(value, "__module__", "")).split(".")[0] == package
    return package not in LIBRARIES and (is_own or isinstance(value, partial))


def makes_vectors(source: Any) -> bool:
    if isinstance(source, type):
        return issubclass(source, VectorEnv)
    return callable(source) and "num_envs" in inspect.signature(source).parameters
