"""Constructing one simulator with its wrappers. Workers import this without torch."""

from collections.abc import Callable, Sequence
from typing import Any

from manyhead.errors import SettingError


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
    except ImportError as error:  # of a package that only this environment needs
        raise SettingError(f"The environment cannot be made: {error}") from None
    except TypeError as error:
        signs = ("__init__()", "takes no arguments", "unexpected keyword argument", "required")
        if not any(sign in str(error) for sign in signs):
            raise  # not about the arguments: the traceback is of use
        raise SettingError(f"{key}: {error}") from None
