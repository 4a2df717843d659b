"""Finding the classes that a config names, without letting a stranger's config choose code."""

import importlib
import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from manyhead.config.catalog import Config, flattened
from manyhead.envs.finding import GIVEN
from manyhead.errors import SettingError, Untrusted

TRUSTED: tuple[str, ...] = ("manyhead", "gymnasium", "ale_py", "pettingzoo", "mpe2")
# Of Lightning, its callbacks and the loggers that only write files.
TRUSTED += ("lightning.pytorch.callbacks", "lightning.pytorch.loggers.CSVLogger")
TRUSTED += ("lightning.pytorch.loggers.TensorBoardLogger",)
# Arguments through which a trusted class may write a file or import a module.
REACHING_NAME = re.compile(r"file|path|dir\b|directory|folder|prefix|module|entry_point|\w_id\b")
REACHING_TEXT = re.compile(r"[/\\:]")
FUNCTIONS = ("symmetry.mirror",)  # keys that name one as module:function
SHIPPED_FUNCTIONS = ("manyhead.envs.go1:mirror",)  # the only ones of ours that such a key may name
MODULE_IDS = ("TeamMaker", "TurnsMaker")
ALLOW = "MANYHEAD_ALLOW"
READ_AS_DATA = ("env.kwargs.positions",)


def listed() -> list[str]:
    """The packages and keys in MANYHEAD_ALLOW."""
    return re.findall(r"[^,\s]+", os.environ.get(ALLOW, ""))


@contextmanager
def allowing(names: Collection[str], only: bool = False) -> Iterator[None]:
    """Adds to the list, or with `only` replaces it. Processes that start meanwhile inherit it."""
    before = os.environ.get(ALLOW)
    os.environ[ALLOW] = ",".join([*([] if only else listed()), *names])
    try:
        yield
    finally:
        os.environ.pop(ALLOW, None)
        os.environ.update({} if before is None else {ALLOW: before})


def _within(name: str, prefixes: Collection[str]) -> bool:
    return any(f"{name}.".startswith(f"{prefix}.") for prefix in prefixes)


def require_allowed(module: str, key: str) -> None:
    if not _within(module, [*TRUSTED, *listed()]):
        package = module.split(".")[0]
        raise Untrusted(
            f"{key} names the package '{package}', and loading it would run its code. "
            f"If you trust it, set MANYHEAD_ALLOW={package}",
            package,
        )


def require_allowed_config(config: Config, env_is_typed: bool = False) -> None:
    """Check every name in a stored config before anything is imported."""
    if (module := _env_module(config)) and not env_is_typed:
        require_allowed(module, "env.id")
    named = [(key, node) for key, node in config.items() if isinstance(node, dict)]
    named += _wrappers(config)
    for key in (key for key in FUNCTIONS if flattened(config).get(key)):
        require_allowed(str(flattened(config)[key]).partition(":")[0], key)
    for key, target in flattened(config).items():  # such as those of bodies and callbacks
        if key.endswith("._target_") and key.count(".") == 2 and ".kwargs." not in key:
            require_allowed(str(target), key.removesuffix("._target_"))
    for key, node in named:
        if "_target_" in node:
            require_allowed(str(node["_target_"]).rpartition(".")[0], key)


def require_allowed_arguments(config: Config, typed: Collection[str] = ()) -> None:
    """Before a stored config makes an environment or callback: refuse paths and modules.

    Trusting Gymnasium is not trusting `RecordVideo` with any folder.
    """
    env = config["env"]
    calls = [("env.kwargs", _env_module(config), env.get("kwargs", {}))]
    calls.append(("eval.kwargs", _env_module(config), config.get("eval", {}).get("kwargs") or {}))
    for place, node in _wrappers(config):
        calls.append((place, str(node.pop("_target_", "")), node))
    callbacks = config.get("callbacks")
    for name, node in callbacks.items() if isinstance(callbacks, dict) else ():
        node = {k: v for k, v in as_node(node).items() if k != "monitor"}  # a metric, not a path
        calls.append((f"callbacks.{name}", str(node.pop("_target_", "")), node))
    for place, owner, arguments in calls:
        for key, value in flattened(arguments, f"{place}.").items():
            texts = [leaf for leaf in _leaves(value) if isinstance(leaf, str | bytes)]
            reaches = any(REACHING_NAME.search(key) or REACHING_TEXT.search(str(t)) for t in texts)
            if reaches and not _within(owner, listed()):
                _require_chosen(key, value, [*typed, *READ_AS_DATA], "name a file or code")


def require_allowed_cluster(config: Config, typed: Collection[str]) -> None:
    """What Ray's workers send is unpickled, so whoever picks the cluster picks code."""
    if address := (config.get("collector") or {}).get("address"):
        _require_chosen("collector.address", address, typed, "name a cluster that sends code")


def _require_chosen(key: str, value: Any, typed: Collection[str], danger: str) -> None:
    if not _within(key, [*typed, *listed()]):
        raise Untrusted(
            f"{key} is {value!r}, which may {danger}. If you trust it, set MANYHEAD_ALLOW={key}",
            key,
        )


def _wrappers(config: Config) -> list[tuple[str, Config]]:
    lists = {group: config.get(group, {}).get("wrappers") or [] for group in ("env", "eval")}
    return [(f"{group}.wrappers", dict(as_node(node))) for group in lists for node in lists[group]]


def _leaves(value: Any) -> list[Any]:
    if isinstance(value, dict | list | tuple | set):
        items = value.values() if isinstance(value, dict) else value
        return [leaf for item in items for leaf in _leaves(item)]
    return [value]


def _env_module(config: Config) -> str:
    env_id, maker = str(config["env"]["id"]), str(config["env"].get("_target_"))
    if env_id in GIVEN:  # by this very program, so nothing is imported
        return "manyhead"
    # For PettingZoo, a bare id is a module too.
    return env_id.partition(":")[0] if maker.endswith(MODULE_IDS) else env_id.rpartition(":")[0]


def needed_by(config: Config) -> list[str]:
    """All that must be allowed before this stored config can be used."""
    needed: list[str] = []
    while True:
        try:
            with allowing(needed):
                require_allowed_config(config)
                require_allowed_arguments(config)
                require_allowed_cluster(config, ())
            return needed
        except Untrusted as error:
            if error.name in needed:  # a name that no list can hold
                return needed
            needed.append(error.name)


def allow_option(config: Config) -> list[str]:
    """The words that a suggested command needs in order to use this config, in a fresh shell."""
    with allowing([], only=True):
        needed = needed_by(config)
    return ["--allow", ",".join(needed)] * bool(needed)


def require_all_allowed(config: Config) -> None:
    """As the other checks, but the error names all that the config needs at once."""
    try:
        require_allowed_config(config)
        require_allowed_arguments(config)
    except Untrusted as error:
        names = ",".join(needed_by(config))
        raise Untrusted(f"{str(error).rpartition('=')[0]}={names}", names) from None


def as_node(wrapper: Any) -> Config:
    """A wrapper is a dotted name, or `_target_` with its arguments."""
    return wrapper if isinstance(wrapper, dict) else {"_target_": wrapper}


def locate(node: Config, key: str, base: type | tuple[type, ...]) -> Any:
    """The class that `node` names, which must descend from `base`."""
    module, _, name = str(node.get("_target_", "")).rpartition(".")
    if not module:
        raise SettingError(f"{key} needs a _target_ such as package.module.Class.")
    require_allowed(f"{module}.{name}", key)
    try:
        found = getattr(importlib.import_module(module), name, None)
    except ModuleNotFoundError as error:
        raise SettingError(f"{key}: cannot import {module}.{name}: {error}.") from None
    if not (isinstance(found, type) and issubclass(found, base)):
        expected = (base[0] if isinstance(base, tuple) else base).__name__
        raise SettingError(f"{key}: {module}.{name} is not a subclass of {expected}.")
    return found


def locate_function(text: str, key: str) -> Any:
    """The user's own function `module:name`."""
    module = text.partition(":")[0]
    require_allowed(module, key)
    try:
        found = getattr(importlib.import_module(module), text.partition(":")[2], None)
    except (ModuleNotFoundError, ValueError) as error:
        raise SettingError(f"{key}={text}: {error}.") from None
    if not callable(found) or not (text in SHIPPED_FUNCTIONS or _within(module, listed())):
        raise SettingError(f"{key}={text} must be module:function, for a function of your own.")
    return found
