"""Finding the classes that a config names, without letting a stranger's config choose code."""

import importlib
import os
from typing import Any

from manyhead.errors import SettingError
from manyhead.run.catalog import Config

TRUSTED = ("manyhead", "gymnasium", "ale_py", "pettingzoo", "mpe2")


def allowed_packages() -> list[str]:
    listed = (name.strip() for name in os.environ.get("MANYHEAD_ALLOW", "").split(","))
    return [*TRUSTED, *filter(None, listed)]


def require_allowed(module: str, key: str) -> None:
    if not any(f"{module}.".startswith(f"{package}.") for package in allowed_packages()):
        package = module.split(".")[0]
        raise SettingError(
            f"{key} names the package '{package}', and loading it would run its code. "
            f"If you trust it, set MANYHEAD_ALLOW={package}"
        )


def require_allowed_config(config: Config, env_is_typed: bool = False) -> None:
    """Check every name in a stored config before anything is imported."""
    env_id, is_team = str(config["env"]["id"]), "TeamMaker" in str(config["env"].get("_target_"))
    module = env_id.partition(":")[0] if is_team else env_id.rpartition(":")[0]
    if module and not env_is_typed:
        require_allowed(module, "env.id")
    named = [(key, node) for key, node in config.items() if isinstance(node, dict)]
    named += [("env.wrappers", as_node(node)) for node in config["env"].get("wrappers", [])]
    for key, node in named:
        if "_target_" in node:
            require_allowed(str(node["_target_"]).rpartition(".")[0], key)


def as_node(wrapper: Any) -> Config:
    """A wrapper is a dotted name, or `_target_` with its arguments."""
    return wrapper if isinstance(wrapper, dict) else {"_target_": wrapper}


def locate(node: Config, key: str, base: type | tuple[type, ...]) -> Any:
    """The class that `node` names, which must descend from `base`."""
    module, _, name = str(node.get("_target_", "")).rpartition(".")
    if not module:
        raise SettingError(f"{key} needs a _target_ such as package.module.Class.")
    require_allowed(module, key)
    try:
        found = getattr(importlib.import_module(module), name, None)
    except ModuleNotFoundError as error:
        raise SettingError(f"{key}: cannot import {module}.{name}: {error}.") from None
    if not (isinstance(found, type) and issubclass(found, base)):
        expected = (base[0] if isinstance(base, tuple) else base).__name__
        raise SettingError(f"{key}: {module}.{name} is not a subclass of {expected}.")
    return found
