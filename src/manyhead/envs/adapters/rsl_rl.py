"""`env=rsl_rl`."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar, Literal

from manyhead.envs.backends.backend import Backend
from manyhead.envs.backends.rsl_rl import RslRlBackend
from manyhead.envs.env import Env
from manyhead.envs.factory import make_single
from manyhead.envs.make import EnvMaker
from manyhead.errors import SettingError


@dataclass(frozen=True, kw_only=True)
class RslRlMaker(EnvMaker):
    """`id` is `module:callable`, which gets `num_envs` and `kwargs`."""

    backend: Literal["copies"] = "copies"
    show_all: bool = False  # the actor sees every group, as a teacher does

    evaluates_apart: ClassVar[bool] = False  # a process can hold only one such simulator

    def make_backend(self, count: int, training: bool) -> Backend:
        self.require_unset("rsl_rl", "wrappers", "workers", "randomize")
        if not callable(source := self.find()):
            raise SettingError(f"env=rsl_rl needs env.id=module:callable, and not {self.id}.")
        simulator = make_single(partial(source, num_envs=count), self.kwargs, ())
        backend = RslRlBackend(simulator, list(map(str, self.ignored)))
        if backend.count != count:
            raise SettingError(f"{self.id} was asked for {count} copies, and made {backend.count}.")
        return backend

    def privileged_keys(self, backend: Backend) -> tuple[str, ...]:
        assert isinstance(backend, RslRlBackend)
        if self.show_all and self.privileged:
            raise SettingError("env.privileged has no effect with env.show_all=true.")
        if self.show_all:
            return ()
        return self.privileged or backend.privileged

    def for_video(self) -> Env:
        raise SettingError("env=rsl_rl cannot be filmed. Use the simulator's own viewer.")
