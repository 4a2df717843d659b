"""Writing a config that a user can train, edit and override."""

import shlex
from pathlib import Path

from manyhead.config.catalog import CONF, Config, options
from manyhead.config.yaml_files import as_hydra_yaml
from manyhead.errors import SettingError
from manyhead.files import replacing


def write_preset(values: Config, path: Path, comment: str) -> str:
    """Write dotted `values` as a primary config, and return the command that trains it.

    It holds only what differs from its groups' defaults, so `env=` and the rest can still be given.
    """
    choices = {key: value for key, value in values.items() if options(key)} | {"tuned": "none"}
    overrides = [{f"override {group}": choice} for group, choice in choices.items()]
    config: Config = {"defaults": ["train", "_self_", *overrides]}
    for key in (key for key in values if key not in choices):
        *sections, name = key.split(".")
        node = config
        for section in sections:
            node = node.setdefault(section, {})
        node[name] = values[key]
    return shlex.join(_write(config, path, comment))


def write_whole_config(config: Config, path: Path, comment: str) -> list[str]:
    """Write a run's every value as a primary config, and return the words that train it."""
    return _write({"defaults": ["launch", "_self_"]} | config, path, comment)


def _write(config: Config, path: Path, comment: str) -> list[str]:
    if path.suffix != ".yaml" or (CONF / path.name).exists():
        raise SettingError(f"{path}: Hydra needs a name that ends in .yaml and is none of our own.")
    with replacing(path) as file:
        file.write(f"# {comment}\n{as_hydra_yaml(config)}".encode())
    return ["manyhead", "train", "--config-dir", str(path.parent), "--config-name", path.stem]
