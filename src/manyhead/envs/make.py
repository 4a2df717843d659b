"""From an id and its options to an `Env`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Real
from typing import Any, ClassVar, Literal

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec

from manyhead.envs.adapters.envpool import EnvPool
from manyhead.envs.adapters.pettingzoo import TeamEnv
from manyhead.envs.backends.backend import Backend
from manyhead.envs.backends.subprocesses import SubprocessBackend
from manyhead.envs.backends.sync import SyncBackend
from manyhead.envs.backends.vector import VectorBackend
from manyhead.envs.curriculum import Schedule, schedule_of
from manyhead.envs.env import Env
from manyhead.envs.factory import make_single
from manyhead.envs.finding import find, id_of, makes_vectors
from manyhead.envs.games.open_spiel import OpenSpiel
from manyhead.envs.games.pettingzoo import TurnBasedGame
from manyhead.envs.randomizing import DRAWS, Randomize, ranges_of
from manyhead.envs.toy.classic import BATCHED
from manyhead.envs.wrappers import IgnoreKeys
from manyhead.errors import SettingError
from manyhead.extras import require_extra
from manyhead.ranges import Count, Positive, Whole

MOST_COPIES = 16_384  # of an environment that is not vectorised


@dataclass(frozen=True, kw_only=True)
class EnvMaker:
    """Makes the training and the evaluation environment. docs/environments.md explains the keys."""

    id: str  # from Python, also a class or a function
    count: Count = 1
    kwargs: dict[str, Any] = field(default_factory=dict)
    wrappers: Sequence[Any] = ()  # each takes an environment and returns one
    backend: Literal["copies", "vector", "batched", "envpool"] = "copies"
    workers: Whole = 0
    timeout: Positive = 60.0
    privileged: tuple[str, ...] = ()
    action_bounds: tuple[float, float] | None = None
    reward_clip: Positive | None = None
    restore: bool = True
    stacked_frames: Count = 1
    ignored: tuple[str | int, ...] = ()
    # `assumed` follows the metadata, or else next_step, as stored runs without this key do.
    autoreset: Literal["next_step", "same_step", "disabled", "assumed"] | None = None
    randomize: dict[str, Any] = field(default_factory=dict)
    show_draws: Literal["critic", "actor"] | None = None
    curriculum: dict[str, Any] = field(default_factory=dict)

    evaluates_apart: ClassVar[bool] = True  # otherwise a run is judged by its training episodes

    @property
    def schedules(self) -> dict[str, Schedule]:
        return {k: schedule_of(k, v) for k, v in self.curriculum.items() if v is not None}

    def resolved(self) -> dict[str, Any]:
        """Keys to store with a run, so that it means the same later and in another folder."""
        return {}

    def __post_init__(self) -> None:
        object.__setattr__(self, "id", id_of(self.id))
        object.__setattr__(self, "ignored", tuple(map(str, self.ignored)))
        if self.show_draws and not ranges_of(self.randomize):
            raise SettingError("env.show_draws has no effect without env.randomize.")
        for name in self.schedules.keys() & ranges_of(self.randomize).keys():
            raise SettingError(f"'{name}' is in both env.curriculum and env.randomize.")
        if self.action_bounds and self.action_bounds[0] >= self.action_bounds[1]:
            raise SettingError("env.action_bounds must be [LOW,HIGH] with LOW below HIGH.")

    def require_unset(self, name: str, *keys: str) -> None:
        for key in (key for key in keys if getattr(self, key)):
            raise SettingError(f"env={name} takes no env.{key}.")

    def for_training(self) -> Env:
        backend = self.make_backend(self.count, training=True)
        privileged, rest = self.privileged_keys(backend), (self.restore, self.stacked_frames)
        env = Env(backend, privileged, self.action_bounds, self.reward_clip, *rest)
        for name, schedule in self.schedules.items():
            if not isinstance(own := env.call(name)[0], Real):
                raise SettingError(f"env.curriculum.{name}: the attribute must be a number.")
            env.set(name, schedule.value(0, own))
        return env

    def for_evaluation(self, count: int) -> Env:
        """A curriculum's attributes have their final values."""
        backend = self.make_backend(count, training=False)
        env = Env(backend, self.privileged_keys(backend), self.action_bounds)
        for name, schedule in self.schedules.items():
            env.set(name, schedule.value(schedule.levels, env.call(name)[0]))
        return env

    def privileged_keys(self, backend: Backend) -> tuple[str, ...]:
        return (*self.privileged, *[DRAWS] * (self.show_draws == "critic"))

    def for_video(self) -> Env:
        """One copy that draws itself."""
        kwargs = self.kwargs | {"render_mode": "rgb_array"}
        has_twin = self.backend == "envpool" and self.id in gym.registry  # it may draw better
        backend = "copies" if has_twin else self.backend
        try:
            return replace(self, kwargs=kwargs, backend=backend, workers=0).for_evaluation(1)
        except SettingError as error:
            if "render_mode" not in str(error) and "takes no arguments" not in str(error):
                raise
            raise SettingError(
                f"A video needs {self.id} to take render_mode='rgb_array'."
            ) from None

    def make_backend(self, count: int, training: bool) -> Backend:
        ranges = ranges_of(self.randomize)
        changes = self.kwargs, self.wrappers, self.workers, self.ignored, ranges, self.curriculum
        is_stock = not any(changes)
        if self.backend == "batched" and is_stock and self.id in BATCHED:
            return VectorBackend(BATCHED[self.id](count), self.autoreset)
        source: Any = None if self.backend == "envpool" else self.find()
        if make_vector := self._vector_constructor(source):
            if self.workers and self.backend != "envpool":
                raise SettingError(f"env.workers: {self.id} is already a vector environment.")
            if ranges:
                raise SettingError(
                    "env.randomize needs single copies, and this is a vector environment. Use "
                    "env.backend=copies if it has a single form, or draw in its own reset()."
                )
            vector = make_single(partial(make_vector, num_envs=count), self.kwargs, self.wrappers)
            return VectorBackend(vector, self.autoreset, list(map(str, self.ignored)))
        if self.autoreset not in (None, "assumed"):
            raise SettingError(
                f"env.autoreset is for vector environments, and {self.id} is not one."
            )
        if count > MOST_COPIES:
            raise SettingError(
                f"env.count={count} is over the limit of {MOST_COPIES:,} single copies."
            )
        if isinstance(source, EnvSpec):
            for extra in ("mujoco", "box2d"):
                if str(source.entry_point).startswith(f"gymnasium.envs.{extra}"):
                    require_extra(extra)
            source = partial(gym.make, source, disable_env_checker=True)
        own: list[Any] = [partial(IgnoreKeys, keys=self.ignored)] * bool(self.ignored)
        own += [partial(Randomize, ranges=ranges, shows=bool(self.show_draws))] * bool(ranges)
        make = partial(make_single, source, self.kwargs, [*self.wrappers, *own])
        return (
            SubprocessBackend(make, count, self.workers, self.timeout)
            if self.workers
            else SyncBackend(make, count)
        )

    def find(self) -> Any:
        """A registry entry, or what makes one environment from `kwargs`."""
        return find(self.id)

    def _vector_constructor(self, source: Any) -> Callable[..., Any] | None:
        if self.backend == "envpool":
            return partial(EnvPool, self.id, num_threads=self.workers)
        if not isinstance(source, EnvSpec):
            return source if makes_vectors(source) else None
        if source.entry_point is not None and self.backend != "vector":
            return None
        if source.vector_entry_point is None:
            raise SettingError(f"env.backend=vector: {self.id} has no vector entry point.")
        return partial(gym.make_vec, source, vectorization_mode="vector_entry_point")


@dataclass(frozen=True, kw_only=True)
class TeamMaker(EnvMaker):
    """For PettingZoo's parallel environments."""

    backend: Literal["copies"] = "copies"
    global_state: bool = True

    def find(self) -> Any:
        return partial(TeamEnv, self.id, self.global_state)


@dataclass(frozen=True, kw_only=True)
class TurnsMaker(EnvMaker):
    """For PettingZoo's turn-based games for two."""

    backend: Literal["copies"] = "copies"

    def find(self) -> Any:
        return partial(TurnBasedGame, self.id)


@dataclass(frozen=True, kw_only=True)
class OpenSpielMaker(EnvMaker):
    backend: Literal["copies"] = "copies"

    def find(self) -> Any:
        return partial(OpenSpiel, self.id)
