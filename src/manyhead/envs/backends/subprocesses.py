"""Copies of an environment spread over subprocesses."""

import multiprocessing
import os
import pickle
import random
import signal
import threading
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import cloudpickle
import gymnasium as gym
import numpy as np

from manyhead.envs.backends.backend import Backend, NotRestorable, Outcome
from manyhead.envs.backends.sync import SyncBackend
from manyhead.envs.spec import Arrays
from manyhead.errors import EnvError, ManyheadError, SettingError

START_SECONDS = 120.0
# Schedulers send the last two as a warning before they end a job. Windows lacks them.
STOP_SIGNALS = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGUSR1", "SIGUSR2")]


class _Refusal(NamedTuple):
    """A reply that is an error, after which the worker goes on serving."""

    error: Exception


class SubprocessBackend(Backend):
    """Gives the same data as `SyncBackend`, whatever the number of workers."""

    def __init__(
        self, make: Callable[[], gym.Env], count: int, workers: int, timeout: float
    ) -> None:
        self.count, self.timeout = count, timeout
        edges = np.linspace(0, count, min(workers, count) + 1).astype(int).tolist()
        self.shards = [slice(start, stop) for start, stop in pairwise(edges)]
        context = multiprocessing.get_context("spawn")  # a fork would inherit torch's threads
        self.pipes, self.processes = [], []
        for shard in self.shards:
            ours, theirs = context.Pipe()
            arguments = (theirs, cloudpickle.dumps(make), shard)
            process = context.Process(target=_serve, args=arguments, daemon=True)
            process.start()
            theirs.close()
            self.pipes.append(ours)
            self.processes.append(process)
        self.observation_space, self.action_space, self.episode_limit = self._replies(
            len(self.pipes), START_SECONDS + timeout
        )[0]

    def reset(self, seed: int) -> Arrays:
        return _join(self._call("reset", [(seed,)] * len(self.shards)))

    def step(self, actions: Arrays) -> Outcome:
        shards = [({name: a[shard] for name, a in actions.items()},) for shard in self.shards]
        outcomes = self._call("step", shards)
        *arrays, infos, sums, signals = zip(*outcomes, strict=True)
        by_copy = self._by_copy(infos), self._by_copy(sums)
        return Outcome._make([*map(_join, arrays), *by_copy, _join(signals)])

    def _by_copy(self, parts: Sequence[dict[int, Any]]) -> dict[int, Any]:
        """From each worker's own numbers of copies to those of the whole."""
        pairs = zip(self.shards, parts, strict=True)
        return {shard.start + copy: item for shard, part in pairs for copy, item in part.items()}

    def state_dict(self) -> list[Any]:
        return [copy for part in self._call("state_dict", [()] * len(self.shards)) for copy in part]

    def load_state_dict(self, state: list[Any]) -> str | None:
        longest = max(copy["length"] for copy in state)  # each replayed step may take its time
        arguments = [(state[shard],) for shard in self.shards]
        differing = self._call("load_state_dict", arguments, self.timeout * (1 + longest))
        return next(filter(None, differing), None)

    def set_tasks(self, seeds: Sequence[int]) -> None:
        self._call("set_tasks", [(seeds[shard],) for shard in self.shards])

    def watch(self, names: Sequence[str]) -> None:
        self._call("watch", [(names,)] * len(self.shards))

    def call(self, name: str, arguments: Sequence[Any], options: Mapping[str, Any]) -> list[Any]:
        parts = self._call("call", [(name, arguments, options)] * len(self.shards))
        return [result for part in parts for result in part]

    def set(self, name: str, value: Any) -> None:
        self._call("set", [(name, value)] * len(self.shards))

    def offered(self, name: str) -> Any:
        """It runs in the first worker. Plain pickles keep torch from sharing tensors' memory."""

        def call(*arguments: Any) -> Any:
            return pickle.loads(self._call("call_offered", [(name, pickle.dumps(arguments))])[0])

        return call if self._call("offers", [(name,)])[0] else None

    def close(self) -> None:
        dismiss(self.pipes, self.processes)

    def _call(self, method: str, arguments: Sequence[Any], timeout: float = 0) -> list[Any]:
        """The replies of as many workers as there are `arguments`."""
        for pipe, argument in zip(self.pipes, arguments, strict=False):
            with suppress(OSError):  # a dead worker is reported by the wait for its reply
                pipe.send((method, argument))
        return self._replies(len(arguments), timeout or self.timeout)

    def _replies(self, count: int, timeout: float) -> list[Any]:
        try:
            replies = [self._reply(worker, timeout) for worker in range(count)]
        except ManyheadError:
            self.close()
            raise
        for reply in replies:
            if isinstance(reply, _Refusal):
                raise reply.error
        return replies

    def _reply(self, worker: int, timeout: float) -> Any:
        pipe, process, shard = self.pipes[worker], self.processes[worker], self.shards[worker]
        who = f"Worker {worker} (copies {shard.start} to {shard.stop - 1})"
        try:
            if not pipe.poll(min(timeout, 1e6)):
                raise EnvError(f"{who} gave no answer in {timeout:g} s (env.timeout).")
            reply = pipe.recv()
        except (EOFError, OSError):
            process.join(2)
            raise EnvError(f"{who} died with exit code {process.exitcode}.") from None
        if isinstance(reply, ManyheadError):
            raise type(reply)(f"{who}: {reply}")
        return reply


def _join(parts: Sequence[Any]) -> Any:
    if isinstance(parts[0], dict):
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return np.concatenate(parts)


class _Served(SyncBackend):
    """A worker's copies, with the two calls that stand for `offered` across a pipe."""

    def offers(self, name: str) -> bool:
        return self.offered(name) is not None

    def call_offered(self, name: str, arguments: bytes) -> bytes:
        return pickle.dumps(self.offered(name)(*pickle.loads(arguments)))


def _serve(pipe: Connection, pickled_make: bytes, shard: slice) -> None:
    live_as_long_as_parent()
    try:
        copies = _Served(cloudpickle.loads(pickled_make), shard.stop - shard.start, shard.start)
        pipe.send((copies.observation_space, copies.action_space, copies.episode_limit))
        while True:
            try:
                method, arguments = pipe.recv()
            except (EOFError, OSError):
                return copies.close()
            if method == "reset":  # for environments that draw from the global generators
                np.random.seed([arguments[0], shard.start])
                random.seed(f"{arguments[0]} {shard.start}")
            try:
                pipe.send(getattr(copies, method)(*arguments))
            except (NotRestorable, SettingError) as error:
                pipe.send(_Refusal(error))
    except Exception as error:
        known = isinstance(error, ManyheadError)
        with suppress(OSError):
            pipe.send(error if known else EnvError(f"it raised\n{traceback.format_exc()}"))


def live_as_long_as_parent() -> None:
    """For a child process: leave when the parent does, however it ends, and not before."""
    # A terminal or a scheduler signals the whole group, but the run must still save our state.
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    parent = multiprocessing.parent_process()

    def watch() -> None:
        assert parent is not None
        parent.join()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def dismiss(pipes: Sequence[Connection], processes: Sequence[Any]) -> None:
    for pipe in pipes:
        pipe.close()
    for process in processes:
        process.join(2)
        process.kill()
        process.join()
