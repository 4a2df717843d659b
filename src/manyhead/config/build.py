"""From a plain config to objects."""

from collections.abc import Callable, Collection
from functools import partial
from inspect import signature
from typing import Any

import gymnasium as gym
from gymnasium.vector import VectorWrapper
from lightning.pytorch import Callback
from lightning.pytorch.loggers import Logger
from torch import nn

from manyhead.algos.algorithm import Algorithm
from manyhead.algos.extensions import Extension
from manyhead.algos.features.curriculum import Curriculum
from manyhead.collect.evaluation import Evaluator
from manyhead.config.catalog import FEATURES, Config
from manyhead.config.trust import as_node, locate, locate_function
from manyhead.envs.make import EnvMaker
from manyhead.errors import SettingError
from manyhead.nets.net import Net
from manyhead.optim.optimizer import Optimizer
from manyhead.pieces.actors import Actor
from manyhead.pieces.components import Pieces
from manyhead.pieces.critics import Critic
from manyhead.pieces.exploration import Exploration
from manyhead.pieces.measures import Measure
from manyhead.validation import checked


def bind(config: Config, group: str, base: type) -> Callable[..., Any]:
    """The group's class with its checked settings, which are also written back to `config`."""
    node = config.get(group)
    if not isinstance(node, dict):
        raise SettingError(f"This run needs a choice of {group}; `manyhead list` shows them.")
    cls = locate(node, group, base)
    values = checked(cls, node, f"{group}.")
    node.update(values)
    if values.get("body") is not None:
        values["body"] = bind_any(node["body"], f"{group}.body", nn.Module, in_features=1)
    return partial(cls, **values)


def bind_any(node: Any, key: str, base: Any, **later: Any) -> Callable[..., Any]:
    """A class with an ordinary constructor. `later` are examples of what its caller will add."""
    cls = locate(node := as_node(node), key, base)
    arguments = {name: value for name, value in node.items() if name != "_target_"}
    try:
        signature(cls).bind(**arguments, **later)
    except TypeError as error:
        given = f" It is given {', '.join(later)}, and its keys." if later else ""
        raise SettingError(f"{key}: {cls.__name__} cannot be made: {error}.{given}") from None
    return partial(cls, **arguments)


def _named(config: Config, group: str) -> Config:
    """The entries of `callbacks` or `extensions`. One that is null is left out."""
    entries = config.get(group) or {}
    if not isinstance(entries, dict) or "_target_" in entries:
        raise SettingError(f"Give each of the {group} a name: +{group}.NAME._target_=module.Class")
    return {name: node for name, node in entries.items() if node is not None}


def build_callbacks(config: Config) -> list[Any]:
    return [
        bind_any(node, f"callbacks.{name}", (Callback, Logger))()
        for name, node in _named(config, "callbacks").items()
    ]


def bind_extensions(config: Config, maker: EnvMaker) -> dict[str, Callable[[], Extension]]:
    """In the order in which they see a batch: the user's, and then the built-in features."""
    nodes = {f"extensions.{name}": node for name, node in _named(config, "extensions").items()}
    bound = {key.partition(".")[2]: bind(nodes, key, Extension) for key in nodes}
    for name in bound.keys() & {*FEATURES, "curriculum", "episode_cvar"}:
        raise SettingError(f"extensions.{name} has the name of a built-in feature. Rename it.")
    if maker.schedules:
        bound["curriculum"] = partial(Curriculum, maker.schedules)
    bound |= bind_optional(config, [(group, Extension) for group in FEATURES])
    if "symmetry" in bound:
        mirror = locate_function(config["symmetry"]["mirror"], "symmetry.mirror")
        bound["symmetry"] = partial(bound["symmetry"], mirror)
    return bound


def bind_optional(config: Config, groups: Collection[tuple[str, type]]) -> Config:
    return {group: bind(config, group, base) for group, base in groups if config.get(group)}


def build_pieces(config: Config) -> Pieces:
    optional = bind_optional(
        config, [("critic", Critic), ("measure", Measure), ("optimizer", Optimizer)]
    )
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
