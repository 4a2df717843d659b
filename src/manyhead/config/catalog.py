"""What the built-in configs offer, and what fits what. Imports neither torch nor Hydra."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

Config = dict[str, Any]

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries conf/ inside the package; a clone has it at the top.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"
PIECES = ("net", "actor", "critic", "measure", "exploration", "buffer", "collector")
FEATURES = ("constraint", "bonus", "symmetry")  # groups whose options are extensions
TYPED = "typed"  # the entry in which `compose` lists the keys of its overrides, for `train`


def read_yaml(path: Path) -> Any:
    return yaml.load(path.read_bytes(), yaml.CSafeLoader)


def options(group: str) -> list[str]:
    return sorted(path.stem for path in (CONF / group).glob("*.yaml"))


def option(group: str, name: str) -> Config:
    """One built-in piece, with the options that it extends merged in."""
    values = read_yaml(CONF / group / f"{name}.yaml")
    parents = [parent for parent in values.pop("defaults", []) if parent != "_self_"]
    return {
        key: value for parent in parents for key, value in option(group, parent).items()
    } | values


@cache
def owners(group: str) -> dict[str, list[str]]:
    """For each key of a group of pieces, the options that have it."""
    found: dict[str, list[str]] = {}
    for name in options(group):
        for key in option(group, name):
            found.setdefault(key, []).append(name)
    return found


def summary(group: str, name: str) -> str:
    """The first comment of an option's file."""
    lines = (CONF / group / f"{name}.yaml").read_text(encoding="utf-8").splitlines()
    return next(line[2:] for line in lines if line.startswith("# ") and "@package" not in line)


@cache
def fits() -> Config:
    return read_yaml(CONF / "fits.yaml")


def env_label(config: Config) -> str:
    return str(config["env"]["id" if config["env"]["name"] == "gym" else "name"])


def label(config: Config) -> str:
    return f"{config['algo']['name']} on {env_label(config)}"


def for_evaluation(config: Config) -> Config:
    """The config with the environment in which the run is evaluated as its `env`."""
    env, plan = dict(config["env"]), config.get("eval", {})
    env["kwargs"] = env.get("kwargs", {}) | (plan.get("kwargs") or {})
    env["wrappers"] = env.get("wrappers", []) if plan.get("wrappers") is None else plan["wrappers"]
    return config | {"env": without_draws_of(env, plan.get("kwargs") or {})}


def without_draws_of(env: Config, kwargs: Config) -> Config:
    """An argument that is given for evaluation would otherwise be drawn or moved again."""
    env = dict(env)
    if draws := env.get("randomize"):  # fixed and not dropped, because the draw may be shown
        fixed = {k: v if type(v) in (int, float) else None for k, v in kwargs.items() if k in draws}
        env["randomize"] = draws | fixed
    if moved := env.get("curriculum"):
        env["curriculum"] = {name: plan for name, plan in moved.items() if name not in kwargs}
    return env


def flattened(config: Config, prefix: str = "") -> Config:
    """Leaves by dotted key."""
    leaves: Config = {}
    for key, value in config.items():
        is_branch = isinstance(value, dict) and value
        leaves |= flattened(value, f"{prefix}{key}.") if is_branch else {f"{prefix}{key}": value}
    return leaves
