"""What every algorithm is: a LightningModule whose training step collects and learns."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar, dataclass_transform

import torch
from torch import Tensor, nn

from manyhead.algos.changes import Changes
from manyhead.algos.extensions import Extension, by_hook
from manyhead.algos.features.return_capping import ReturnCapping
from manyhead.algos.replica import Replicated
from manyhead.algos.task import Task, Workload
from manyhead.batch import Batch, Tensors
from manyhead.collect.evaluation import Evaluator, evaluate
from manyhead.collect.group import Work, WorkerGroup
from manyhead.collect.local import LocalCollector, tensors
from manyhead.envs.env import Episode
from manyhead.errors import SettingError
from manyhead.graphs.graph import Graph, Value
from manyhead.graphs.reads import recorded_reads
from manyhead.nets.net import FeatureExtractor
from manyhead.ops.distributions import Distribution
from manyhead.optim.freezing import FrozenWeights
from manyhead.optim.optimizer import Optimizer
from manyhead.pieces.measures import PROGRESS
from manyhead.pieces.policy import Mode, Policy
from manyhead.ranges import Count
from manyhead.streams import RandomStream, derive_seed

T = TypeVar("T")
Exhibit = list[dict[str, Any]] | Tensor  # a table's rows, or a picture [H, W, 3] of bytes


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
def algorithm(cls: type[T]) -> type[T]:
    """Turns a class's annotations into keyword arguments, which are its keys under `algo`."""
    return dataclass(kw_only=True, eq=False, repr=False)(cls)


@algorithm
class Algorithm(Replicated, ABC):
    """Subclasses make their networks in `build` and improve them in `learn`.

    Whatever is a parameter, a buffer or extra state of a submodule is saved and resumed.

    Args:
        task: The environment, the pieces, the seed and the budget.
        steps_per_env: The steps that each copy of the environment takes in one iteration.

    Attributes:
        policy: From raw observations to actions.
        env: The training environment, with its methods `call` and `set`.
        env_steps, iterations: How many have been done.
        batch, episodes, metrics: What the latest iteration collected [T, B, ...], the episodes that
            ended in it, and the scalars that `learn` returned.
    """

    task: Task = field(kw_only=False)
    steps_per_env: Count

    tolerates_lag: ClassVar[bool] = False  # can learn from what older weights collected
    needs_workers: ClassVar[bool] = False
    prefetches: ClassVar[bool] = True
    # The hooks of an `Extension` that it calls, and "collector" if it steps through one.
    joints: ClassVar[tuple[str, ...]] = ("collector", "collected")

    def __post_init__(self) -> None:
        super().__init__()
        task, name = self.task, type(self).__name__
        self.env, self.spec, self.pieces = task.env, task.env.spec, task.pieces
        self.changes = Changes()
        self.batch: Batch | None = None
        self.episodes: list[Episode] = []
        self.recent_episodes: deque[Episode] = deque(maxlen=0)  # for a run that evaluates by them
        self.metrics: Tensors = {}
        self.frozen_actor: FrozenWeights | None = None
        self.team: WorkerGroup = task.team
        self.team.require_fit(
            name, self.tolerates_lag, self.needs_workers, "collector" in self.joints
        )
        if task.role is None:
            self.env.refusals = self.team.refusals
        # The copies in one iteration's data, and where they lie among all the workers' copies.
        self.copies = task.env.count * (1 if task.role else self.team.at_once)
        self.all_copies = task.env.count * (1 if task.role else self.team.workers)
        self.first_copy = 0
        seed = task.role.seed(task.seed) if task.role else task.seed
        self.acting = RandomStream(seed, "acting")
        self.learning = RandomStream(seed, "learning")
        with (extension_stream := RandomStream(task.seed, "extensions")).active():
            extensions: dict[str, Extension] = {k: make() for k, make in task.extensions.items()}
        if self.pieces.measure.is_of_episodes:
            # First, so that it sees the rewards as they were paid.
            extensions = {"episode_cvar": ReturnCapping(), **extensions}
        self.hooked = by_hook(extensions, self.joints, name)
        self.env.watch(key for extension in extensions.values() for key in extension.signals)
        self.actor_extensions = self.hooked["actor_loss"]
        with RandomStream(task.seed, "initialisation").active():
            self.policy = Policy(self.spec, self.pieces)
            self.collector: LocalCollector = self.team.make_collector(
                task.env, self.policy, derive_seed(seed, "env")
            )
            self.graphs = list(self.collector.graphs)
            with recorded_reads([self]) as reads:
                self.build()
        # Only now, so that the algorithm's own optimisers do not take their parameters.
        self.extensions: Any = nn.ModuleDict(extensions)
        with extension_stream.active():
            for extension in extensions.values():
                extension.build(self)
        if task.role:
            self.policy.exploration.assign(task.role.number, self.team.workers)
        self.find_layers()
        self.changes.begin(self, [read.name for read in reads])

    def __setattr__(self, name: str, value: Any) -> None:
        changes = vars(self).get("changes")
        if changes is None or name not in changes.original:
            if changes is not None and name not in vars(self) and not hasattr(type(self), name):
                changes.warn_if_misspelt(name)
            super().__setattr__(name, value)
        elif torch.is_tensor(value) or value != getattr(self, name):
            changes.require_changeable(name)
            changes.require_valid(self, name, value)
            super().__setattr__(name, value)
            changes.apply(self, name)

    @property
    def settings_are_copied(self) -> bool:
        """Whether other learners hold the settings too, so that none can change during a run."""
        return False

    def build(self) -> None:
        """Make critics, optimisers and graphs."""

    @abstractmethod
    def learn(self, batch: Any, /) -> Tensors:
        """Learn from the data of `work`, by default a Batch; returns scalars to log."""

    def training_step(self, *_: Any) -> None:
        """One iteration, and more for as long as no callback has anything to do."""
        self._set_training(False)
        self.iterate()
        while self.skips_callbacks():
            self.iterate()

    def iterate(self) -> None:
        """Collect, let the extensions change the batch, and learn."""
        state = vars(self)  # nn.Module's __setattr__ is slow
        state["batch"] = None  # frees the last one's memory
        work = self.team.gather(self, self.prefetches)
        state.update(episodes=work.episodes, first_copy=work.worker * self.env.count)
        self.recent_episodes.extend(work.episodes)
        if self.frozen_actor is not None:
            self.frozen_actor.follow(self.env_steps)
        with self.learning.active(self.device):
            if isinstance(data := work.data, Batch):
                for extension in self.hooked["collected"].values():
                    data = extension.collected(self, data)
                state["batch"] = data
            state["metrics"] = self.learn(data)
        self.policy.exploration.keep_in_bounds()
        for name, extension in self.extensions.items():
            state["metrics"] |= {f"{name}/{key}": value for key, value in extension.metrics.items()}
        self.count_iteration(work.steps)

    def work(self) -> Work:
        """The part of an iteration that a worker can do."""
        self.policy.exploration.schedule(self.env_steps, self.task.steps)
        with self.acting.active(self.device):
            batch, episodes = self.collector.collect(self.steps_per_env, self.acting_mode)
        return Work(batch, episodes, int(batch.valid.sum()))

    @property
    def budget_used(self) -> float:
        """The fraction of the run's steps that have been taken. The last iteration may pass 1."""
        return self.env_steps / self.task.steps

    @property
    def acting_mode(self) -> Mode:
        return "explore"

    def make_optimizer(
        self,
        weights: Iterable[Tensor],
        gradient_clip: float | None = None,
        epsilon: float = 1e-8,
        rate: str = "learning_rate",
        kind: Callable[..., Optimizer] | None = None,
    ) -> Optimizer:
        """The run's choice of optimiser, or one of the class `kind`.

        `rate` names the setting that holds its learning rate. If that is None, it follows
        `learning_rate`.
        """
        first_rate = getattr(self, rate) or self.learning_rate
        optimizer = (kind or self.pieces.optimizer)(weights, first_rate, gradient_clip, epsilon)
        self.changes.optimizers.append((optimizer, rate))
        return optimizer

    def follow_schedule(self, schedule: str) -> None:
        """With `linear`, every optimiser's rate falls to 0 over the budget."""
        if schedule == "linear":
            left = max(0.0, 1 - self.budget_used)
            for optimizer in self.children():
                if isinstance(optimizer, Optimizer):
                    optimizer.rate.fill_(optimizer.first_rate * left)

    def extension_losses(self, distribution: Distribution, view: Tensors, data: Tensors) -> Tensors:
        """The extensions' terms of the actor's loss, as scalars, by the names that are logged."""
        return {
            f"{name}/loss": (extension.actor_loss(distribution, view, data) * data["weight"]).mean()
            for name, extension in self.actor_extensions.items()
        }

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
        optimizers = [module for module in self.modules() if isinstance(module, Optimizer)]
        self.frozen_actor = FrozenWeights(weights, optimizers, normalizers, steps)

    @classmethod
    def evaluator(cls, settings: Mapping[str, Any]) -> Evaluator:
        """How its policies are measured, in a run and after it, given the keys under `algo`."""
        return evaluate

    def diagnose(self) -> Iterable[str]:
        """Warnings of its own for the run's closing summary."""
        return ()

    def workload(self) -> Workload:
        rows = self.steps_per_env * self.copies
        return Workload(1 / rows, rows)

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
        obs, state = tensors(env.obs, self.device), self.policy.initial(env.count)
        if self.policy.progress is not None:
            held = {name: rows.to(self.device) for name, rows in self.collector.state.items()}
            obs[PROGRESS], _ = self.policy.progress.before_step(held, None)
        view = self.policy.view(obs, state)
        memory = torch.zeros(env.count, reader.memory_size, device=self.device)
        return view, reader(view, memory)[0]

    def graph(self, function: Callable[..., Sequence[Value]]) -> Graph:
        """`function`, to be compiled if the run is; see `Graph` for what it may do."""
        self.graphs.append(Graph(function, self))
        return self.graphs[-1]

    def can_compile(self) -> bool:
        return all(module.compiles for module in self.modules() if isinstance(module, Optimizer))

    def compile_graphs(self, precision: str = "float32") -> None:
        if not self.can_compile():
            raise SettingError("This optimiser cannot be compiled. Set compile=false or auto.")
        for graph in self.graphs:
            graph.compiled, graph.siblings = True, self.graphs
            graph.use_bfloat16 = precision == "bfloat16" and graph not in self.collector.graphs

    def get_extra_state(self) -> dict[str, Any]:
        return {
            "env_steps": self.env_steps,
            "iterations": self.iterations,
            "collector": self.collector.state_dict(),
            "team": self.team.state_dict(),
            "recent_episodes": list(map(tuple, self.recent_episodes)),
            "changes": self.changes.state_dict(),
            "fell_back": [not graph.is_current() for graph in self.graphs],
        }

    def set_extra_state(self, state: dict[str, Any]) -> None:
        self.env_steps, self.iterations = state["env_steps"], state["iterations"]
        self.collector.load_state_dict(state["collector"])
        self.team.load_state_dict(state["team"])
        self.recent_episodes.extend(Episode(*each) for each in state.get("recent_episodes", ()))
        self.changes.restore(self, state.get("changes", {}))
        for graph, fell_back in zip(self.graphs, state.get("fell_back", ()), strict=False):
            graph.fell_back = fell_back
