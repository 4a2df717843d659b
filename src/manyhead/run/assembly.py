"""From a checked config to an algorithm: the learner, or a worker's replica of it."""

import math
import random
from collections.abc import Collection
from contextlib import ExitStack, closing
from copy import deepcopy
from functools import partial

import numpy as np
import torch
from torch import nn

from manyhead.algos.algorithm import Algorithm
from manyhead.algos.task import Role, Task
from manyhead.buffers.replay import Replay
from manyhead.collect.group import WorkerGroup
from manyhead.config import fits
from manyhead.config.build import (
    bind,
    bind_extensions,
    bind_optional,
    build_env_maker,
    build_pieces,
)
from manyhead.config.catalog import Config, option
from manyhead.config.datasets import build_logs
from manyhead.config.trust import as_node, locate
from manyhead.config.yielding import give_way, settled
from manyhead.envs.make import EnvMaker
from manyhead.errors import SettingError
from manyhead.graphs.graph import compiler_available
from manyhead.nets.mlp import follows_hidden
from manyhead.run.teaching import load_teacher


def assemble(
    config: Config,
    typed: Collection[str] = (),
    role: Role | None = None,
    maker: EnvMaker | None = None,
) -> Algorithm:
    """The caller closes it."""
    bind(config, "algo", Algorithm)  # so that a mistake is refused before a simulator starts
    make_team = bind(config, "collector", WorkerGroup)
    torch.set_num_threads(1 if config["threads"] == "auto" else config["threads"])
    seed = config["seed"] if role is None else role.seed(config["seed"])
    for seed_global in (random.seed, np.random.seed, torch.manual_seed):
        seed_global(seed)  # for environments that draw from these
    maker = maker or build_env_maker(config)
    with ExitStack() as on_failure:
        env = on_failure.enter_context(closing(maker.for_training()))
        fits.fit_to_actions(config, env.spec.action_kind, typed)
        give_way(config, env.spec, typed)
        task = Task(
            env=env,
            pieces=build_pieces(config),
            seed=config["seed"],
            steps=config["steps"],
            team=make_team(partial(replicate, config)),
            role=role,
            logs=build_logs(config),
            extensions=bind_extensions(config, maker),
            teacher=partial(load_teacher, config["teacher"]) if config.get("teacher") else None,
            **bind_optional(config, [("buffer", Replay)]),
        )
        algorithm: Algorithm = bind(config, "algo", Algorithm)(task)
        _require_effect(config, typed, algorithm)
        if config.get("critic_warmup", 0) not in (0, "auto"):
            algorithm.freeze_actor(config["critic_warmup"])
        on_failure.pop_all()
    return algorithm


def _require_effect(config: Config, typed: Collection[str], algorithm: Algorithm) -> None:
    adam = option("optimizer", "adam")
    if config.get("optimizer", adam) != adam and not algorithm.changes.optimizers:
        raise SettingError(
            f"optimizer: {type(algorithm).__name__} never calls make_optimizer, so this choice "
            "would have no effect."
        )
    for group in ("actor", "critic"):
        piece = config.get(group) or {}
        keeps_layers = len(piece.get("hidden", ())) > piece.get("feature_layers", math.inf)
        for key in {f"{group}.hidden", f"{group}.activation"}.intersection(typed):
            body = piece.get("body")
            if body and not (keeps_layers or follows_hidden(locate(as_node(body), key, nn.Module))):
                raise SettingError(
                    f"{key} has no effect, because {group}.body replaces those layers."
                )


def replicate(config: Config, index: int, life: int) -> Algorithm:
    replica = assemble(deepcopy(config), settled(config), role=Role(index, life))
    if config["compile"] is True and compiler_available():
        replica.compile_graphs()
    return replica
