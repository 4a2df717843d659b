"""Reinforcement-learning experiments: fast, risk-aware and resumable bit for bit."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from manyhead.aliases import AliasFinder

if TYPE_CHECKING:
    from manyhead.algos.algorithm import Algorithm, Task, algorithm
    from manyhead.batch import Batch
    from manyhead.config.compose import compose, get_algorithm
    from manyhead.deploy.players import load_mixture
    from manyhead.deploy.policy import TrainedPolicy, load_policy
    from manyhead.envs.make import EnvMaker
    from manyhead.errors import EnvError, ManyheadError, SettingError, StorageError
    from manyhead.nets.net import Net
    from manyhead.ops.quantiles import Returns
    from manyhead.optim.adam import Adam
    from manyhead.pieces.actors import Actor
    from manyhead.pieces.components import Pieces
    from manyhead.pieces.critics import Critic
    from manyhead.pieces.exploration import Exploration
    from manyhead.pieces.measures import Measure
    from manyhead.run.resuming import resume
    from manyhead.run.training import train

__all__ = [
    "Actor",
    "Adam",
    "Algorithm",
    "Batch",
    "Critic",
    "EnvError",
    "EnvMaker",
    "Exploration",
    "ManyheadError",
    "Measure",
    "Net",
    "Pieces",
    "Returns",
    "SettingError",
    "StorageError",
    "Task",
    "TrainedPolicy",
    "algorithm",
    "compose",
    "get_algorithm",
    "load_mixture",
    "load_policy",
    "resume",
    "train",
]

sys.meta_path.insert(0, AliasFinder())

_HOMES = {
    "algos.algorithm": ("Algorithm", "Task", "algorithm"),
    "batch": ("Batch",),
    "envs.make": ("EnvMaker",),
    "errors": ("EnvError", "ManyheadError", "SettingError", "StorageError"),
    "nets.net": ("Net",),
    "optim.adam": ("Adam",),
    "ops.quantiles": ("Returns",),
    "pieces.actors": ("Actor",),
    "pieces.critics": ("Critic",),
    "pieces.exploration": ("Exploration",),
    "pieces.components": ("Pieces",),
    "pieces.measures": ("Measure",),
    "config.compose": ("compose", "get_algorithm"),
    "deploy.policy": ("TrainedPolicy", "load_policy"),
    "deploy.players": ("load_mixture",),
    "run.resuming": ("resume",),
    "run.training": ("train",),
}


def __getattr__(name: str) -> Any:
    # Imported on first use: torch takes seconds, which `--help` and workers must not pay.
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"manyhead.{module}"), name)
    raise AttributeError(f"module 'manyhead' has no attribute {name!r}")
