"""Reinforcement-learning experiments: fast, risk-aware and resumable bit for bit."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from manyhead.aliases import AliasFinder

if TYPE_CHECKING:
    from manyhead.algos.algorithm import Algorithm, algorithm
    from manyhead.algos.extensions import Extension
    from manyhead.algos.on_policy.value_head import ValueHead
    from manyhead.algos.task import Task
    from manyhead.batch import Batch
    from manyhead.collect.group import WorkerGroup
    from manyhead.collect.local import LocalCollector
    from manyhead.config.compose import compose, get_algorithm
    from manyhead.deploy.players import load_mixture
    from manyhead.deploy.policy import TrainedPolicy, load_policy
    from manyhead.envs.env import Env
    from manyhead.envs.make import EnvMaker
    from manyhead.envs.spec import Field, Spec
    from manyhead.errors import EnvError, ManyheadError, SettingError, StorageError
    from manyhead.nets.encoder import Encoder
    from manyhead.nets.mlp import MLP
    from manyhead.nets.net import FeatureExtractor, Net
    from manyhead.ops.quantiles import Returns
    from manyhead.optim.adam import Adam
    from manyhead.optim.optimizer import Optimizer
    from manyhead.pieces.actors import Actor, Preference
    from manyhead.pieces.components import Pieces
    from manyhead.pieces.critics import Critic
    from manyhead.pieces.exploration import Exploration
    from manyhead.pieces.measures import Measure
    from manyhead.pieces.policy import Policy
    from manyhead.run.resuming import resume
    from manyhead.run.training import train

__all__ = [
    "Actor",
    "Adam",
    "Algorithm",
    "Batch",
    "Critic",
    "Encoder",
    "Env",
    "EnvError",
    "EnvMaker",
    "Exploration",
    "Extension",
    "FeatureExtractor",
    "Field",
    "LocalCollector",
    "MLP",
    "ManyheadError",
    "Measure",
    "Net",
    "Optimizer",
    "Pieces",
    "Policy",
    "Preference",
    "Returns",
    "SettingError",
    "Spec",
    "StorageError",
    "Task",
    "TrainedPolicy",
    "ValueHead",
    "WorkerGroup",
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
    "algos.extensions": ("Extension",),
    "algos.on_policy.value_head": ("ValueHead",),
    "optim.optimizer": ("Optimizer",),
    "nets.encoder": ("Encoder",),
    "nets.mlp": ("MLP",),
    "envs.spec": ("Field", "Spec"),
    "envs.env": ("Env",),
    "collect.group": ("WorkerGroup",),
    "collect.local": ("LocalCollector",),
    "pieces.policy": ("Policy",),
    "algos.algorithm": ("Algorithm", "Task", "algorithm"),
    "batch": ("Batch",),
    "envs.make": ("EnvMaker",),
    "errors": ("EnvError", "ManyheadError", "SettingError", "StorageError"),
    "nets.net": ("FeatureExtractor", "Net"),
    "optim.adam": ("Adam",),
    "ops.quantiles": ("Returns",),
    "pieces.actors": ("Actor", "Preference"),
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
