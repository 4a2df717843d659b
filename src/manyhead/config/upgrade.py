"""Reading a config that an earlier release stored."""

from typing import Any

from manyhead.aliases import current_path
from manyhead.config.catalog import Config, option

PATH_KEYS = ("_target_", "id")


def upgraded(config: Config) -> Config:
    """The same run, with today's import paths, and with the keys that were added since."""
    config = _with_current_paths(config)
    config.setdefault("optimizer", option("optimizer", "adam"))
    config.setdefault("stop", {"at": None, "minutes": None})
    config.setdefault("critic_warmup", 0)
    config.setdefault("eval", {}).setdefault("metric", "score")
    return config


def _with_current_paths(node: Any, key: str = "") -> Any:
    if isinstance(node, dict):
        return {name: _with_current_paths(value, name) for name, value in node.items()}
    return current_path(node) if key in PATH_KEYS and isinstance(node, str) else node
