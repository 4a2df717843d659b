"""What every algorithm is: a LightningModule whose training step collects and learns."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, TypeVar, dataclass_transform

import torch
from lightning.pytorch import LightningModule
from torch import Tensor

from manyhead.batch import Batch, Tensors
from manyhead.collect.evaluation import Evaluator, evaluate
from manyhead.collect.group import State, Work, WorkerGroup
from manyhead.collect.local import LocalCollector, tensors
from manyhead.envs.env import Env, Episode
from manyhead.envs.spec import Spec
from manyhead.errors import SettingError
from manyhead.graphs.graph import Graph, Value
from manyhead.nets.net import FeatureExtractor
from manyhead.optim.adam import Adam
from manyhead.optim.freezing import FrozenWeights
from manyhead.pieces.components import Pieces
from manyhead.pieces.policy import Mode, Policy
from manyhead.ranges import Count
from manyhead.streams import RandomStream, derive_seed

T = TypeVar("T")
Exhibit = list[dict[str, Any]] | Tensor  # a table's rows, or a picture [H, W, 3] of bytes


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
def algorithm(cls: type[T]) -> type[T]:
    """Turns a class's annotations into keyword arguments, which are its keys under `algo`."""
    return dataclass(kw_only=True, eq=False, repr=False)(cls)


class Role(NamedTuple):
    """Which worker a replica is, and how many it has replaced."""

    number: int
    life: int

    def seed(self, run_seed: int) -> int:
        return derive_seed(run_seed, f"worker {self.number}, life {self.life}")


@dataclass(frozen=True, kw_only=True)
class Task:
    """All that an algorithm is given beside its own settings."""

    env: Env
    pieces: Pieces
    seed: int
    steps: int
    buffer: Callable[..., Any] | None = None
    logs: Callable[[Spec], Sequence[Batch]] | None = None  # episodes, each [T, 1, ...]
    team: WorkerGroup = field(default_factory=WorkerGroup)
    role: Role | None = None  # None for the learner


class Workload(NamedTuple):
    """The size of a run, from which compilation and the device are chosen."""

    updates: float  # gradient steps for each environment step
    rows: int  # in one gradient step
    acts: bool = True  # whether the steps are a policy's own


@algorithm
class Algorithm(LightningModule, ABC):
    """Subclasses make their networks in `build` and improve them in `learn`.

    Whatever is a parameter, a buffer or extra state of a submodule is saved and resumed.
    """

    task: Task = field(kw_only=False)
    steps_per_env: Count

    shared: ClassVar[tuple[str, ...]] = ("policy",)  # the submodules that workers are sent
    tolerates_lag: ClassVar[bool] = False  # can learn from what older weights collected
    needs_workers: ClassVar[bool] = False
    prefetches: ClassVar[bool] = True

    def __post_init__(self) -> None:
        super().__init__()
        self.automatic_optimization = False
        task = self.task
        self.spec, self.pieces = task.env.spec, task.pieces
        self.env_steps = self.iterations = 0
        self.metrics: Tensors = {}  # of the latest iteration
        self.episodes: list[Episode] = []  # that ended in it
        self.actions: Tensor | None = None  # that were taken in it, if the learner was sent them
        self.frozen_actor: FrozenWeights | None = None
        self.team = self._fitting(task.team)
        # The copies in one iteration's data, and where they lie among all the workers' copies.
        self.copies = task.env.count * (1 if task.role else self.team.at_once)
        self.all_copies = task.env.count * (1 if task.role else self.team.workers)
        self.first_copy = 0
        seed = task.role.seed(task.seed) if task.role else task.seed
        self.acting = RandomStream(seed, "acting")
        self.learning = RandomStream(seed, "learning")
        with RandomStream(task.seed, "initialisation").active():
            self.policy = Policy(self.spec, self.pieces)
            self.collector = LocalCollector(task.env, self.policy, derive_seed(seed, "env"))
            self.graphs = list(self.collector.graphs)
            self.build()
        if task.role:
            self.policy.exploration.assign(task.role.number, self.team.workers)
        self._layers = [vars(module) for module in self.modules()]

    def _fitting(self, team: WorkerGroup) -> WorkerGroup:
        name = type(self).__name__
        if team.lags and not self.tolerates_lag:
            raise SettingError(
                f"{name} learns only from its newest weights: collector.order=lockstep."
            )
        if self.needs_workers and not team.lags:
            raise SettingError(f"{name} needs workers with collector.order=arrival or fixed.")
        return team

    def build(self) -> None:
        """Make critics, optimisers and graphs."""

    @abstractmethod
    def learn(self, batch: Any, /) -> Tensors:
        """Learn from the data of `work`, by default a Batch; returns scalars to log."""

    @classmethod
    def evaluator(cls, settings: Mapping[str, Any]) -> Evaluator:
        """How its policies are measured, in a run and after it, given the keys under `algo`."""
        return evaluate

    def workload(self) -> Workload:
        rows = self.steps_per_env * self.copies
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
        work = self.team.gather(self, self.prefetches)
        self.episodes, self.first_copy = work.episodes, work.worker * self.task.env.count
        if isinstance(work.data, Batch):
            vars(self)["actions"] = work.data.action  # skips nn.Module's slow __setattr__
        if self.frozen_actor is not None:
            self.frozen_actor.follow(self.env_steps)
        with self.learning.active(self.device):
            self.metrics = self.learn(work.data)
        self.env_steps += work.steps
        self.iterations += 1

    def work(self) -> Work:
        """The part of an iteration that a worker can do."""
        self.policy.exploration.schedule(self.env_steps, self.task.steps)
        with self.acting.active(self.device):
            batch, episodes = self.collector.collect(self.steps_per_env, self.acting_mode)
        return Work(batch, episodes, int(batch.valid.sum()))

    def briefing(self, is_new: bool) -> State:
        """What a replica needs before it works; `is_new` if it has heard nothing yet."""
        modules = {name: self.get_submodule(name).state_dict() for name in self.shared}
        return {"env_steps": self.env_steps, "iterations": self.iterations, "modules": modules}

    def follow(self, briefing: State) -> None:
        self._set_training(False)
        self.env_steps, self.iterations = briefing["env_steps"], briefing["iterations"]
        for name, state in briefing["modules"].items():
            self.get_submodule(name).load_state_dict(state)

    def own_state(self) -> State:
        """What a replica holds that no briefing brings."""
        prefixes = tuple(f"{name}." for name in self.shared)
        return {
            key: value for key, value in self.state_dict().items() if not key.startswith(prefixes)
        }

    def load_own_state(self, state: State) -> None:
        self.load_state_dict(state, strict=False)

    def actor_weights(self) -> list[Tensor]:
        """What `freeze_actor` freezes. Empty where there is no separate critic to wait for."""
        return []

    def freeze_actor(self, steps: int) -> None:
        """Keep the actor as it is until `env_steps` reaches `steps`, while the critic learns."""
        if not (weights := self.actor_weights()):
            raise SettingError(f"critic_warmup: {type(self).__name__} has no separate critic.")
        observer, seen = self.policy.observer, [field.name for field in self.spec.actor_fields]
        pairs = zip(observer.names, observer.normalizers, strict=True)
        normalizers: list[Any] = [normalizer for name, normalizer in pairs if name in seen]
        optimizers = [module for module in self.modules() if isinstance(module, Adam)]
        self.frozen_actor = FrozenWeights(weights, optimizers, normalizers, steps)

    def restart_targets(self) -> None:
        """Called after weights were brought in from elsewhere."""

    def close(self) -> None:
        self.team.close()
        self.task.env.close()

    def predicted_returns(self) -> Tensor | None:
        """Equally likely returns that a critic expects from the copies' present states."""
        return None

    def exhibits(self) -> dict[str, Exhibit]:
        """What to show beside each evaluation, by name."""
        return {}

    def present(self, reader: FeatureExtractor) -> tuple[Tensors, Tensor]:
        """The view of the copies' present observations, and its embedding from an empty memory."""
        env = self.task.env
        view = self.policy.view(tensors(env.obs, self.device), self.policy.initial(env.count))
        memory = torch.zeros(env.count, reader.memory_size, device=self.device)
        return view, reader.forward(view, memory)[0]

    def graph(self, function: Callable[..., Sequence[Value]]) -> Graph:
        """`function`, to be compiled if the run is; see `Graph` for what it may do."""
        self.graphs.append(Graph(function, self))
        return self.graphs[-1]

    def compile_graphs(self, precision: str = "float32") -> None:
        for graph in self.graphs:
            graph.compiled = True
            graph.use_bfloat16 = precision == "bfloat16" and graph not in self.collector.graphs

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
        return counters | {"collector": self.collector.state_dict(), "team": self.team.state_dict()}

    def set_extra_state(self, state: dict[str, Any]) -> None:
        self.env_steps, self.iterations = state["env_steps"], state["iterations"]
        self.collector.load_state_dict(state["collector"])
        self.team.load_state_dict(state["team"])
