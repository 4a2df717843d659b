"""Workers as Ray actors."""

import os
import sys
import time
from contextlib import ExitStack
from typing import Any

from manyhead.collect.distributed.pool import Worker, WorkerLost, WorkerPool
from manyhead.collect.distributed.ray_session import ray_session
from manyhead.collect.distributed.wire import START_SECONDS, pack, unpack
from manyhead.collect.group import State
from manyhead.errors import ManyheadError
from manyhead.extras import require_extra
from manyhead.ranges import NonNegative, Positive


class _Actor:
    def __init__(self, path: list[str], environment: dict[str, str], recipe: bytes) -> None:
        sys.path.extend(entry for entry in path if entry not in sys.path)
        os.environ.update(environment)
        self.recipe = recipe
        self.worker: Worker | None = None

    def call(self, method: str, arguments: bytes) -> bytes:
        # Built here, so that its errors are a call's.
        self.worker = self.worker or Worker(*unpack(self.recipe))
        return pack(getattr(self.worker, method)(*unpack(arguments)))


class RayPool(WorkerPool):
    def __init__(
        self,
        *structure: Any,
        address: str | None,
        cpus: NonNegative,
        timeout: Positive,
        **settings: Any,
    ) -> None:
        super().__init__(*structure, **settings)
        require_extra("ray")
        self.address, self.cpus, self.timeout = address, cpus, timeout
        # Read now: a local Ray runs under another home folder, but simulators expect the user's.
        inherited = ("MANYHEAD_ALLOW",) if address else ("MANYHEAD_ALLOW", "HOME")
        self.environment = {name: os.environ[name] for name in inherited if name in os.environ}
        self.session = ExitStack()
        self.ray: Any = None
        self.actors: dict[int, Any] = {}
        self.jobs: dict[int, tuple[Any, float]] = {}  # each one's reference and deadline
        self.starting: set[int] = set()

    def spawn(self, index: int, life: int, state: State | None) -> None:
        if self.ray is None:
            self.session.enter_context(ray_session(self.address, int(self.workers * self.cpus) + 1))
            import ray

            self.ray, self.remote = (
                ray,
                ray.remote(num_cpus=self.cpus, scheduling_strategy="SPREAD")(_Actor),
            )
        recipe = pack((self.replicate, index, life, state))
        self.actors[index] = self.remote.remote(sys.path, self.environment, recipe)
        self.starting.add(index)

    def send(self, index: int, method: str, *arguments: Any) -> None:
        allowed = self.timeout + START_SECONDS * (index in self.starting)
        self.starting.discard(index)
        job = self.actors[index].call.remote(method, pack(arguments))
        self.jobs[index] = job, time.monotonic() + allowed

    def first_done(self, indices: list[int]) -> int:
        if len(indices) == 1:
            return indices[0]
        due = min(indices, key=lambda index: self.jobs[index][1])
        if (left := self.jobs[due][1] - time.monotonic()) <= 0:
            return due
        jobs = [self.jobs[index][0] for index in indices]
        done, _ = self.ray.wait(jobs, timeout=left)
        return indices[jobs.index(done[0])] if done else due

    def receive(self, index: int) -> Any:
        job, deadline = self.jobs.pop(index)
        errors = self.ray.exceptions
        try:
            return unpack(self.ray.get(job, timeout=max(0.1, deadline - time.monotonic())))
        except errors.GetTimeoutError:
            reason = (
                f"it gave no answer in {self.timeout:g} s (collector.timeout), or never started."
            )
        except errors.RayTaskError as error:
            if isinstance(error.cause, ManyheadError):
                raise error.cause from None
            reason = f"it raised\n{error}"
        except errors.RayError as error:
            reason = f"it died. {error}"
        self.ray.kill(self.actors.pop(index))
        raise WorkerLost(reason)

    def close(self) -> None:
        with self.session:
            for actor in self.actors.values():
                self.ray.kill(actor)
