"""Reinforcement-learning experiments: fast, risk-aware and resumable bit for bit."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from manyhead.algos.algorithm import Algorithm, Task, algorithm
    from manyhead.batch import Batch
    from manyhead.envs.make import EnvMaker
    from manyhead.errors import EnvError, ManyheadError, SettingError, StorageError
    from manyhead.nets.net import Net
    from manyhead.ops.adam import Adam
    from manyhead.ops.quantiles import Returns
    from manyhead.pieces.actors import Actor
    from manyhead.pieces.critics import Critic
    from manyhead.pieces.exploration import Exploration
    from manyhead.pieces.kit import Pieces
    from manyhead.pieces.measures import Measure
    from manyhead.run.compose import compose, get_algorithm
    from manyhead.run.deploy import TrainedPolicy, load_policy
    from manyhead.run.playing import load_mixture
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

_HOMES = {
    "algos.algorithm": ("Algorithm", "Task", "algorithm"),
    "batch": ("Batch",),
    "envs.make": ("EnvMaker",),
    "errors": ("EnvError", "ManyheadError", "SettingError", "StorageError"),
    "nets.net": ("Net",),
    "ops.adam": ("Adam",),
    "ops.quantiles": ("Returns",),
    "pieces.actors": ("Actor",),
    "pieces.critics": ("Critic",),
    "pieces.exploration": ("Exploration",),
    "pieces.kit": ("Pieces",),
    "pieces.measures": ("Measure",),
    "run.compose": ("compose", "get_algorithm"),
    "run.deploy": ("TrainedPolicy", "load_policy"),
    "run.playing": ("load_mixture",),
    "run.resuming": ("resume",),
    "run.training": ("train",),
}


def __getattr__(name: str) -> Any:
    # Imported on first use: torch takes seconds, which `--help` and workers must not pay.
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"manyhead.{module}"), name)
    raise AttributeError(f"module 'manyhead' has no attribute {name!r}")
