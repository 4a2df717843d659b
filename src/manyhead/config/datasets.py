"""Between configs and Minari datasets: where the data comes from, and its environment."""

import logging
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec, WrapperSpec

from manyhead.batch import Batch
from manyhead.config.build import build_env_maker
from manyhead.config.catalog import Config
from manyhead.config.trust import as_node, require_allowed_arguments, require_allowed_config
from manyhead.datasets.minari_io import open_dataset
from manyhead.datasets.reading import read_dataset
from manyhead.datasets.scripts import Demonstrations
from manyhead.envs.finding import UNNAMED
from manyhead.envs.make import EnvMaker
from manyhead.envs.spec import Spec
from manyhead.errors import SettingError, Untrusted
from manyhead.validation import checked

log = logging.getLogger(__name__)
SPACES_ONLY = "manyhead.datasets.spaces_only.SpacesOnlyMaker"


def build_logs(config: Config) -> Callable[[Spec], Sequence[Batch]] | None:
    if dataset := config.get("dataset") or (config.get("buffer") or {}).get("demonstrations"):
        return partial(
            read_dataset,
            str(dataset),
            ignored=list(map(str, config["env"].get("ignored", ()))),
            clip_actions=config.get("clip_actions", False),
        )
    if "demonstrations" not in config:
        return None
    plan = Demonstrations(**checked(Demonstrations, config["demonstrations"], "demonstrations."))
    return partial(plan, build_env_maker(config), config["seed"])


def adopt_environment(config: Config, typed: Collection[str]) -> None:
    """Write out what `env=dataset` and `env=none` stand for, so that the run stands alone."""
    env = config["env"]
    if env.get("name") not in ("dataset", "none"):
        return
    if config.get("dataset") is None:
        raise SettingError(f"env={env['name']} needs an offline algorithm and dataset=MINARI_ID.")
    dataset = open_dataset(str(config["dataset"]))
    recorded = dataset.spec.env_spec
    if env["name"] == "none" or recorded is None:
        log.info("There is no environment, so nothing is evaluated.")
        env |= {"_target_": SPACES_ONLY, "name": "none", "id": config["dataset"]}
        config["eval"]["episodes"] = 0
        return
    if evaluated := dataset.storage.metadata.get("eval_env_spec"):
        recorded = EnvSpec.from_json(evaluated)
    theirs = _as_config(recorded)
    env |= theirs | {"kwargs": theirs["kwargs"] | env["kwargs"]}
    try:
        require_allowed_config(config)  # a dataset may be a stranger's
        require_allowed_arguments(config, typed)
    except Untrusted as error:
        message = f"The dataset's {error} or, to train without it, add env=none."
        raise Untrusted(message, error.name) from None


def _as_config(recorded: EnvSpec) -> Config:
    wrappers = [
        {"_target_": wrapper.entry_point.replace(":", "."), **(wrapper.kwargs or {})}
        for wrapper in recorded.additional_wrappers
        if not wrapper.name.startswith("Record")  # of episodes or videos, which we do ourselves
    ]
    kwargs = {key: value for key, value in recorded.kwargs.items() if key != "render_mode"}
    known, limit = gym.registry.get(recorded.id), recorded.max_episode_steps
    if known is not None and known.entry_point == recorded.entry_point:
        kwargs |= {} if limit == known.max_episode_steps else {"max_episode_steps": limit or -1}
        return {"name": "gym", "id": recorded.id, "kwargs": kwargs, "wrappers": wrappers}
    if limit:
        wrappers.insert(0, {"_target_": "gymnasium.wrappers.TimeLimit", "max_episode_steps": limit})
    return {"name": "gym", "id": str(recorded.entry_point), "kwargs": kwargs, "wrappers": wrappers}


def as_env_spec(config: Config) -> EnvSpec | None:
    """A run's environment as Gymnasium describes one; None if it takes a maker of our own."""
    env = config["env"]
    if type(build_env_maker(config)) is not EnvMaker:
        return None
    kwargs, name = dict(env["kwargs"]), env["id"].rpartition(":")[2]
    spec = gym.registry.get(name) or EnvSpec(f"{name}-v0", env["id"])
    limit = kwargs.pop("max_episode_steps", spec.max_episode_steps)
    wrappers = []
    for node in map(dict, map(as_node, env["wrappers"])):
        module, _, wrapper = node.pop("_target_").rpartition(".")
        wrappers.append(WrapperSpec(wrapper, f"{module}:{wrapper}", node))
    if not isinstance(spec.entry_point, str) or UNNAMED in env["id"]:
        return None
    described: Config = {"kwargs": spec.kwargs | kwargs, "additional_wrappers": tuple(wrappers)}
    return replace(spec, max_episode_steps=limit, **described)
