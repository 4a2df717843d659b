"""Reading a config that an earlier release stored."""

from typing import Any

from manyhead.aliases import current_path
from manyhead.config.catalog import Config

PATH_KEYS = ("_target_", "id")


def upgraded(config: Config) -> Config:
    """The same run, with today's import paths."""
    return _with_current_paths(config)


def _with_current_paths(node: Any, key: str = "") -> Any:
    if isinstance(node, dict):
        return {name: _with_current_paths(value, name) for name, value in node.items()}
    return current_path(node) if key in PATH_KEYS and isinstance(node, str) else node
