"""From a plain config to objects."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import gymnasium as gym
from gymnasium.vector import VectorWrapper

from manyhead.algos.algorithm import Algorithm
from manyhead.collect.evaluation import Evaluator
from manyhead.config.catalog import Config
from manyhead.config.trust import as_node, locate
from manyhead.config.validation import checked
from manyhead.envs.make import EnvMaker
from manyhead.errors import SettingError
from manyhead.nets.net import Net
from manyhead.pieces.actors import Actor
from manyhead.pieces.components import Pieces
from manyhead.pieces.critics import Critic
from manyhead.pieces.exploration import Exploration
from manyhead.pieces.measures import Measure


def bind(config: Config, group: str, base: type) -> Callable[..., Any]:
    """The group's class with its checked settings, which are also written back to `config`."""
    node = config.get(group)
    if not isinstance(node, dict):
        raise SettingError(f"This run needs a choice of {group}; `manyhead list` shows them.")
    cls = locate(node, group, base)
    values = checked(cls, node, f"{group}.")
    node.update(values)
    return partial(cls, **values)


def bind_optional(config: Config, groups: Collection[tuple[str, type]]) -> Config:
    return {group: bind(config, group, base) for group, base in groups if config.get(group)}


def build_pieces(config: Config) -> Pieces:
    optional = bind_optional(config, [("critic", Critic), ("measure", Measure)])
    if "measure" in optional:
        optional["measure"] = optional["measure"]()
    return Pieces(
        net=bind(config, "net", Net)(),
        actor=bind(config, "actor", Actor),
        exploration=bind(config, "exploration", Exploration),
        **optional,
    )


def build_evaluator(config: Config) -> Evaluator:
    return locate(config["algo"], "algo", Algorithm).evaluator(config["algo"])


def build_env_maker(config: Config) -> EnvMaker:
    make = bind(config, "env", EnvMaker)
    wrappers = []
    for node in map(as_node, config["env"]["wrappers"]):
        cls = locate(node, "env.wrappers", (gym.Wrapper, VectorWrapper))
        wrappers.append(partial(cls, **{k: v for k, v in node.items() if k != "_target_"}))
    return make(wrappers=wrappers)
