"""What an algorithm is given beside its own settings, and what it tells about its size."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from manyhead.batch import Batch
from manyhead.collect.group import WorkerGroup
from manyhead.envs.env import Env
from manyhead.envs.spec import Spec
from manyhead.pieces.components import Pieces
from manyhead.streams import derive_seed


class Role(NamedTuple):
    """Which worker a replica is, and how often that worker has been replaced."""

    number: int
    life: int

    def seed(self, run_seed: int) -> int:
        return derive_seed(run_seed, f"worker {self.number}, life {self.life}")


@dataclass(frozen=True, kw_only=True)
class Task:
    """All that an algorithm is given beside its own settings.

    Args:
        env: The training environment, from `EnvMaker.for_training`.
        pieces: The net, actor, critic, measure, exploration and optimiser.
        seed: It fixes every random number of the run.
        steps: The budget, in environment steps over all copies.
        buffer: For replay-based algorithms, a `Replay` class with its settings bound.
        logs: For offline algorithms, gives the logged episodes, each as a batch [T, 1, ...].
        teacher: For distillation, gives the trained policy to imitate.
        extensions: By name, `Extension` classes with their settings bound.
        team: The processes that collect. By default, the learner collects alone.
        role: Which worker this is, or None for the learner.
    """

    env: Env
    pieces: Pieces
    seed: int
    steps: int
    buffer: Callable[..., Any] | None = None
    logs: Callable[[Spec], Sequence[Batch]] | None = None
    teacher: Callable[[], Any] | None = None
    extensions: Mapping[str, Callable[[], Any]] = field(default_factory=dict)
    team: WorkerGroup = field(default_factory=WorkerGroup)
    role: Role | None = None


class Workload(NamedTuple):
    """The size of a run, from which compilation and the device are chosen."""

    updates: float  # gradient steps for each environment step
    rows: int  # in one gradient step
    acts: bool = True  # whether the steps are a policy's own
