"""From Hydra overrides to a plain config."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hydra import compose as hydra_compose
from hydra import initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from manyhead.config.catalog import (
    CONF,
    FEATURES,
    PIECES,
    TYPED,
    Config,
    fits,
    flattened,
    option,
    options,
    owners,
)
from manyhead.config.trust import locate
from manyhead.config.yaml_files import checked_reading
from manyhead.envs.finding import id_of
from manyhead.errors import SettingError, did_you_mean

TEXT_KEYS: tuple[str, ...] = ("resume", "start_from", "teacher", "hydra.run.dir", "hydra.sweep.dir")
TEXT_KEYS += ("env.path", "env.label", "env.separator", "env.decimal", "env.kwargs.positions")
RLLIB_SPELLINGS = {"simpleq": "simple_q", "apexdqn": "apex"}

FEWEST_ITERATIONS, SHORTEST_ROLLOUT = 30, 32
WARMUP_FRACTION, SHORTEST_WARMUP, LONGEST_WARMUP = 0.05, 1000, 5000


def _rollout_length(longest: int, steps: Any, copies: Any) -> int:
    """`longest`, halved until the budget has enough iterations. Bad values are refused later."""
    if not all(isinstance(value, int | float) for value in (steps, copies)):
        return longest
    while longest > SHORTEST_ROLLOUT and FEWEST_ITERATIONS * longest * copies > steps:
        longest //= 2
    return longest


def _fraction(fraction: float, steps: Any) -> int:
    return max(1, int(fraction * steps)) if isinstance(steps, int | float) and steps < 1e18 else 1


def _warmup(steps: Any) -> int:
    return min(LONGEST_WARMUP, max(SHORTEST_WARMUP, _fraction(WARMUP_FRACTION, steps)))


OmegaConf.register_resolver("manyhead.warmup", _warmup)
OmegaConf.register_resolver("manyhead.rollout_length", _rollout_length)
OmegaConf.register_resolver("manyhead.fraction", _fraction)


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def as_hydra_reads_it(argument: str) -> str:
    """Paths and the like need no quotes, and `env.kwargs` and `search.space` take any key."""
    key, equals, value = argument.partition("=")
    if "null" in value.split(",") and (choices := options(group := key_of(argument))):
        if group not in FEATURES:
            raise SettingError(f"There is no {group}=null. Choose from: {', '.join(choices)}.")
        return f"{key}={value.replace('null', 'none')}"  # Hydra takes no null for a group
    if equals and key in TEXT_KEYS and value != "null" and not value.startswith(("'", '"')):
        return "{}='{}'".format(key, value.replace("'", "\\'"))
    return (
        f"++{argument}"
        if equals
        and re.match(
            r"((env|eval|optimizer)\.kwargs|env\.(randomize|curriculum)|bonus\.weights|clip_actions|search\.space)\b",
            key,
        )
        else argument
    )


def with_implied_env(arguments: Sequence[str]) -> list[str]:
    """Where none is chosen: a dataset's own, or an example for an algorithm of special tasks.

    A bare `env.id` means `env=gym`, or else it would get the preset of the default task.
    """
    given = {key_of(item): item.partition("=")[2] for item in arguments}
    if given.keys() & {"env", "--config-name", "-cn"}:
        return list(arguments)
    if given.get("dataset", "null") != "null":
        env = "gym" if "env.id" in given else "dataset"
    elif given.get("algo") == "distill":
        env = "teacher"
    else:
        env = "gym" if "env.id" in given else fits()["example"].get(given.get("algo"))
    # Beside another override, because Hydra takes them only in one unbroken row.
    at = next((i for i, item in enumerate(arguments) if key_of(item) in ("algo", "env.id")), 0)
    return [*arguments[:at], *([f"env={env}"] if env else []), *arguments[at:]]


def plain(config: DictConfig) -> Config:
    try:
        values: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    except MissingMandatoryValue as error:
        raise SettingError(f"{error.full_key} has no default: set {error.full_key}=...") from None
    except OmegaConfBaseException as error:
        raise SettingError(f"{error.full_key}: {str(error).splitlines()[0]}") from None
    return values


@checked_reading()
def _compose(overrides: Sequence[str]) -> DictConfig:
    if GlobalHydra.instance().is_initialized():
        return hydra_compose("train", list(overrides))
    with initialize_config_dir(str(CONF)):
        return hydra_compose("train", list(overrides))


def compose(overrides: Sequence[str] = (), env: Any = None) -> Config:
    """The config that `manyhead train OVERRIDES` starts from, as plain data.

    Its entry `typed` lists the keys of `overrides`, so `train` treats them as the command does.
    `env` is an environment's class, or a function that makes one, in place of `env.id`.
    """
    if env is not None:
        choice = [] if "env" in map(key_of, overrides) else ["env=gym"]
        overrides = [*choice, *overrides, f"env.id='{id_of(env)}'"]
    overrides = [as_hydra_reads_it(override) for override in with_implied_env(overrides)]
    try:
        config = plain(_compose(overrides))
    except HydraException as error:
        raise explained(error, overrides) from None
    drop_swapped_preset_keys(config, overrides)
    return config | {TYPED: [key_of(override) for override in overrides]}


def drop_swapped_preset_keys(config: Config, overrides: Sequence[str]) -> None:
    """Undo what a preset set for a piece that `overrides` have swapped for another.

    A key that only the new piece has was meant for it, and stays. So do all the keys of a preset
    that is chosen by name.
    """
    typed = set(map(key_of, overrides))
    # A buffer's capacity is set for the task, whatever the kind of buffer.
    groups = [g for g in PIECES if g in typed and config.get(g) and g != "buffer"]
    if not groups or "tuned" in typed:
        return
    bare = plain(_compose([*overrides, "tuned=none"]))
    if not (groups := [group for group in groups if bare[group] != config[group]]):
        return
    usual = plain(
        _compose([item for item in overrides if key_of(item).split(".")[0] not in groups])
    )
    for group in groups:
        tuned_for, piece = usual.get(group) or {}, config[group]
        if tuned_for.get("name") != piece.get("name"):
            name = tuned_for.get("name")
            own = option(group, name) if name in options(group) else tuned_for
            piece.update({key: value for key, value in bare[group].items() if key in own})


def require_preset(name: str, sources: Sequence[Any]) -> None:
    """Presets are optional, so Hydra would pass over a misspelt one in silence."""
    folders = [Path(source.path) / "tuned" for source in sources if source.schema == "file"]
    known = {
        path.relative_to(folder).with_suffix("").as_posix()
        for folder in folders
        for path in folder.rglob("*.yaml")
    }
    if name not in known:
        raise SettingError(f"There is no tuned={name}. {did_you_mean(name, known)}")


def get_algorithm(name: str) -> tuple[type, Config]:
    """An algorithm's class and default config, by our name or RLlib's: `ppo`, `APEX_DDPG`."""
    from manyhead.algos.algorithm import Algorithm

    names = {known.replace("_", ""): known for known in options("algo")} | RLLIB_SPELLINGS
    ours = names.get(name.lower().replace("_", "").replace("-", ""))
    if ours not in options("algo"):
        raise SettingError(f"There is no algorithm '{name}'. {did_you_mean(name, options('algo'))}")
    config = compose([f"algo={ours}", "tuned=none"])
    return locate(config["algo"], "algo", Algorithm), config


def explained(error: HydraException, overrides: Sequence[str]) -> SettingError:
    """Hydra's complaint, with the nearest key or option where one was mistyped."""
    if isinstance(error, MissingConfigException) and error.options:
        group, _, name = str(error.missing_cfg_file).rpartition("/")
        return SettingError(f"There is no {group}={name}. {did_you_mean(name, error.options)}")
    if isinstance(error.__cause__, SettingError):
        return error.__cause__
    if match := re.match(r"Could not override '([^'@]+)'", str(error)):
        return unknown_key(match[1], _known_keys(overrides))
    return SettingError(str(error).partition("\nConfig search path")[0].strip())


def unknown_key(key: str, known: Sequence[str]) -> SettingError:
    group, _, name = key.partition(".")
    if group in PIECES and name in owners(group):
        pieces = " or ".join(f"{group}={owner}" for owner in owners(group)[name])
        return SettingError(f"{key} is a setting of {pieces}, which this run does not use.")
    return SettingError(f"There is no setting {key}. {did_you_mean(key, known)}")


def _known_keys(overrides: Sequence[str]) -> list[str]:
    choices = [item for item in overrides if item.partition("=")[2] in options(key_of(item))]
    config: Any = OmegaConf.to_container(_compose(choices))
    return [*flattened(config), *(path.name for path in CONF.iterdir() if path.is_dir())]
