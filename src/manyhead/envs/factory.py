"""Constructing one simulator with its wrappers. Workers import this without torch."""

from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import Any

from manyhead.errors import SettingError

# By the start of an entry point: the extra that brings its simulator, and that extra's modules.
EXTRAS = {
    "gymnasium.envs.mujoco": ("mujoco", ["mujoco", "imageio"]),
    "gymnasium.envs.box2d": ("box2d", ["Box2D", "pygame"]),
    "ale_py": ("atari", ["ale_py"]),
    "envpool": ("envpool", ["envpool"]),
    "minatar": ("minatar", ["minatar"]),
}


def require_extra(entry_point: str) -> None:
    for start, (extra, modules) in EXTRAS.items():
        if entry_point.startswith(start) and not all(map(find_spec, modules)):
            raise SettingError(
                f"This environment needs the '{extra}' extra. In a clone of manyhead, run: "
                f"pip install -c constraints.txt '.[{extra}]'"
            )


def make_single(
    constructor: Callable[..., Any], kwargs: dict[str, Any], wrappers: Sequence[Callable[..., Any]]
) -> Any:
    env = construct("env.kwargs", constructor, **kwargs)
    for wrapper in wrappers:
        env = construct("env.wrappers", wrapper, env)
    return env


def construct(key: str, constructor: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    try:
        return constructor(*args, **kwargs)
    except TypeError as error:
        if "__init__()" not in str(error) and "takes no arguments" not in str(error):
            raise  # not about the arguments: the traceback is of use
        raise SettingError(f"{key}: {error}") from None
