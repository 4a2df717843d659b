"""Workers that each hold a replica of the algorithm: their order, failures and state."""

import logging
from abc import ABC, abstractmethod
from copy import deepcopy
from typing import Any, Literal

from manyhead.collect.group import Replica, Replicate, State, Work, WorkerGroup
from manyhead.errors import ManyheadError, WorkerError
from manyhead.plain import from_plain, to_plain
from manyhead.ranges import Count, Whole

log = logging.getLogger(__name__)
Order = Literal["lockstep", "fixed", "arrival"]


class WorkerLost(Exception):
    """A worker raised, died or hung; the message says which, with any traceback."""


class Worker:
    """One worker: a replica of the algorithm, in the process where it collects."""

    def __init__(self, replicate: Replicate, index: int, life: int, state: State | None) -> None:
        self.index, self.replica = index, replicate(index, life)
        if state is not None:
            self.replica.load_own_state(state)

    def work(self, briefing: State) -> State:
        self.replica.follow(briefing)
        self.replica.changes.restore(self.replica, briefing["changes"])
        for name, value in briefing["attributes"].items():
            self.replica.env.set(name, from_plain(value))
        return self.replica.work().to_plain() | {"worker": self.index}

    def state(self) -> State:
        return self.replica.own_state()


class WorkerPool(WorkerGroup, ABC):
    """A shard is one worker's data for one iteration. Each has at most one under way.

    `lockstep` gives all the same weights and joins their shards. `fixed` takes one shard an
    iteration, in turn, so none is more than `workers` iterations old. `arrival` takes whichever is
    ready, which is the one order that no run can repeat.
    """

    def __init__(
        self, replicate: Replicate, *, workers: Count, order: Order, max_failures: Whole
    ) -> None:
        super().__init__(replicate)
        self.workers, self.order, self.max_failures = workers, order, max_failures
        self.at_once = workers if order == "lockstep" else 1
        self.turn = 0
        self.lives, self.failures = [0] * workers, [0] * workers  # failures: in a row
        self.saved: list[State | None] = [None] * workers  # to start each one from
        self.started: set[int] = set()
        self.sent: dict[int, State] = {}  # the environment's attributes, as each worker has them
        self.busy: set[int] = set()
        self.ready: dict[int, State] = {}  # shards that were fetched for a checkpoint

    @abstractmethod
    def spawn(self, index: int, life: int, state: State | None) -> None: ...

    @abstractmethod
    def send(self, index: int, method: str, *arguments: Any) -> None: ...

    @abstractmethod
    def receive(self, index: int) -> Any:
        """The reply to the last `send`. Raises WorkerLost."""

    def first_done(self, indices: list[int]) -> int:
        """The first of `indices` whose `receive` would not block, once there is one."""
        return indices[0]

    @property
    def lags(self) -> bool:
        return self.order != "lockstep"

    @property
    def refusals(self) -> dict[str, str]:
        return {"call": "env.call does not reach the environments of workers. env.set does."}

    def gather(self, learner: Replica, prefetch: bool) -> Work:
        if self.order == "lockstep":
            self._start_work_all(learner)
            return Work.joined(
                [self._shard(learner, [i]) for i in range(self.workers)], learner.device
            )
        self._start_work_all(learner)
        rotation = [(self.turn + offset) % self.workers for offset in range(self.workers)]
        shard = self._shard(learner, rotation if self.order == "arrival" else rotation[:1])
        self.turn = (shard["worker"] + 1) % self.workers
        if prefetch:
            self._start_work(learner, shard["worker"])
        return Work.from_plain(shard, learner.device)

    def _start_work_all(self, learner: Replica) -> None:
        for index in range(self.workers):
            self._start_work(learner, index)

    def _start_work(self, learner: Replica, index: int) -> None:
        if index in self.busy or index in self.ready:
            return
        if is_new := index not in self.started:
            self.spawn(index, self.lives[index], self.saved[index])
            self.started.add(index)
            self.saved[index] = None
        # What callbacks have changed in the learner's settings and environment goes along.
        news = {
            "changes": learner.changes.state_dict(),
            "attributes": self._unsent(learner, index, is_new),
        }
        self.send(index, "work", learner.briefing(is_new) | news)
        self.busy.add(index)

    def _unsent(self, learner: Replica, index: int, is_new: bool) -> State:
        sent, now = {} if is_new else self.sent[index], dict(learner.env.attributes)
        self.sent[index] = now
        return to_plain({k: v for k, v in now.items() if k not in sent or sent[k] is not v})

    def _shard(self, learner: Replica, candidates: list[int]) -> State:
        while not (ready := [index for index in candidates if index in self.ready]):
            index = self.first_done(candidates)
            self._fetch(index)
            if self.failures[index] > self.max_failures:
                raise WorkerError(
                    f"Worker {index} failed {self.failures[index]} times in a row, which is more "
                    "than collector.max_failures."
                )
            self._start_work(learner, index)
        return self.ready.pop(ready[0])

    def _fetch(self, index: int) -> None:
        self.busy.remove(index)
        if (shard := self._reply(index)) is not None:
            self.ready[index], self.failures[index] = shard, 0

    def _reply(self, index: int) -> Any:
        """None if the worker is lost, in which case its next job makes a new one."""
        try:
            return self.receive(index)
        except WorkerLost as error:
            log.warning("Worker %d is lost, and will be replaced: %s", index, error)
            self.started.remove(index)
            self.lives[index] += 1
            self.failures[index] += 1
            return None
        except ManyheadError as error:  # bad data or a bad setting, which a new worker would repeat
            raise type(error)(f"Worker {index}: {error}") from None

    def state_dict(self) -> State:
        """Waits for the shards under way. They depend only on what was sent, so nothing changes."""
        for index in sorted(self.busy):
            self._fetch(index)
        asked, states = sorted(self.started), list(self.saved)
        for index in asked:
            self.send(index, "state")
        for index in asked:
            states[index] = self._reply(index)
        ready = dict(sorted(self.ready.items()))
        return {"turn": self.turn, "lives": list(self.lives), "workers": states, "ready": ready}

    def load_state_dict(self, state: State) -> None:
        state = deepcopy(state)
        self.turn, self.lives = state["turn"], state["lives"]
        self.saved, self.ready = state["workers"], state["ready"]
        if any(life and saved is None for life, saved in zip(self.lives, self.saved, strict=True)):
            log.warning("A worker was lost before this checkpoint, and starts on new episodes.")


class InlinePool(WorkerPool):
    """The workers take turns in this process. In a repeatable order, results equal Ray's."""

    def __init__(self, *structure: Any, **settings: Any) -> None:
        super().__init__(*structure, **settings)
        self.replicas: dict[int, Worker] = {}
        self.replies: dict[int, Any] = {}

    def spawn(self, index: int, life: int, state: State | None) -> None:
        assert self.replicate is not None
        self.replicas[index] = Worker(self.replicate, index, life, state)

    def send(self, index: int, method: str, *arguments: Any) -> None:
        self.replies[index] = getattr(self.replicas[index], method)(*arguments)

    def receive(self, index: int) -> Any:
        return self.replies.pop(index)

    def close(self) -> None:
        for worker in self.replicas.values():
            worker.replica.close()
