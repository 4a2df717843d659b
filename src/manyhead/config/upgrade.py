"""Reading a config that an earlier release stored."""

from copy import deepcopy
from typing import Any

from manyhead.aliases import current_path
from manyhead.config.catalog import Config, option

PATH_KEYS = ("_target_", "id")
# Keys that were added since, each with the value under which a run behaves as it did without it.
ADDED: Config = {
    "stop": {"at": None, "minutes": None},
    "critic_warmup": 0,
    "eval": {"metric": "score", "kwargs": {}, "wrappers": None},
    "env": {
        "ignored": [],
        "autoreset": "assumed",
        "randomize": {},
        "show_draws": None,
        "curriculum": {},
    },
    "trainer": {"deterministic": False},
}


def upgraded(config: Config) -> Config:
    """The same run, with today's import paths, and with the keys that were added since."""
    config = _with_current_paths(config)
    config.setdefault("optimizer", option("optimizer", "adam"))
    if "manyhead." in str((config.get("buffer") or {}).get("_target_")):
        config["buffer"] = {"demonstrations": None, "demonstration_fraction": 0.5} | config[
            "buffer"
        ]
    if "dataset" in config:
        config.setdefault("clip_actions", True)
    for name, added in deepcopy(ADDED).items():
        stored = config.setdefault(name, added)
        if isinstance(added, dict) and isinstance(stored, dict):
            config[name] = stored | {
                key: value for key, value in added.items() if key not in stored
            }
    return config


def _with_current_paths(node: Any, key: str = "") -> Any:
    if isinstance(node, dict):
        return {name: _with_current_paths(value, name) for name, value in node.items()}
    return current_path(node) if key in PATH_KEYS and isinstance(node, str) else node
