"""What every algorithm is: a LightningModule whose training step collects and learns."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar, dataclass_transform

import torch
from lightning.pytorch import LightningModule
from torch import Tensor

from manyhead.batch import Batch, Tensors
from manyhead.collect.local import LocalCollector, tensors
from manyhead.envs.env import Env, Episode
from manyhead.nets.net import Reader
from manyhead.ops.adam import Adam
from manyhead.ops.graph import Graph, Value
from manyhead.ops.streams import RandomStream, derive_seed
from manyhead.pieces.kit import Pieces
from manyhead.pieces.policy import Mode, Policy
from manyhead.ranges import Count

T = TypeVar("T")


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
def algorithm(cls: type[T]) -> type[T]:
    """Turns a class's annotations into keyword arguments, which are its keys under `algo`."""
    return dataclass(kw_only=True, eq=False, repr=False)(cls)


@dataclass(frozen=True, kw_only=True)
class Task:
    """All that an algorithm is given beside its own settings."""

    env: Env
    pieces: Pieces
    seed: int
    steps: int
    collector: Callable[..., LocalCollector] = LocalCollector
    buffer: Callable[..., Any] | None = None


class Workload(NamedTuple):
    """The size of a run, from which compilation and the device are chosen."""

    updates: float  # gradient steps for each environment step
    rows: int  # in one gradient step


@algorithm
class Algorithm(LightningModule, ABC):
    """Subclasses make their networks in `build` and improve them in `learn`.

    Whatever is a parameter, a buffer or extra state of a submodule is saved and resumed.
    """

    task: Task = field(kw_only=False)
    steps_per_env: Count

    def __post_init__(self) -> None:
        super().__init__()
        self.automatic_optimization = False
        task = self.task
        self.spec, self.pieces = task.env.spec, task.pieces
        self.env_steps = self.iterations = 0
        self.metrics: Tensors = {}  # of the latest iteration
        self.episodes: list[Episode] = []  # that ended in it
        self.acting = RandomStream(task.seed, "acting")
        self.learning = RandomStream(task.seed, "learning")
        with RandomStream(task.seed, "initialisation").active():
            self.policy = Policy(self.spec, self.pieces)
            self.collector = task.collector(task.env, self.policy, derive_seed(task.seed, "env"))
            self.graphs = list(self.collector.graphs)
            self.build()
        self._layers = [vars(module) for module in self.modules()]

    def build(self) -> None:
        """Make critics, optimisers and graphs."""

    @abstractmethod
    def learn(self, batch: Batch) -> Tensors:
        """Learn from one iteration's steps; returns scalars to log."""

    def workload(self) -> Workload:
        rows = self.steps_per_env * self.task.env.count
        return Workload(1 / rows, rows)

    @property
    def acting_mode(self) -> Mode:
        return "explore"

    def follow_schedule(self, schedule: str) -> None:
        """With `linear`, every optimiser's rate falls to 0 over the budget."""
        if schedule == "linear":
            left = max(0.0, 1 - self.env_steps / self.task.steps)
            for optimizer in self.children():
                if isinstance(optimizer, Adam):
                    optimizer.rate.fill_(optimizer.first_rate * left)

    def training_step(self, *_: Any) -> None:
        self._set_training(False)
        self.policy.exploration.schedule(self.env_steps, self.task.steps)
        with self.acting.active(self.device):
            batch, self.episodes = self.collector.collect(self.steps_per_env, self.acting_mode)
        with self.learning.active(self.device):
            self.metrics = self.learn(batch)
        self.env_steps += int(batch.valid.sum())
        self.iterations += 1

    def predicted_returns(self) -> Tensor | None:
        """Equally likely returns that a critic expects from the copies' present states."""
        return None

    def present(self, reader: Reader) -> tuple[Tensors, Tensor]:
        """The view of the copies' present observations, and its embedding from an empty memory."""
        env = self.task.env
        view = self.policy.view(tensors(env.obs, self.device), self.policy.initial(env.count))
        memory = torch.zeros(env.count, reader.memory_size, device=self.device)
        return view, reader.forward(view, memory)[0]

    def graph(self, function: Callable[..., Sequence[Value]]) -> Graph:
        """`function`, to be compiled if the run is; see `Graph` for what it may do."""
        self.graphs.append(Graph(function, self))
        return self.graphs[-1]

    def compile_graphs(self) -> None:
        for graph in self.graphs:
            graph.compiled = True

    @contextmanager
    def updating(self) -> Iterator[None]:
        """Dropout and batch statistics are live in here, and nowhere else."""
        self._set_training(True)
        try:
            yield
        finally:
            self._set_training(False)

    def _set_training(self, training: bool) -> None:
        for layer in self._layers:  # `train()` would cost as much as a small update
            layer["training"] = training and not layer.get("frozen")

    def train_dataloader(self) -> Iterator[int]:
        return itertools.count()

    def configure_optimizers(self) -> None:
        """None for Lightning: ours are modules, so that they compile with the loss."""

    def on_train_batch_end(self, *_: Any) -> None:
        if self.env_steps >= self.task.steps:
            self.trainer.should_stop = True

    def get_extra_state(self) -> dict[str, Any]:
        counters = {"env_steps": self.env_steps, "iterations": self.iterations}
        return counters | {"collector": self.collector.state_dict()}

    def set_extra_state(self, state: dict[str, Any]) -> None:
        self.env_steps, self.iterations = state["env_steps"], state["iterations"]
        self.collector.load_state_dict(state["collector"])
