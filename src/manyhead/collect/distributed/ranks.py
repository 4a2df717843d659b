"""Several learners, each a Lightning process with its own environments."""

import logging
import multiprocessing
import os
import signal
import tempfile
import traceback
import warnings
from contextlib import ExitStack, suppress
from copy import deepcopy
from datetime import timedelta
from multiprocessing.connection import Connection
from typing import Any

import psutil
import torch
from lightning.fabric.plugins.collectives import TorchCollective
from lightning.pytorch import Callback, Trainer
from lightning.pytorch.plugins.environments import LightningEnvironment

from manyhead.collect.distributed.wire import START_SECONDS, pack, unpack
from manyhead.collect.group import Replica, Replicate, State, Work, WorkerGroup
from manyhead.envs.backends.subprocesses import dismiss, live_as_long_as_parent
from manyhead.errors import EnvError
from manyhead.ranges import Count, Positive


class Ranks(WorkerGroup):
    """Rank 0 is this process. It hands the others its own config, and tells them when to step.

    So the ranks cannot differ in their settings, even inside a sweep.
    """

    def __init__(self, replicate: Replicate, *, workers: Count, timeout: Positive) -> None:
        super().__init__(replicate)
        self.size, self.timeout = workers, timeout
        self.saved: list[State | None] = [None] * (workers - 1)
        self.pipes: list[Connection] = []
        self.processes: list[Any] = []
        self.collective: Any = None
        self.cleanup = ExitStack()

    @property
    def refusals(self) -> dict[str, str]:
        reason = "env.{} would reach only the first rank's environments, so DDPPO refuses it."
        return {method: reason.format(method) for method in ("call", "set")}

    def gather(self, learner: Replica, prefetch: bool) -> Work:
        if self.collective is None:
            self._start(learner.device)
        self._tell("step")
        return learner.work()

    def everyones(self, value: Any) -> list[Any]:
        """Each rank's `value`, in order of rank."""
        return self._together(lambda: self.collective.all_gather_object([None] * self.size, value))

    def mean(self, tensor: torch.Tensor) -> torch.Tensor:
        return self._together(lambda: self.collective.all_reduce(tensor.clone(), "sum")) / self.size

    def _together(self, operation: Any) -> Any:
        try:
            return operation()
        except RuntimeError as error:
            for rank, pipe in enumerate(self.pipes, 1):
                if pipe.poll(1):
                    self._hear(rank)
            raise EnvError(f"A rank gave no answer (collector.timeout): {error}") from None

    def _start(self, device: torch.device) -> None:
        store = f"file://{self.cleanup.enter_context(tempfile.TemporaryDirectory())}/store"
        context = multiprocessing.get_context("spawn")
        for rank, state in enumerate(self.saved, 1):
            ours, theirs = context.Pipe()
            arguments = theirs, self.replicate, rank, store, device
            self.processes.append(context.Process(target=_follow, args=arguments))
            self.processes[-1].start()
            theirs.close()
            self.pipes.append(ours)
            ours.send_bytes(pack(state))
        for rank in range(1, self.size):
            self._hear(rank, START_SECONDS)
        self.join(0, store)

    def join(self, rank: int, store: str) -> None:
        os.environ.setdefault("GLOO_SOCKET_IFNAME", _loopback())
        limit = timedelta(seconds=self.timeout)
        self.collective = TorchCollective().setup(
            backend="gloo", init_method=store, rank=rank, world_size=self.size, timeout=limit
        )
        self.cleanup.callback(self.collective.create_group(timeout=limit).teardown)

    def _tell(self, command: str) -> None:
        for pipe in self.pipes:
            with suppress(OSError):  # a dead rank is reported when it is next waited for
                pipe.send(command)

    def _hear(self, rank: int, extra_seconds: float = 0) -> Any:
        pipe = self.pipes[rank - 1]
        try:
            if not pipe.poll(self.timeout + extra_seconds):
                raise EnvError(f"Rank {rank} gave no answer (collector.timeout).")
            reply = unpack(pipe.recv_bytes())
        except (EOFError, OSError):
            raise EnvError(f"Rank {rank} died.") from None
        if isinstance(reply, str):
            raise EnvError(f"Rank {rank} raised\n{reply}")
        return reply

    def state_dict(self) -> State:
        self._tell("state")
        heard = [self._hear(rank) for rank in range(1, len(self.pipes) + 1)]
        return {"ranks": heard or self.saved}

    def load_state_dict(self, state: State) -> None:
        self.saved = deepcopy(state["ranks"])

    def close(self) -> None:
        dismiss(self.pipes, self.processes)
        self.cleanup.close()


def _loopback() -> str:
    """The name of the interface, which is `lo` on Linux and `lo0` on macOS."""
    interfaces = psutil.net_if_addrs().items()
    return next(
        (name for name, each in interfaces if "127.0.0.1" in [a.address for a in each]), "lo"
    )


class _Following(Callback):
    """Holds a rank before each iteration until rank 0 takes one."""

    def __init__(self, pipe: Connection) -> None:
        self.pipe = pipe

    def on_train_batch_start(self, trainer: Trainer, replica: Any, *_: Any) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # in place of Lightning's handler
        while self.pipe.recv() == "state":
            self.pipe.send_bytes(pack(replica.state_dict()))


def _follow(
    pipe: Connection, replicate: Replicate, rank: int, store: str, first: torch.device
) -> None:
    live_as_long_as_parent()
    logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", module="lightning")
    try:
        devices: Any = 1
        if first.type == "cuda":  # each rank takes the next GPU after that of rank 0
            devices = [((first.index or 0) + rank) % torch.cuda.device_count()]
            torch.cuda.set_device(devices[0])
        state, replica = unpack(pipe.recv_bytes()), replicate(rank, 0)
        if state is not None:
            replica.load_state_dict(state)
        replica.on_train_batch_end = lambda *_: None  # only rank 0 ends the run
        pipe.send_bytes(pack(None))
        replica.team.join(rank, store)
        options: Any = {"callbacks": [_Following(pipe)], "max_epochs": -1, "barebones": True}
        # Not Slurm's environment, and not a folder in which Lightning might find a run to resume.
        options |= {
            "plugins": [LightningEnvironment()],
            "default_root_dir": store.removeprefix("file://") + "-root",
        }
        Trainer(accelerator=first.type, devices=devices, **options).fit(replica)
    except (EOFError, ConnectionResetError):
        pass
    except Exception:
        with suppress(OSError):
            pipe.send_bytes(pack(traceback.format_exc()))
    os._exit(0)  # at once, so that the others are not left waiting in a collective
