"""Checking settings against the annotated keyword arguments of a constructor."""

from functools import cache
from inspect import Parameter, signature
from typing import Any, get_type_hints

from pydantic import ConfigDict, TypeAdapter, ValidationError

from manyhead.errors import SettingError, did_you_mean

LABELS = ("_target_", "name")  # keys that are about a piece, not for it
FINITE = ConfigDict(allow_inf_nan=False, arbitrary_types_allowed=True)


def parameters_of(cls: type) -> dict[str, tuple[Any, Any]]:
    """Each keyword-only argument's annotation and default; `**` leads to the parent's."""
    found: dict[str, tuple[Any, Any]] = {}
    for ancestor in cls.__mro__:
        if (constructor := vars(ancestor).get("__init__")) is None or ancestor is object:
            continue
        hints = get_type_hints(constructor, include_extras=True)
        parameters = signature(constructor).parameters.values()
        for parameter in parameters:
            if parameter.kind is Parameter.KEYWORD_ONLY:
                # In a config, a body is a node with a _target_, which `bind` checks.
                hint = Any if parameter.name == "body" else hints.get(parameter.name, Any)
                found.setdefault(parameter.name, (hint, parameter.default))
        if all(parameter.kind is not Parameter.VAR_KEYWORD for parameter in parameters):
            break
    return found


@cache
def keywords(cls: type) -> dict[str, tuple[TypeAdapter, bool]]:
    """Each key's validator, and whether the key is required."""
    return {
        name: (TypeAdapter(hint, config=FINITE), default is Parameter.empty)
        for name, (hint, default) in parameters_of(cls).items()
    }


def checked(cls: type, values: dict[str, Any], prefix: str) -> dict[str, Any]:
    """`values` as `cls` takes them. `prefix` is their place in the config, such as `algo.`."""
    known = keywords(cls)
    values = {key: value for key, value in values.items() if key in known or key not in LABELS}
    for key in values.keys() - known.keys():
        hint = did_you_mean(prefix + key, [prefix + name for name in known]) if known else ""
        if "kwargs" in known and not hint.startswith("Did"):
            hint = f"For an argument of its constructor, write {prefix}kwargs.{key}."
        raise SettingError(f"{prefix}{key} is not a setting of {cls.__name__}. {hint}".strip())
    for key, (_, required) in known.items():
        if required and key not in values:
            raise SettingError(f"{prefix}{key} is missing, and {cls.__name__} needs it.")
    return {key: converted(cls, key, value, prefix) for key, value in values.items()}


def converted(cls: type, name: str, value: Any, prefix: str) -> Any:
    """The value of one of the keyword arguments of `cls`, as it takes it."""
    key = prefix + name
    try:
        result = keywords(cls)[name][0].validate_python(value)
    except ValidationError as error:
        reasons = dict.fromkeys(
            item["msg"].removeprefix("Input should be ") for item in error.errors()
        )
        raise SettingError(
            f"{key}={value} is refused: it should be {', or '.join(reasons)}."
        ) from None
    if isinstance(value, bool) and not isinstance(result, bool):
        raise SettingError(f"{key}={str(value).lower()} is refused: it should be a number.")
    return result
